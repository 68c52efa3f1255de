package codec

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/unionrule"
)

func (e *Encoder) union(b []byte, m *schema.Model, src unsafe.Pointer) (_ []byte, failure *pathError) {
	if variant, value := onlyScalarVariant(m, src); variant != nil {
		return e.value(b, variant.Type.Elem, value, variant.Quoted)
	}
	if e.indirections >= maxIndirections {
		return b, encodeError(errCycle)
	}
	// Merging variants and filling in a discriminator move the JSON, and so need all of it.
	separateBlobs := e.separateBlobs
	e.separateBlobs = separateBlobs && !m.AnyOf && m.Discriminator == ""
	e.indirections++
	b, failure = e.variants(b, m, src)
	e.indirections--
	e.separateBlobs = separateBlobs
	return b, failure
}

// onlyScalarVariant returns the variant that is set and its value, if it is the only one and is
// a scalar. That common case needs no checks and no merging.
func onlyScalarVariant(m *schema.Model, src unsafe.Pointer) (only *schema.Field, value unsafe.Pointer) {
	for i := range m.Fields {
		variant := &m.Fields[i]
		if !variant.Type.IsNilable {
			return nil, nil
		}
		if at := *(*unsafe.Pointer)(unsafe.Add(src, variant.Offset)); at != nil {
			if only != nil {
				return nil, nil
			}
			only, value = variant, at
		}
	}
	unknown := *(**RawValue)(unsafe.Add(src, m.Extra.Offset))
	if only == nil || only.Type.Kind != schema.Pointer || !only.Type.Elem.IsScalar() || unknown != nil {
		return nil, nil
	}
	return only, value
}

// variants writes the variant that is set. If several variants of an anyOf are set, it merges them.
func (e *Encoder) variants(b []byte, m *schema.Model, src unsafe.Pointer) (_ []byte, failure *pathError) {
	var first *schema.Field
	start := len(b)
	for i := range len(m.Fields) + 1 {
		variant := &m.Extra
		if i < len(m.Fields) {
			variant = &m.Fields[i]
		}
		at := unsafe.Add(src, variant.Offset)
		if layout.IsUnset(variant.Type, at) {
			continue
		}
		if first != nil && !m.AnyOf {
			return b, encodeError(fmt.Errorf("both %s and %s of %s are set; set one", first.GoName, variant.GoName, m.Type.Go.Name()))
		}
		from := len(b)
		if b, failure = e.value(b, variant.Type, at, variant.Quoted); failure != nil {
			return b, failure
		}
		if m.Discriminator != "" && variant != &m.Extra && b[from] == '{' {
			if b, failure = e.ensureDiscriminator(b, from, m, variant, at); failure != nil {
				return b, failure.inKey(m.Discriminator)
			}
		}
		if first == nil {
			first = variant
			continue
		}
		merged, failure := mergeObjects(nil, b[start:from], b[from:])
		if failure != nil {
			failure.cause = fmt.Errorf("%s of %s cannot be sent with the other variants that are set: %w",
				variant.GoName, m.Type.Go.Name(), failure.cause)
			return b, failure
		}
		b = append(b[:start], merged...)
	}
	switch {
	case first != nil:
		return b, nil
	case e.request:
		return b, encodeError(fmt.Errorf("no variant of %s is set", m.Type.Go.Name()))
	}
	return append(b, "null"...), nil
}

// ensureDiscriminator checks or fills in the discriminator of the object at b[start:]. It works on
// the JSON, because the value may come from a field, Extra, a map or a union inside the variant.
//
// Outside a request it only fills in a required string that is empty, because the object would
// otherwise select no variant when it is read again.
func (e *Encoder) ensureDiscriminator(
	b []byte, start int, m *schema.Model, variant *schema.Field, src unsafe.Pointer,
) ([]byte, *pathError) {
	declared, at := findField(variant.Type, src, m.Discriminator)
	if !e.request && (declared == nil || !declared.Required || declared.Type.Kind != schema.String || *(*string)(at) != "") {
		return b, nil
	}
	if value := sentString(declared, at); value != "" && slices.Contains(variant.When, value) {
		return b, nil
	}
	s := jsonscan.Scanner{Data: b, Pos: start}
	found, _ := s.Find(m.Discriminator) // the encoder's own output is valid
	from := s.Pos
	var text, value []byte
	if found {
		_ = s.Skip()
		text, value = b[from:s.Pos], b[from:s.Pos]
		if text[0] == '"' {
			s.Pos = from
			value, _ = s.Text()
		}
		if (unionrule.Selection{Decides: true, Variants: m.ByValue[string(value)]}).Allows(variant) {
			return b, nil
		}
	}
	unset := !found || string(text) == "null" || declared != nil && !declared.Optional && layout.IsUnset(declared.Type, at)
	switch {
	case !unset && variant.IsFallback && m.ByValue[string(value)] == nil:
		return b, nil
	case !unset:
		return b, encodeError(fmt.Errorf("%s contradicts the variant %s; leave it unset", jsonscan.Excerpt(text), variant.GoName))
	case variant.When == nil:
		return b, nil
	}
	fill := discriminatorJSON(variant.When[0], declared)
	if found {
		return slices.Replace(b, from, from+len(text), fill...), nil
	}
	if b[start+1] != '}' {
		fill = append(fill, ',')
	}
	return slices.Insert(b, start+1, append(jsonscan.AppendKey(nil, m.Discriminator), fill...)...), nil
}

