package codec

import (
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// nullableLayout is the memory layout of every wire.Nullable[T]. The value comes first, so a
// Nullable can also be read as a plain pointer.
type nullableLayout struct {
	value unsafe.Pointer
	null  bool
}

// Indirect returns v without the pointers, interfaces and Nullables around it. It returns the
// invalid reflect.Value for anything nil, and for a Nullable that is null or absent.
func Indirect(v reflect.Value) reflect.Value {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer, kind == reflect.Interface:
		return Indirect(v.Elem())
	case (kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
		return reflect.Value{}
	case kind == reflect.Struct && schema.Of(v.Type()).Kind == schema.Nullable:
		return Indirect(Elem(v))
	}
	return v
}

// Elem returns what a pointer or a Nullable refers to, or the invalid reflect.Value.
func Elem(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Struct {
		v = v.Field(schema.NullableValueField)
	}
	return reflect.NewAt(v.Type().Elem(), v.UnsafePointer()).Elem() // as the field is unexported
}

// SetNewElem makes a settable pointer or Nullable refer to a new zero value, and returns that value.
func SetNewElem(v reflect.Value) reflect.Value {
	v.SetZero()
	*(*unsafe.Pointer)(v.Addr().UnsafePointer()) = allocate(schema.Of(v.Type()).Elem)
	return Elem(v)
}

// sliceLayout is the memory layout of every slice.
type sliceLayout struct {
	data     unsafe.Pointer
	len, cap int
}

// emptySlice has no items but is not nil.
var emptySlice = sliceLayout{data: unsafe.Pointer(new(uint64))}

func (s *sliceLayout) item(i int, size uintptr) unsafe.Pointer {
	return unsafe.Add(s.data, uintptr(i)*size)
}

func valueAt(t *schema.Type, src unsafe.Pointer) reflect.Value {
	return reflect.NewAt(t.Go, src).Elem()
}

func allocate(t *schema.Type) unsafe.Pointer { return reflect.New(t.Go).UnsafePointer() }

// extraOf returns the Extra of the object at src, which must be a map of wire.Values.
func extraOf(m *schema.Model, src unsafe.Pointer) map[string]*RawValue {
	return *(*map[string]*RawValue)(unsafe.Add(src, m.Extra.Offset))
}

// isUnset reports whether the value at src is the zero value. An empty slice or map is set.
func isUnset(t *schema.Type, src unsafe.Pointer) bool {
	if t.IsNilable {
		return *(*uintptr)(src) == 0
	}
	return isZero(t, src) // a separate function, so that isUnset is inlined
}

func isZero(t *schema.Type, src unsafe.Pointer) bool {
	switch t.Kind {
	case schema.Nullable:
		return *(*nullableLayout)(src) == nullableLayout{}
	case schema.Value:
		return *(**RawValue)(src) == nil
	}
	return valueAt(t, src).IsZero()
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

// sliceHandle is one slice, seen both through reflect and as a sliceLayout. The garbage collector
// needs reflect to allocate and copy the items; reusing a handle avoids a new reflect.Value each time.
type sliceHandle struct {
	value  reflect.Value
	layout *sliceLayout
}

func newSliceHandle(t reflect.Type) sliceHandle {
	p := reflect.New(t)
	return sliceHandle{p.Elem(), (*sliceLayout)(p.UnsafePointer())}
}

// sliceMover moves items between slices of one type.
type sliceMover struct{ from, to sliceHandle }

func newSliceMover(t reflect.Type) sliceMover {
	return sliceMover{newSliceHandle(t), newSliceHandle(t)}
}

// move returns a new slice that has the items of old and at least the given capacity.
func (m *sliceMover) move(old sliceLayout, capacity int, zeroOld bool) sliceLayout {
	m.to.value.Grow(capacity)
	return m.moveInto(*m.to.layout, old, zeroOld)
}

// moveInto is like move, for an empty slice that has enough capacity.
func (m *sliceMover) moveInto(empty, old sliceLayout, zeroOld bool) sliceLayout {
	if empty.len = old.len; old.len > 0 {
		*m.from.layout, *m.to.layout = old, empty
		reflect.Copy(m.to.value, m.from.value)
		if zeroOld {
			m.from.value.Clear()
		}
	}
	*m.from.layout, *m.to.layout = sliceLayout{}, sliceLayout{}
	return empty
}
