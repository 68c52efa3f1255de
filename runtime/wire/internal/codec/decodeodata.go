package codec

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

const (
	deferredKey = "__deferred"
	resultsKey  = "results"
)

// isDeferredLink reports whether the next object is the link that OData v2 sends in place of a
// related entity or collection, and m can keep the link in its Extra. It does not move.
func (d *decoder) isDeferredLink(m *schema.Model, f *schema.Field) bool {
	start := d.here()
	found := d.enterFirstField(deferredKey) && d.Skip() == nil && d.Peek() == '}'
	d.seek(start)
	declared := f.Type.Content()
	return found && declared.IsNested() && m.ExtraHoldsAnyValue() &&
		(declared.Kind != schema.Object || declared.Model().Field(deferredKey) == nil)
}

// enterFirstField moves to the value of the next object's first field, if that field is key.
func (d *decoder) enterFirstField(key string) bool {
	more, _ := d.Open()
	return more && d.TakeByte('"') && d.Take(key) && d.TakeByte('"') && d.Peek() == ':' && d.TakeByte(':')
}

var errMoreThanResults = errors.New(`want an array; this object has more than its "results", which would be lost`)

// odataResults reads {"results":[...]}, which OData v2 sends for an array. Any other field is an
// error: with a __next beside it, for example, the array would be only the first page.
func (d *decoder) odataResults(t *schema.Type, dst unsafe.Pointer) *pathError {
	start := d.here()
	if !d.enterFirstField(resultsKey) || d.Peek() != '[' {
		d.seek(start)
		return d.wrongKind("an array")
	}
	d.readLoosely = true
	if failure := d.value(t, dst); failure != nil {
		return failure.inKey(resultsKey)
	}
	more, err := d.Next('}')
	if more {
		err = errMoreThanResults
	}
	return d.check(err)
}

// envelope reads an object that may be an OData envelope. The envelope has to be detected first,
// because a union, a map or a model without required fields would accept it as the content.
func (d *decoder) envelope(t *schema.Type, dst unsafe.Pointer) *pathError {
	if results := resultsField(t); results != nil && d.enterOnlyContent() {
		return d.page(t, results, dst)
	}
	if d.readInOnePass(t, dst) {
		return nil
	}
	start := d.Depth
	entered, failure := d.enterEnvelope(t, "d")
	// For a list, odataResults removes "results", at any depth.
	if kind := t.Content().Kind; entered && (kind == schema.Object || kind == schema.Union) && d.Peek() == '{' {
		_, failure = d.enterEnvelope(t, resultsKey)
	}
	if failure != nil {
		return failure
	}
	envelopes := d.Depth - start
	d.root = d.Pos
	if failure = d.value(t, dst); failure != nil {
		return failure
	}
	for range envelopes {
		_, _ = d.Next('}') // enterEnvelope has checked that no other field follows
	}
	return nil
}

// readInOnePass saves large documents the search for an envelope. It reads a list that is the only field
// "d", or an object that has no such field. At anything else it reports false, and undoes its work.
func (d *decoder) readInOnePass(t *schema.Type, dst unsafe.Pointer) (ok bool) {
	start, content := d.here(), t.Content()
	switch entered := d.enterOnlyContent(); {
	case entered && content.Kind == schema.Slice:
		if ok = d.value(t, dst) == nil && d.Peek() == '}'; ok {
			_, _ = d.Next('}')
		}
	case !entered && (content.Kind == schema.Object || content.Kind == schema.Map) && d.value(t, dst) == nil:
		undeclared := layout.Indirect(layout.ValueAt(t, dst))
		if content.Kind == schema.Object {
			undeclared = undeclared.Field(content.Model().Extra.Index)
		}
		ok = !undeclared.MapIndex(reflect.ValueOf("d")).IsValid()
	}
	if ok = ok && d.found == nil; !ok {
		layout.ValueAt(t, dst).SetZero()
		d.mismatches, d.tolerated, d.trialState = mismatches{}, nil, trialState{}
		d.seek(start)
	}
	return ok
}

