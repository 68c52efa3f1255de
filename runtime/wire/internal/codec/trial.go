package codec

import (
	"slices"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// A variant can fail after it has read all its content, which the next variant then reads again.
// This file keeps the time linear when that happens at each level of nested unions: what a trial
// has read is remembered, and what it would copy into a wire.Value is copied only if it succeeds.

// trialState is the part of a decoder that is used while bestVariant tries a variant.
type trialState struct {
	trials   int // how many variants are being tried, each inside the one before
	outcomes map[valueKey]outcome
	unfilled *unfilledValue // those of the innermost trial
}

// valueKey identifies the reading of one value of the input as one type.
type valueKey struct {
	t      *schema.Type
	offset int
}

// outcome is the result of reading an array or an object during a trial.
type outcome struct {
	value    unsafe.Pointer
	failure  pathError // if there is no value
	end      int
	unfilled *unfilledValue
}

// unfilledValue is a list of the wire.Values that still lack their JSON. An entry is either one
// value or another list, so that an outcome's list can be added in one step.
type unfilledValue struct {
	value      *RawValue
	start      position
	list, next *unfilledValue
}

// isRemembered reports whether to remember the work on an array or an object. Unions must be, or
// each level would double the time. For other types, a few levels are enough.
func isRemembered(t *schema.Type, depth int) bool {
	return t.Kind == schema.Union || jsonscan.IsLandmark(depth)
}

// readOnce reads an array or an object during a trial. A value is only read again after the
// variant that first read it has failed, so the two copies never both reach the caller.
func (d *decoder) readOnce(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	key := valueKey{t, d.Pos}
	known, ok := d.outcomes[key]
	switch {
	case !ok:
		outer := d.unfilled
		d.unfilled = nil
		if failure := d.container(first, t, dst); failure != nil {
			known.failure = *failure
		} else {
			known = outcome{value: layout.New(t), end: d.Pos, unfilled: d.unfilled}
			layout.ValueAt(t, known.value).Set(layout.ValueAt(t, dst))
		}
		d.unfilled = outer
		put(&d.outcomes, key, known)
	case known.value != nil:
		layout.ValueAt(t, dst).Set(layout.ValueAt(t, known.value))
		d.Pos, d.readLoosely = known.end, true // it may have been, and a hint then checks
	}
	if known.value == nil {
		failure := known.failure
		failure.steps = slices.Clip(failure.steps)
		return &failure
	}
	if known.unfilled != nil {
		d.unfilled = &unfilledValue{list: known.unfilled, next: d.unfilled}
	}
	return nil
}

// tryVariant reads the next value as a variant, which must fail at its first mismatch.
func (d *decoder) tryVariant(t *schema.Type, dst unsafe.Pointer) *pathError {
	before := d.unfilled
	d.trials++
	failure := d.value(t, dst)
	d.trials--
	if failure != nil {
		d.unfilled = before
	} else if d.trials == 0 {
		end := d.here()
		d.fill(d.unfilled)
		d.unfilled = nil
		d.seek(end)
	}
	return failure
}

// rawLater is like raw, but leaves the copying to the end of the outermost trial.
func (d *decoder) rawLater(dst **RawValue) *pathError {
	*dst = &RawValue{Times: d.times}
	d.unfilled = &unfilledValue{value: *dst, start: d.here(), next: d.unfilled}
	return d.check(d.Skip())
}

func (d *decoder) fill(u *unfilledValue) {
	for ; u != nil; u = u.next {
		if d.fill(u.list); u.value != nil {
			d.seek(u.start)
			text, _ := d.Raw() // rawLater has checked it
			u.value.JSON = d.copyString(text)
		}
	}
}
