package codec

import (
	"cmp"
	"iter"
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// objectState belongs to an object or a map while it is being read.
type objectState struct {
	start        position
	unknownCount int // how many undeclared fields it has had so far
	// repeatsChecked is set once every repeated key is known to repeat its value too, as
	// Jackson's discriminators do.
	repeatsChecked bool
}

func (d *decoder) object(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	if first != '{' {
		return d.wrongKind("an object")
	}
	m, cache := t.Model(), d.cache(t)
	nextField := cache.nextField
	var storage [2]uint64
	seen := newFieldSet(m, storage[:])
	object := objectState{start: d.here()}
	// A field of the wrong kind does not rule out a variant, so only a const can change readLoosely.
	missing, previous, readLoosely := m.RequiredCount, 0, d.readLoosely

	more, err := d.Open()
	for ; more; more = d.TakeByte(',') || d.hasNextField(&err) {
		i := int(nextField[previous])
		if i == len(m.Fields) || !d.TakePrefix(&m.Fields[i].KeyPrefix) {
			var failure *pathError
			if i, failure = d.unpredictedKey(m, cache, i, dst, &object); failure != nil {
				return failure
			} else if i < 0 {
				continue
			}
			nextField[previous] = int32(i)
			if constant := m.Fields[i].Const; constant != "" && !d.nextValueIs(constant) {
				readLoosely = true
			}
		}
		previous = i + 1
		f := &m.Fields[i]
		if seen.has(i) {
			if failure := d.checkRepeatedKeys(&object); failure != nil {
				return failure
			}
			_ = d.Skip() // checkRepeatedKeys has scanned the whole object
			continue
		}
		seen.add(i)
		if f.Required {
			missing--
		}
		var failure *pathError
		first := d.Peek()
		offset := d.Pos
		switch {
		case first == '{' && d.isDeferredLink(m, f):
			failure = d.mapEntry(m.Extra.Type, unsafe.Add(dst, m.Extra.Offset), f.Name, &object)
		case first == 'n' || first == '"' && f.EmptyIsAbsent:
			failure = d.field(f, unsafe.Add(dst, f.Offset))
		default:
			failure = d.valueStarting(first, f.Type, unsafe.Add(dst, f.Offset))
		}
		if failure != nil {
			if failure = d.fieldFailed(m, f, object.start, offset, failure.inKey(f.Name)); failure != nil {
				return failure
			}
		}
	}
	d.readLoosely = readLoosely
	if err != nil || missing == 0 && m.RequiredKeys == nil && !d.inspect {
		return d.check(err)
	}
	return d.checkRequired(m, seen, dst, &object)
}

// missingKeys yields the required keys that the Extra of the object at src lacks.
func missingKeys(m *schema.Model, src unsafe.Pointer) iter.Seq[string] {
	return func(yield func(string) bool) {
		extra := valueAt(m.Extra.Type, unsafe.Add(src, m.Extra.Offset))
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

// hasNextField is Next with a single result, so that it can follow a check for a plain comma.
func (d *decoder) hasNextField(err *error) (more bool) {
	more, *err = d.Next('}')
	return more
}

// unknownKey is the key of an undeclared field, which the next object of its type may have too.
type unknownKey struct {
	text string // as written, with its colon; it points into the input
	name string
}

// maxUnknownKeys limits how many keys are remembered, in case the object is used as a map.
const maxUnknownKeys = 64

// unpredictedKey reads a key that the fast comparison with the expected field did not match, and
// returns the index of its field. If the field is undeclared, unpredictedKey also reads the value
// into the Extra of the object at dst, and returns -1.
func (d *decoder) unpredictedKey(
	m *schema.Model, cache *typeCache, expected int, dst unsafe.Pointer, object *objectState,
) (int, *pathError) {
	if d.Peek(); expected < len(m.Fields) && (d.TakePrefix(&m.Fields[expected].KeyPrefix) || d.Take(m.Fields[expected].Key)) {
		return expected, nil
	}
	var unknown unknownKey
	if n := object.unknownCount; n < len(cache.unknownKeys) && d.Take(cache.unknownKeys[n].text) {
		unknown = cache.unknownKeys[n]
	} else {
		start := d.Pos
		key, err := d.Key()
		if err != nil {
			return 0, d.check(err)
		}
		if i, declared := schema.FieldIndex(m, key); declared {
			return i, nil
		}
		unknown = unknownKey{unsafe.String(&d.Data[start], d.Pos-start), d.copyString(key)}
		if n < len(cache.unknownKeys) {
			cache.unknownKeys[n] = unknown
		} else if n < maxUnknownKeys {
			cache.unknownKeys = append(cache.unknownKeys, unknown)
			d.clearOnRelease(cache)
		}
	}
	extra := unsafe.Add(dst, m.Extra.Offset)
	if object.unknownCount == 0 && cache.lastUnknownCount > smallMap {
		accessMap(m.Extra.Type).reserve(extra, cache.lastUnknownCount)
	}
	object.unknownCount++
	cache.lastUnknownCount = object.unknownCount
	d.Peek()
	offset := d.Pos
	failure := d.mapEntry(m.Extra.Type, extra, unknown.name, object)
	if failure == nil || len(failure.steps) == 1 && failure.is(errKeyRepeated) {
		return -1, failure
	}
	return -1, d.fieldFailed(m, &m.Extra, object.start, offset, failure)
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
func (s fieldSet) add(i int)      { s[i>>6] |= 1 << (i & 63) }

// A Go map has to grow once it has more than smallMap entries. From largeMap entries on, growing
// costs more than counting the remaining entries first.
const smallMap, largeMap = 8, 200

// countFieldsLeft does not move, and leaves syntax errors for the actual read to report.
func (d *decoder) countFieldsLeft() (n int) {
	defer d.seek(d.here())
	for more := true; more; more, _ = d.Next('}') {
		if _, err := d.Key(); err != nil || d.Skip() != nil {
			break
		}
		n++
	}
	return n
}

func (d *decoder) mapEntries(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	if first != '{' {
		return d.wrongKind("an object")
	}
	accessMap(t).create(dst)
	object := objectState{start: d.here()}
	var failed *pathError
	more, err := d.Open()
	for count := 0; more; more, err = d.Next('}') {
		if count++; count == largeMap {
			accessMap(t).reserve(dst, count+d.countFieldsLeft())
		}
		key, err := d.Key()
		if err != nil {
			return d.check(err)
		}
		start := d.here()
		if failure := d.mapEntry(t, dst, d.copyString(key), &object); failure != nil {
			if failed = cmp.Or(failed, failure); !d.skipElement(t.Elem, start, failure) {
				return failure
			}
		}
	}
	return cmp.Or(d.check(err), failed)
}

// mapEntry reads the next value and stores it under key in the map at dst, which may be nil.
func (d *decoder) mapEntry(t *schema.Type, dst unsafe.Pointer, key string, object *objectState) *pathError {
	if t.Elem.Kind == schema.Value {
		return d.extraEntry((*map[string]*RawValue)(dst), key, object)
	}
	cache := d.cache(t)
	if *(*unsafe.Pointer)(dst) == nil {
		cache.access.create(dst)
	}
	elem := cache.borrow(t.Elem)
	if failure := d.valueStarting(d.Peek(), t.Elem, elem); failure != nil {
		return failure.inKey(key)
	}
	if cache.spareValue = elem; cache.access.move(dst, key, elem) {
		return nil
	}
	return d.checkRepeatedKeys(object)
}

// extraEntry is a faster mapEntry for a wire.Extra.
func (d *decoder) extraEntry(dst *map[string]*RawValue, key string, object *objectState) *pathError {
	var value *RawValue
	if failure := d.raw(&value); failure != nil {
		return failure.inKey(key)
	}
	before := len(*dst)
	if put(dst, key, value); len(*dst) > before {
		return nil
	}
	return d.checkRepeatedKeys(object)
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