// findField follows pointers and unions from the value at src to an object. It returns that
// object's field of the given name and the field's address, or nil if none is declared.
func findField(t *schema.Type, src unsafe.Pointer, name string) (*schema.Field, unsafe.Pointer) {
	for ; t.Kind == schema.Pointer; t = t.Elem {
		src = *(*unsafe.Pointer)(src)
	}
	switch t.Kind {
	case schema.Object:
		if f := t.Model().Field(name); f != nil {
			return f, unsafe.Add(src, f.Offset)
		}
	case schema.Union:
		for _, variant := range t.Model().Fields {
			if at := unsafe.Add(src, variant.Offset); !layout.IsUnset(variant.Type, at) {
				return findField(variant.Type, at, name)
			}
		}
	}
	return nil, nil
}

// sentString returns the string that a request sends for a field, or "" if it sends none.
func sentString(f *schema.Field, src unsafe.Pointer) string {
	if f == nil || f.ReadOnly {
		return ""
	}
	t := f.Type
	if t.Kind == schema.Pointer {
		t, src = t.Elem, *(*unsafe.Pointer)(src)
	}
	if src == nil || t.Kind != schema.String {
		return ""
	}
	return *(*string)(src)
}

// discriminatorJSON writes value as a number or a boolean if its field is one, or else as a string.
func discriminatorJSON(value string, declared *schema.Field) []byte {
	if declared != nil {
		t := declared.Type.Content()
		if t.IsNumber() && !declared.Quoted && jsonscan.IsFinite([]byte(value)) ||
			t.Kind == schema.Bool && (value == "true" || value == "false") {
			return []byte(value)
		}
	}
	text, _ := jsonscan.AppendString(nil, value) // tags come from valid JSON or YAML
	return text
}

// mergeObjects appends an object with the fields of both objects. If both have an object under
// the same key, those two are merged as well.
func mergeObjects(dst, first, second []byte) ([]byte, *pathError) {
	if first[0] != '{' || second[0] != '{' {
		return nil, encodeError(errors.New("only objects can be merged"))
	}
	firstFields, firstErr := (&jsonscan.Scanner{Data: first}).AppendChildren(nil)
	secondFields, secondErr := (&jsonscan.Scanner{Data: second}).AppendChildren(nil)
	if err := errors.Join(firstErr, secondErr); err != nil {
		return nil, encodeError(err)
	}
	pending := make(map[string][]byte, len(secondFields))
	for _, c := range secondFields {
		pending[string(c.Key)] = second[c.Start:c.End]
	}
	dst = append(dst, '{')
	for _, c := range firstFields {
		key, value := string(c.Key), first[c.Start:c.End]
		other, shared := pending[key]
		delete(pending, key)
		dst = jsonscan.AppendKey(dst, key)
		var failure *pathError
		switch {
		case !shared || jsonscan.Equal(value, other):
			dst = append(dst, value...)
		case value[0] == '{' && other[0] == '{':
			dst, failure = mergeObjects(dst, value, other)
		default:
			failure = encodeError(errors.New("they disagree on this field"))
		}
		if failure != nil {
			return nil, failure.inKey(key)
		}
		dst = append(dst, ',')
	}
	for _, c := range secondFields {
		if value, ok := pending[string(c.Key)]; ok {
			dst = append(append(jsonscan.AppendKey(dst, string(c.Key)), value...), ',')
		}
	}
	return closeNested(dst, '}'), nil
}
