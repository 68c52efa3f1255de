package codec

import (
	"maps"
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// mapAccess reads and writes a map with string keys. Its methods take the address of the map and
// the address of an element.
type mapAccess interface {
	create(m unsafe.Pointer)
	// reserve replaces the map, which may be nil, with a copy that has room for size entries.
	reserve(m unsafe.Pointer, size int)
	// move stores elem and then zeroes it. It reports whether the key is new. The key is a pointer,
	// since reflect would copy a string to the heap.
	move(m unsafe.Pointer, key *string, elem unsafe.Pointer) bool
	load(m unsafe.Pointer, key string, elem unsafe.Pointer)
	appendKeys(keys []string, m unsafe.Pointer) []string
	copyTo(c *mapCopy, m unsafe.Pointer)
}

func accessMap(t *schema.Type) mapAccess {
	switch elem := t.Elem; {
	case elem.Kind == schema.Value:
		return typedMap[*RawValue]{}
	case elem.Kind == schema.Float && elem.Size == 8:
		return typedMap[float64]{}
	case elem.Kind == schema.Int && elem.Size == 8:
		return typedMap[int64]{}
	case elem.Kind == schema.String:
		return typedMap[string]{}
	case elem.Kind == schema.Bool:
		return typedMap[bool]{}
	case elem.Kind == schema.Slice && elem.Elem.Kind == schema.String:
		return typedMap[[]string]{}
	}
	return reflectedMap{t}
}

// typedMap avoids reflection for the most common maps. Their elements have the layout of T.
type typedMap[T any] struct{}

func (typedMap[T]) create(m unsafe.Pointer) { *(*map[string]T)(m) = map[string]T{} }

func (typedMap[T]) reserve(m unsafe.Pointer, size int) {
	larger := make(map[string]T, size)
	maps.Copy(larger, *(*map[string]T)(m))
	*(*map[string]T)(m) = larger
}

func (typedMap[T]) move(m unsafe.Pointer, key *string, elem unsafe.Pointer) bool {
	var zero T
	entries := *(*map[string]T)(m)
	before := len(entries)
	entries[*key], *(*T)(elem) = *(*T)(elem), zero
	return len(entries) > before
}

func (typedMap[T]) load(m unsafe.Pointer, key string, elem unsafe.Pointer) {
	*(*T)(elem) = (*(*map[string]T)(m))[key]
}

func (typedMap[T]) appendKeys(keys []string, m unsafe.Pointer) []string {
	for key := range *(*map[string]T)(m) {
		keys = append(keys, key)
	}
	return keys
}

type reflectedMap struct{ t *schema.Type }

func (r reflectedMap) create(m unsafe.Pointer) {
	*(*unsafe.Pointer)(m) = reflect.MakeMap(r.t.Go).UnsafePointer()
}

func (r reflectedMap) reserve(m unsafe.Pointer, size int) {
	larger := reflect.MakeMapWithSize(r.t.Go, size)
	for key, elem := range layout.ValueAt(r.t, m).Seq2() {
		larger.SetMapIndex(key, elem)
	}
	layout.ValueAt(r.t, m).Set(larger)
}

func (r reflectedMap) move(m unsafe.Pointer, key *string, elem unsafe.Pointer) bool {
	entries, value := layout.ValueAt(r.t, m), layout.ValueAt(r.t.Elem, elem)
	before := entries.Len()
	entries.SetMapIndex(reflect.ValueOf(key).Elem(), value)
	value.SetZero()
	return entries.Len() > before
}

func (r reflectedMap) load(m unsafe.Pointer, key string, elem unsafe.Pointer) {
	layout.ValueAt(r.t.Elem, elem).Set(layout.ValueAt(r.t, m).MapIndex(reflect.ValueOf(key)))
}

func (r reflectedMap) appendKeys(keys []string, m unsafe.Pointer) []string {
	var key string
	into := reflect.ValueOf(&key).Elem()
	for entries := layout.ValueAt(r.t, m).MapRange(); entries.Next(); {
		into.SetIterKey(entries)
		keys = append(keys, key)
	}
	return keys
}
