package codec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// This file lets decoding go on after a field that does not match its type, so that one error
// can list everything that is wrong with a response.

// DecodeError is documented in package wire.
type DecodeError struct {
	Path, Excerpt, Relax string
	Err                  error
	Mismatches           []Mismatch
	Body                 string
}

// Mismatch is documented in package wire.
type Mismatch struct {
	Path, Excerpt, Field, Relax string
	Count                       int
	Err                         error

	value string // the whole value of Field, kept only for Options.Inspect
}

// ValueOf returns the JSON of a mismatch's field under Options.Inspect, or "" if it is missing.
func ValueOf(m Mismatch) string { return m.value }

func (m Mismatch) String() string {
	text := shorten(m.Path) + ": " + shorten(m.Err.Error())
	if m.Excerpt != "" {
		text += " (found " + m.Excerpt + ")"
	}
	if m.Count > 1 {
		text += fmt.Sprintf(", %d times", m.Count)
	}
	return text
}

func (e *DecodeError) Error() string {
	mismatches := e.Mismatches
	if mismatches == nil {
		mismatches = []Mismatch{{Path: e.Path, Excerpt: e.Excerpt, Relax: e.Relax, Err: e.Err}}
	}
	var parts, remedies []string
	for _, m := range mismatches {
		parts = append(parts, m.String())
		if remedy := m.remedy(mismatches); m.Relax != "" && !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	if len(mismatches) == maxMismatches {
		parts = append(parts, "there may be more")
	}
	if e.Body != "" {
		parts = append(parts, "the body begins "+e.Body)
	}
	if remedies != nil {
		parts = append(parts, "to accept it, add "+strings.Join(remedies, " and ")+" under relax in sturdy.yaml")
	}
	return strings.Join(parts, "; ")
}

// remedy returns the entry under relax, in quotes. A field can have only one, so it covers the field's other mismatches.
func (m Mismatch) remedy(all []Mismatch) string {
	if slices.ContainsFunc(all, func(other Mismatch) bool {
		return other.Field == m.Field && other.Relax != "" && other.Relax != m.Relax
	}) {
		return `"` + m.Field + `: optional raw"`
	}
	return `"` + m.Relax + `"`
}

func (e *DecodeError) Unwrap() error { return e.Err }

// maxMismatches limits the kinds of mismatch in one error.
const maxMismatches = 100

// mismatches holds what a decoder has found wrong with one document.
type mismatches struct {
	found  []foundMismatch
	byKind map[mismatchKind]int // an index into found
	// root is the offset of the value that paths start from, which is inside any OData envelope.
	root int
}

type foundMismatch struct {
	*pathError     // its steps start at the object
	object     int // the offset of the object that has the field
	count      int
	value      []byte
}

// A mismatchKind is a field and the kind of JSON that it had. All rows of a list that lack one
// field are one kind of mismatch, and those that have null there are another.
type mismatchKind struct {
	field *schema.Field
	json  jsonscan.Kind
	key   string // a missing key of an Extra field
	zone  bool   // a time lacks only its zone
}

// isTrial reports whether the decoder is trying a union's variant, which must fail at once.
func (d *decoder) isTrial() bool { return d.hintDepth+d.trials > 0 }

// fieldFailed records the failure of a field whose value starts at offset, and skips the value.
// It returns an error only if decoding cannot go on. The failure's path must include the field's key.
func (d *decoder) fieldFailed(m *schema.Model, f *schema.Field, object position, offset int, failure *pathError) *pathError {
	tolerated := len(failure.steps) == 1 && failure.is(errNull) && f != &m.Extra && d.tolerate(m, f)
	if !tolerated && (d.isTrial() || failure.isSyntax()) {
		return failure
	}
	d.seek(position{offset, object.depth + 1})
	err := d.Skip()
	if !tolerated {
		kind := mismatchKind{field: f, json: jsonscan.KindOf(d.Data[offset]), zone: timetext.IsZoneError(failure.cause)}
		d.record(m, kind, object, failure, d.Data[offset:d.Pos])
	}
	return d.check(err)
}

func (d *decoder) record(m *schema.Model, kind mismatchKind, object position, failure *pathError, value []byte) {
	if i, ok := d.byKind[kind]; ok {
		d.found[i].count++
	} else if len(d.found) < maxMismatches {
		failure.field = m.Type.Name + "." + kind.field.GoName
		put(&d.byKind, kind, len(d.found))
		d.found = append(d.found, foundMismatch{failure, object.offset, 1, value})
	}
}

// skipElement reports whether decoding can go on after an item or a map value that has failed,
// and if so moves past it. The other elements may be objects with mismatches of their own.
func (d *decoder) skipElement(elem *schema.Type, start position, failure *pathError) bool {
	if d.isTrial() || failure.isSyntax() || elem.Content().IsScalar() {
		return false
	}
	d.seek(start)
	return d.Skip() == nil
}

// checkRequired records each required field and key that the object at src lacks.
func (d *decoder) checkRequired(m *schema.Model, seen fieldSet, src unsafe.Pointer, object *objectState) *pathError {
	if d.inspect && object.unknownCount > 0 && !d.isTrial() {
		d.findRespelled(m, seen, src, object.start)
	}
	// An object with none of the declared fields, such as {"error": "licence expired"}, is something
	// else altogether. To make its fields optional would turn it into a silent zero value.
	unrelated := object.unknownCount > 0 && len(m.Fields) > 0 && slices.Max(seen) == 0
	if unrelated && d.inspect && m.RequiredCount > 0 {
		return errorAt(object.start.offset, ErrUnrelated)
	}
	missing := func(f *schema.Field, key string) *pathError {
		if !unrelated && d.tolerate(m, f) {
			return nil
		}
		failure := errorAt(noExcerpt, ErrFieldMissing).inKey(key)
		if failure.unrelated = unrelated; d.isTrial() {
			return failure
		}
		d.record(m, mismatchKind{field: f, key: key}, object.start, failure, nil)
		return nil
	}
	for i := range m.Fields {
		if f := &m.Fields[i]; f.Required && !seen.has(i) {
			if failure := missing(f, f.Name); failure != nil {
				return failure
			}
		}
	}
	for key := range missingKeys(m, src) {
		if failure := missing(&m.Extra, key); failure != nil {
			return failure
		}
	}
	return nil
}

// decodeError returns the recorded mismatches, followed by the failure that ended decoding, if any.
func (d *decoder) decodeError(last *pathError) *DecodeError {
	if last != nil {
		d.found = append(d.found, foundMismatch{last, d.root, 1, d.Data[d.root:]})
	}
	e := &DecodeError{Mismatches: make([]Mismatch, len(d.found))}
	objects := d.objectPaths()
	for i, f := range d.found {
		m := Mismatch{Path: objects[f.object] + f.path()[1:], Field: f.field, Count: f.count, Err: f.cause}
		if f.offset != noExcerpt {
			m.Excerpt = jsonscan.Excerpt(d.Data[f.offset:])
		}
		switch {
		case f.field == "" || f.unrelated:
		case len(f.steps) == 1 && (f.is(ErrFieldMissing) || f.is(errNull) && !strings.HasSuffix(f.field, ".Extra")):
			m.Relax = f.field + ": optional"
		default:
			m.Relax = f.field + ": raw"
		}
		if d.inspect {
			m.value = d.inspectedValue(f)
		}
		e.Mismatches[i] = m
	}
	first := e.Mismatches[0]
	e.Path, e.Excerpt, e.Relax, e.Err = first.Path, first.Excerpt, first.Relax, first.Err
	return e
}

// inspectedValue returns "" unless the value is valid JSON.
func (d *decoder) inspectedValue(f foundMismatch) string {
	s := jsonscan.Scanner{Data: f.value, Limit: DepthLimit}
	if f.isSyntax() || s.Skip() != nil {
		return ""
	}
	return string(f.value[:s.Pos])
}

// objectPaths returns the path of each object that has a mismatch, by its offset. Finding the paths
// afterwards, in one pass, means that a document without mismatches pays nothing for them.
func (d *decoder) objectPaths() map[int]string {
	type level struct {
		key   []byte // as written; nil in an array
		index int
	}
	paths := map[int]string{}
	for _, f := range d.found {
		paths[f.object] = ""
	}
	var levels []level
	s := jsonscan.Scanner{Data: d.Data, Pos: d.root}
	for _, offset := range slices.Sorted(maps.Keys(paths)) {
		for s.Pos < offset {
			start := s.Pos
			switch s.Data[start] {
			case '{', '[':
				levels = append(levels, level{})
			case '}', ']':
				levels = levels[:len(levels)-1]
			case ',':
				levels[len(levels)-1].index++
			case '"':
				if _ = s.Skip(); s.Peek() == ':' { // the decoder has checked the syntax up to offset
					levels[len(levels)-1].key = s.Data[start:s.Pos]
				}
			}
			s.Pos = max(s.Pos, start+1)
		}
		var path pathError
		for _, l := range slices.Backward(levels) {
			if l.key == nil {
				path.inItem(l.index)
			} else {
				name, _ := (&jsonscan.Scanner{Data: l.key}).Text()
				path.inKey(string(name))
			}
		}
		paths[offset] = path.path()
	}
	return paths
}
