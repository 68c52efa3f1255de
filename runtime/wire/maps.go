package wire

import (
	"maps"
	"reflect"
	"unsafe"
)

// mapAccess reaches the entries of a map with string keys. Its methods take the
// address of the map and of an element.
type mapAccess interface {
	create(m unsafe.Pointer)
	// reserve replaces the map, which may be nil, with a copy that has room for size entries.
	reserve(m unsafe.Pointer, size int)
	// move stores elem and zeroes it, and reports whether the key is new.
	move(m unsafe.Pointer, key string, elem unsafe.Pointer) bool
	load(m unsafe.Pointer, key string, elem unsafe.Pointer)
	appendKeys(keys []string, m unsafe.Pointer) []string
}

func mapAccessOf(t reflect.Type) mapAccess {
	switch t.Elem() {
	case reflect.TypeFor[Value]():
		return plainMap[Value]{}
	case reflect.TypeFor[string]():
		return plainMap[string]{}
	case reflect.TypeFor[float64]():
		return plainMap[float64]{}
	case reflect.TypeFor[int64]():
		return plainMap[int64]{}
	case reflect.TypeFor[bool]():
		return plainMap[bool]{}
	case reflect.TypeFor[[]string]():
		return plainMap[[]string]{}
	}
	return reflectedMap{t}
}

// plainMap spares the commonest maps the cost of reflection.
type plainMap[T any] struct{}

func (plainMap[T]) create(m unsafe.Pointer) { *(*map[string]T)(m) = map[string]T{} }

func (plainMap[T]) reserve(m unsafe.Pointer, size int) {
	larger := make(map[string]T, size)
	maps.Copy(larger, *(*map[string]T)(m))
	*(*map[string]T)(m) = larger
}

func (plainMap[T]) move(m unsafe.Pointer, key string, elem unsafe.Pointer) bool {
	var zero T
	entries := *(*map[string]T)(m)
	before := len(entries)
	entries[key], *(*T)(elem) = *(*T)(elem), zero
	return len(entries) > before
}

func (plainMap[T]) load(m unsafe.Pointer, key string, elem unsafe.Pointer) {
	*(*T)(elem) = (*(*map[string]T)(m))[key]
}

func (plainMap[T]) appendKeys(keys []string, m unsafe.Pointer) []string {
	for key := range *(*map[string]T)(m) {
		keys = append(keys, key)
	}
	return keys
}

type reflectedMap struct{ typ reflect.Type }

func (r reflectedMap) at(m unsafe.Pointer) reflect.Value { return reflect.NewAt(r.typ, m).Elem() }

func (r reflectedMap) create(m unsafe.Pointer) {
	*(*unsafe.Pointer)(m) = reflect.MakeMap(r.typ).UnsafePointer()
}

func (r reflectedMap) reserve(m unsafe.Pointer, size int) {
	larger := reflect.MakeMapWithSize(r.typ, size)
	for key, elem := range r.at(m).Seq2() {
		larger.SetMapIndex(key, elem)
	}
	r.at(m).Set(larger)
}

func (r reflectedMap) move(m unsafe.Pointer, key string, elem unsafe.Pointer) bool {
	entries, value := r.at(m), reflect.NewAt(r.typ.Elem(), elem).Elem()
	before := entries.Len()
	entries.SetMapIndex(reflect.ValueOf(key), value)
	value.SetZero()
	return entries.Len() > before
}

func (r reflectedMap) load(m unsafe.Pointer, key string, elem unsafe.Pointer) {
	reflect.NewAt(r.typ.Elem(), elem).Elem().Set(r.at(m).MapIndex(reflect.ValueOf(key)))
}

func (r reflectedMap) appendKeys(keys []string, m unsafe.Pointer) []string {
	var key string
	into := reflect.ValueOf(&key).Elem()
	for entries := r.at(m).MapRange(); entries.Next(); {
		into.SetIterKey(entries)
		keys = append(keys, key)
	}
	return keys
}
