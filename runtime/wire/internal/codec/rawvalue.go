package codec

import (
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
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
	if d.trials > 0 && jsonscan.KindOf(d.Peek()).IsNested() {
		return d.rawLater(dst)
	}
	if d.source != "" {
		return d.child(dst)
	}
	text, err := d.Raw()
	if err == nil {
		d.storeRaw(dst, text)
	}
	return d.check(err)
}

func (d *decoder) storeRaw(dst **RawValue, text []byte) {
	raw := d.blocks.values.place(len(text), d)
	raw.JSON, *dst = d.copyString(text), raw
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
		d.storeRaw(dst, d.Data[start.offset:d.Pos])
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
