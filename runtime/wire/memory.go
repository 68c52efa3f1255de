package wire

import (
	"reflect"
	"unsafe"
)

// nullableLayout is any Nullable[T]. Its value comes first, so a Nullable can
// also be read as a plain pointer.
type nullableLayout struct {
	value unsafe.Pointer
	null  bool
}

// sliceLayout is any slice.
type sliceLayout struct {
	data     unsafe.Pointer
	len, cap int
}

// noItems is what an empty slice that is not nil points to.
var noItems = sliceLayout{data: unsafe.Pointer(new(uint64))}

func (s *sliceLayout) item(i int, size uintptr) unsafe.Pointer {
	return unsafe.Add(s.data, uintptr(i)*size)
}

// at returns the addressable value at src.
func (p *plan) at(src unsafe.Pointer) reflect.Value { return reflect.NewAt(p.typ, src).Elem() }

func (p *plan) alloc() unsafe.Pointer { return reflect.New(p.typ).UnsafePointer() }

// isUnset reports whether the value at src is the zero value. An empty slice or map
// is set.
func (p *plan) isUnset(src unsafe.Pointer) bool {
	if p.hasNil {
		return *(*uintptr)(src) == 0
	}
	return p.isZero(src)
}

func (p *plan) isZero(src unsafe.Pointer) bool {
	switch p.op {
	case opNullable:
		return *(*nullableLayout)(src) == nullableLayout{}
	case opValue:
		return (*Value)(src).IsZero()
	}
	return p.at(src).IsZero()
}

func loadInt(src unsafe.Pointer, size uintptr) int64 {
	shift := 64 - 8*size
	return int64(loadUint(src, size)<<shift) >> shift
}

func loadUint(src unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(src)
	case 4:
		return uint64(*(*uint32)(src))
	case 2:
		return uint64(*(*uint16)(src))
	}
	return uint64(*(*uint8)(src))
}

func storeUint(dst unsafe.Pointer, size uintptr, n uint64) {
	switch size {
	case 8:
		*(*uint64)(dst) = n
	case 4:
		*(*uint32)(dst) = uint32(n)
	case 2:
		*(*uint16)(dst) = uint16(n)
	default:
		*(*uint8)(dst) = uint8(n)
	}
}

// sliceHandle lets reflect do for a sliceLayout what needs the item type, for the
// collector's sake, without the allocation of a new reflect.Value each time.
type sliceHandle struct {
	value  reflect.Value
	layout *sliceLayout
}

func newSliceHandle(t reflect.Type) sliceHandle {
	p := reflect.New(t)
	return sliceHandle{p.Elem(), (*sliceLayout)(p.UnsafePointer())}
}

// sliceMover moves the items of slices of one type.
type sliceMover struct{ from, to sliceHandle }

// move returns a new slice with the items of old and room for at least capacity.
// If wipe is set it zeroes the items of old.
func (m *sliceMover) move(old sliceLayout, capacity int, wipe bool) sliceLayout {
	m.to.value.Grow(capacity)
	if old.len > 0 {
		*m.from.layout, m.to.layout.len = old, old.len
		reflect.Copy(m.to.value, m.from.value)
		if wipe {
			m.from.value.Clear()
		}
	}
	moved := *m.to.layout
	*m.from.layout, *m.to.layout = sliceLayout{}, sliceLayout{}
	return moved
}

// mapAccess reaches the entries of a map with string keys. Its methods take the
// address of the map and of an element.
type mapAccess interface {
	create(m unsafe.Pointer)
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
	}
	return reflectedMap{t}
}

// plainMap spares the commonest maps the cost of reflection.
type plainMap[T any] struct{}

func (plainMap[T]) create(m unsafe.Pointer) { *(*map[string]T)(m) = map[string]T{} }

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