// resultsField returns the list of a type that is a page of OData version 2, and otherwise nil.
func resultsField(t *schema.Type) *schema.Field {
	if t = t.Content(); t.Kind != schema.Object || t.Model().Field("d") != nil {
		return nil
	}
	if f := t.Model().Field(resultsKey); f != nil && f.Type.Kind == schema.Slice {
		return f
	}
	return nil
}

// enterOnlyContent moves to the value of "d", if that is the first field and is an object or an array.
func (d *decoder) enterOnlyContent() bool {
	start := d.here()
	if d.enterFirstField("d") && (d.Peek() == '{' || d.Peek() == '[') {
		return true
	}
	d.seek(start)
	return false
}

// page reads the content of a page's envelope, in one pass because pages are large. The content is
// a bare array if the service has used nothing that version 2 added to version 1.
func (d *decoder) page(t *schema.Type, results *schema.Field, dst unsafe.Pointer) *pathError {
	if d.root = d.Pos; d.Peek() == '[' {
		for ; t.Kind != schema.Object; t = t.Elem {
			*(*unsafe.Pointer)(dst) = layout.New(t.Elem)
			dst = *(*unsafe.Pointer)(dst)
		}
		t, dst = results.Type, unsafe.Add(dst, results.Offset)
	}
	if failure := d.value(t, dst); failure != nil {
		return failure
	}
	more, err := d.Next('}')
	if more {
		return errMoreThanEnvelope("d")
	}
	return d.check(err)
}

func errMoreThanEnvelope(key string) *pathError {
	return errorAt(noExcerpt, fmt.Errorf("the content is in an OData envelope that has more than its %q, "+
		"which would be lost; add the envelope to the spec", key))
}

// enterEnvelope moves to the value of key, if that is the next object's only field and t does not
// declare it. An envelope that has other fields too is an error.
func (d *decoder) enterEnvelope(t *schema.Type, key string) (entered bool, _ *pathError) {
	start := d.here()
	fields, err := d.AppendChildren(nil)
	if err != nil {
		return false, d.check(err)
	}
	d.seek(start)
	i := slices.IndexFunc(fields, func(f jsonscan.Child) bool { return string(f.Key) == key })
	if i < 0 || declaresAny(t.Accepts(), fields[i:i+1], false) {
		return false, nil
	}
	inside := position{fields[i].Start, start.depth + 1}
	switch {
	case len(fields) == 1:
		d.seek(inside)
		return true, nil
	case d.isContentItself(t.Accepts(), fields, inside):
		return false, nil
	}
	return false, errMoreThanEnvelope(key)
}

// isContentItself reports whether an object with these fields is the content, even though one
// field has the name of an envelope. The value of that field starts at inside.
func (d *decoder) isContentItself(target *schema.Accepts, fields []jsonscan.Child, inside position) bool {
	defer d.seek(d.here())
	d.seek(inside)
	first := d.Peek()
	switch {
	case target.Anything, declaresAny(target, fields, true):
		return true
	case !declaresAny(target, fields, false):
		// A map of scalars may have a key of any name.
		return first != '{' && first != '[' && first != 'n' &&
			slices.ContainsFunc(target.Objects, func(m *schema.Model) bool { return m.Type.Kind == schema.Map })
	case first == '{':
		content, _ := d.AppendChildren(nil) // enterEnvelope has checked the syntax
		return !declaresAny(target, content, false) &&
			!slices.ContainsFunc(content, func(f jsonscan.Child) bool { return string(f.Key) == resultsKey })
	}
	return first != '[' || target.List == nil
}

// declaresAny reports whether one of the target's objects declares one of the fields.
func declaresAny(target *schema.Accepts, fields []jsonscan.Child, onlyRequired bool) bool {
	return slices.ContainsFunc(target.Objects, func(m *schema.Model) bool {
		return slices.ContainsFunc(fields, func(f jsonscan.Child) bool {
			i, declared := schema.FieldIndex(m, f.Key)
			return declared && (!onlyRequired || m.Fields[i].Required)
		})
	})
}
