package codec

import (
	"cmp"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// unknownKey is the key of an undeclared field, which the next object of its type may have too.
type unknownKey struct {
	text string // as written, with its colon; it points into the input
	name string
}

// maxUnknownKeys limits how many keys are remembered, in case the object is used as a map.
const maxUnknownKeys = 64

// unexpectedKey reads a key that TakeKeyAfter did not. If its field is undeclared, unexpectedKey
// also reads the value into the Extra of the object at dst, and returns no key.
func (d *decoder) unexpectedKey(
	m *schema.Model, cache *typeCache, previous *jsonscan.ExpectedKey, dst unsafe.Pointer, object *objectState,
) (*jsonscan.ExpectedKey, *pathError) {
	name, expected := d.takeUnknownKey(cache, object.unknownCount)
	if !expected {
		start := d.Pos
		key, err := d.Key()
		if err != nil {
			return nil, d.check(err)
		}
		if i, declared := schema.FieldIndex(m, key); declared {
			return cache.keyOrder.Learn(previous, i), nil
		}
		name = d.learnUnknownKey(cache, object.unknownCount, start, key)
	}
	extra := unsafe.Add(dst, m.Extra.Offset)
	if object.unknownCount == 0 && cache.lastUnknownCount > smallMap {
		accessMap(m.Extra.Type).reserve(extra, cache.lastUnknownCount)
	}
	for { // undeclared fields tend to come together
		object.unknownCount++
		cache.lastUnknownCount = object.unknownCount
		d.Peek()
		offset := d.Pos
		if failure := d.mapEntry(m.Extra.Type, extra, name, object); failure != nil {
			if len(failure.steps) == 1 && failure.is(errKeyRepeated) {
				return nil, failure
			}
			return nil, d.fieldFailed(m, &m.Extra, object.start, offset, failure)
		}
		end := d.Pos
		if !d.TakeByte(',') {
			return nil, nil
		}
		if name, expected = d.takeUnknownKey(cache, object.unknownCount); !expected {
			d.Pos = end
			return nil, nil
		}
	}
}

// takeUnknownKey moves past the next key if it is the one that the last object had in place n.
func (d *decoder) takeUnknownKey(cache *typeCache, n int) (name string, ok bool) {
	if d.Peek(); n < len(cache.unknownKeys) && d.Take(cache.unknownKeys[n].text) {
		return cache.unknownKeys[n].name, true
	}
	return "", false
}

// learnUnknownKey remembers the key that has just been read from start on, and returns its name.
func (d *decoder) learnUnknownKey(cache *typeCache, n, start int, key []byte) string {
	unknown := unknownKey{unsafe.String(&d.Data[start], d.Pos-start), d.copyString(key)}
	if n < len(cache.unknownKeys) {
		cache.unknownKeys[n] = unknown
	} else if n < maxUnknownKeys {
		cache.unknownKeys = append(cache.unknownKeys, unknown)
		d.clearOnRelease(cache)
	}
	return unknown.name
}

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
	if failure := d.value(t.Elem, elem); failure != nil {
		return failure.inKey(key)
	}
	d.mapKey = key
	if cache.spareValue = elem; cache.access.move(dst, &d.mapKey, elem) {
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
