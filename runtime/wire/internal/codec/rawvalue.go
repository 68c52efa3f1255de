package codec

import (
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// RawValue is the content of a wire.Value, which the codec reads and writes as a *RawValue.
type RawValue struct {
	JSON  string          // valid and compact
	Times *timetext.Rules // the rules of the connection that received it, or nil for the defaults

	within *enclosingText // nil unless JSON is part of a longer text
}

// enclosingText lets a program walk down a deep value in linear time. A child that is most of its
// parent shares the parent's text, and what was learned from scanning it, instead of a copy. A
// smaller child is copied, so no value keeps more than twice its own text alive.
type enclosingText struct {
	text      string
	landmarks jsonscan.Landmarks
	start     position // of the RawValue in text
}

// Text returns the JSON of v, which is null if v is nil.
func (v *RawValue) Text() string {
	if v == nil {
		return "null"
	}
	return v.JSON
}

func (d *decoder) raw(dst **RawValue) *pathError {
	switch first := d.Peek(); {
	case first == '"' && d.takeRawString(dst):
		return nil
	case d.trials > 0 && jsonscan.KindOf(first).IsNested():
		return d.rawLater(dst)
	case d.source != "":
		return d.child(dst)
	}
	text, err := d.Raw()
	if err == nil {
		d.storeRaw(dst, d.copyString(text))
	}
	return d.check(err)
}

// takeRawString is a faster raw for a string of plain ASCII. At any other it does not move.
func (d *decoder) takeRawString(dst **RawValue) bool {
	free := d.blocks.freeText()
	if len(free) == 0 {
		return false
	}
	n, whole := d.CopyText(free[1:])
	if whole {
		free[0], free[n+1] = '"', '"'
		d.storeRaw(dst, d.blocks.keepText(n+2))
	}
	return whole
}

func (d *decoder) storeRaw(dst **RawValue, text string) {
	raw := d.blocks.values.place(len(text), d)
	raw.JSON, *dst = text, raw
	if d.times != nil {
		raw.Times = d.times
	}
}

// child is like raw, for an input that is itself a RawValue, and so is compact and never changes.
func (d *decoder) child(dst **RawValue) *pathError {
	start := d.here()
	if err := d.Skip(); err != nil {
		return d.check(err)
	}
	if landmarks := d.Landmarks(); landmarks != nil && 2*(d.Pos-start.offset) > len(d.source) {
		*dst = &RawValue{d.source[start.offset:d.Pos], d.times, &enclosingText{d.source, landmarks, start}}
	} else {
		d.storeRaw(dst, d.copyString(d.Data[start.offset:d.Pos]))
	}
	return nil
}

// Decode is like [Options.Unmarshal] of v's text, under the rules of v.
func (v *RawValue) Decode(target any) error {
	t, dst, err := zeroedTarget(target)
	if err != nil {
		return err
	}
	if v == nil {
		v = &RawValue{JSON: "null"}
	}
	in := enclosingText{text: v.JSON}
	if v.within != nil {
		in = *v.within
	}
	d := newDecoder(Options{})
	d.Reset(unsafe.Slice(unsafe.StringData(in.text), in.start.offset+len(v.JSON))) // never written to
	d.times, d.source, d.root = v.Times, in.text, in.start.offset
	d.seek(in.start)
	d.UseLandmarks(in.landmarks)
	err = d.finish(t, dst, d.value(t, dst))
	d.release()
	return err
}

// extraOf returns the Extra of the object at src, which must be a map of wire.Values.
func extraOf(m *schema.Model, src unsafe.Pointer) map[string]*RawValue {
	return *(*map[string]*RawValue)(unsafe.Add(src, m.Extra.Offset))
}
