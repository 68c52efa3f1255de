package codec

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// objectState belongs to an object or a map while it is being read.
type objectState struct {
	start        position
	unknownCount int // how many undeclared fields it has had so far
	// repeatsChecked is set once every repeated key is known to repeat its value too, as
	// Jackson's discriminators do.
	repeatsChecked bool

	seen fieldSet
	// readLoosely is what the decoder's flag will be after the object. A field of the wrong kind does
	// not rule out a variant, so only a const can change it.
	readLoosely bool
}

func (d *decoder) object(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	if first != '{' {
		return d.wrongKind("an object")
	}
	var storage [2]uint64
	m, cache := t.Model(), d.cache(t)
	var object objectState // set in place, because to copy a literal here is measurably slower
	object.start, object.readLoosely, object.seen = d.here(), d.readLoosely, newFieldSet(m, storage[:])
	previous := cache.keyOrder.Start()

	more, err := d.Open()
	for more {
		key := d.TakeKeyAfter(previous)
		var failure *pathError
		if key == nil {
			key, failure = d.unexpectedKey(m, cache, previous, dst, &object)
		}
		if key != nil {
			previous = key
			f := &m.Fields[key.Index]
			if object.seen.add(key.Index) {
				failure = d.repeatedField(&object)
			} else if d.Peek(); f.Plain.Kind > schema.Time || !d.takePlain(f.Plain, unsafe.Add(dst, f.Offset)) {
				failure = d.declaredField(m, f, dst, &object)
			}
		}
		if failure != nil {
			return failure
		}
		if !d.TakeByte(',') {
			more, err = d.Next('}')
		}
	}
	d.readLoosely = object.readLoosely
	if err != nil || object.seen.hasAll(m.RequiredSet) && m.RequiredKeys == nil && !d.inspect {
		return d.check(err)
	}
	return d.checkRequired(m, object.seen, dst, &object)
}

// declaredField reads the value of f into the object at dst.
func (d *decoder) declaredField(m *schema.Model, f *schema.Field, dst unsafe.Pointer, object *objectState) (failure *pathError) {
	if f.Const != "" && !d.nextValueIs(f.Const) {
		object.readLoosely = true
	}
	first := d.Peek()
	offset := d.Pos
	switch {
	case first == '{' && d.mayStartWithUnderscore() && d.isDeferredLink(m, f):
		failure = d.mapEntry(m.Extra.Type, unsafe.Add(dst, m.Extra.Offset), f.Name, object)
	case first == 'n' || first == '"' && f.EmptyIsAbsent:
		failure = d.field(f, unsafe.Add(dst, f.Offset))
	default:
		failure = d.valueStarting(first, f.Type, unsafe.Add(dst, f.Offset))
	}
	if failure == nil {
		return nil
	}
	return d.fieldFailed(m, f, object.start, offset, failure.inKey(f.Name))
}

// mayStartWithUnderscore is a quick test of the first key of the object at Pos.
func (d *decoder) mayStartWithUnderscore() bool {
	return d.inputLeft() > 2 && (d.Data[d.Pos+1] != '"' || d.Data[d.Pos+2] == '_')
}

// repeatedField moves past the value of a field that the object has had already.
func (d *decoder) repeatedField(object *objectState) *pathError {
	failure := d.checkRepeatedKeys(object)
	if failure == nil {
		_ = d.Skip() // checkRepeatedKeys has scanned the whole object
	}
	return failure
}

// missingKeys yields the required keys that the Extra of the object at src lacks.
func missingKeys(m *schema.Model, src unsafe.Pointer) iter.Seq[string] {
	return func(yield func(string) bool) {
		extra := layout.ValueAt(m.Extra.Type, unsafe.Add(src, m.Extra.Offset))
		for _, key := range m.RequiredKeys {
			if value := extra.MapIndex(reflect.ValueOf(key)); (!value.IsValid() || m.ExtraHoldsAnyValue() && value.IsZero()) && !yield(key) {
				return
			}
		}
	}
}

// nextValueIs reports whether the value of the current field is exactly text. It does not move.
func (d *decoder) nextValueIs(text string) bool {
	defer d.seek(d.here())
	d.Peek()
	return d.Take(text) && (d.Peek() == ',' || d.Peek() == '}')
}

// fieldSet has one bit for each field of an object.
type fieldSet []uint64

// newFieldSet uses the caller's storage if that is large enough.
func newFieldSet(m *schema.Model, storage fieldSet) fieldSet {
	if len(m.Fields) > 64*len(storage) {
		return make(fieldSet, len(m.Fields)/64+1)
	}
	return storage
}

func (s fieldSet) has(i int) bool { return s[i>>6]&(1<<(i&63)) != 0 }

// add reports whether the set had i already.
func (s fieldSet) add(i int) (had bool) {
	word, bit := &s[i>>6], uint64(1)<<(i&63)
	had = *word&bit != 0
	*word |= bit
	return had
}

func (s fieldSet) hasAll(other fieldSet) bool {
	for i, word := range other {
		if word&^s[i] != 0 {
			return false
		}
	}
	return true
}

// checkRepeatedKeys reports a key that has two different values, since the server could mean either.
func (d *decoder) checkRepeatedKeys(object *objectState) *pathError {
	if object.repeatsChecked {
		return nil
	}
	defer d.seek(d.here())
	d.seek(object.start)
	fields, err := d.AppendChildren(nil)
	if err != nil {
		return d.check(err)
	}
	values := make(map[string][]byte, len(fields))
	for _, f := range fields {
		value := d.Data[f.Start:f.End]
		if earlier, ok := values[string(f.Key)]; ok && !jsonscan.Equal(earlier, value) {
			return errorAt(f.Start, errKeyRepeated).inKey(string(f.Key))
		}
		values[string(f.Key)] = value
	}
	object.repeatsChecked = true
	return nil
}
