// Package layout reaches Go values through unsafe.Pointer, which is faster than reflect. Every cast
// relies on the value's schema.Type.
package layout

import (
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// Nullable is the memory layout of every wire.Nullable[T]. The value comes first, so a
// Nullable can also be read as a plain pointer.
type Nullable struct {
	value unsafe.Pointer
	Null  bool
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
	*(*unsafe.Pointer)(v.Addr().UnsafePointer()) = New(schema.Of(v.Type()).Elem)
	return Elem(v)
}

// Slice is the memory layout of every slice.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// EmptySlice has no items but is not nil.
var EmptySlice = Slice{Data: unsafe.Pointer(new(uint64))}

// Item returns the address of an item, given the size of one.
func (s *Slice) Item(i int, size uintptr) unsafe.Pointer {
	return unsafe.Add(s.Data, uintptr(i)*size)
}

// ValueAt returns the settable value of type t at src.
func ValueAt(t *schema.Type, src unsafe.Pointer) reflect.Value {
	return reflect.NewAt(t.Go, src).Elem()
}

// New allocates a zero value.
func New(t *schema.Type) unsafe.Pointer { return reflect.New(t.Go).UnsafePointer() }

// IsUnset reports whether the value at src is the zero value. An empty slice or map is set.
func IsUnset(t *schema.Type, src unsafe.Pointer) bool {
	if t.IsNilable {
		return *(*uintptr)(src) == 0
	}
	return isZero(t, src) // a separate function, so that IsUnset is inlined
}

func isZero(t *schema.Type, src unsafe.Pointer) bool {
	switch t.Kind {
	case schema.Nullable:
		return *(*Nullable)(src) == Nullable{}
	case schema.Value:
		return *(*unsafe.Pointer)(src) == nil
	}
	return ValueAt(t, src).IsZero()
}

// LoadInt reads a signed integer of size bytes.
func LoadInt(src unsafe.Pointer, size uintptr) int64 {
	shift := 64 - 8*size
	return int64(LoadUint(src, size)<<shift) >> shift
}

// LoadUint reads an unsigned integer of size bytes.
func LoadUint(src unsafe.Pointer, size uintptr) uint64 {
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

// StoreUint writes an integer of size bytes.
func StoreUint(dst unsafe.Pointer, size uintptr, n uint64) {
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

// SliceHandle is one slice, seen both through reflect and as a Slice. The garbage collector
// needs reflect to allocate and copy the items; reusing a handle avoids a new reflect.Value each time.
type SliceHandle struct {
	Value  reflect.Value
	Layout *Slice
}

// NewSliceHandle returns a nil slice of the slice type t.
func NewSliceHandle(t reflect.Type) SliceHandle {
	p := reflect.New(t)
	return SliceHandle{p.Elem(), (*Slice)(p.UnsafePointer())}
}

// SliceMover moves items between slices of one type.
type SliceMover struct{ from, to SliceHandle }

// NewSliceMover returns a mover for the slice type t.
func NewSliceMover(t reflect.Type) SliceMover {
	return SliceMover{NewSliceHandle(t), NewSliceHandle(t)}
}

// Move returns a new slice that has the items of old and at least the given capacity.
func (m *SliceMover) Move(old Slice, capacity int, zeroOld bool) Slice {
	m.to.Value.Grow(capacity)
	return m.MoveInto(*m.to.Layout, old, zeroOld)
}

// MoveInto is like Move, for an empty slice that has enough capacity.
func (m *SliceMover) MoveInto(empty, old Slice, zeroOld bool) Slice {
	if empty.Len = old.Len; old.Len > 0 {
		*m.from.Layout, *m.to.Layout = old, empty
		reflect.Copy(m.to.Value, m.from.Value)
		if zeroOld {
			m.from.Value.Clear()
		}
	}
	*m.from.Layout, *m.to.Layout = Slice{}, Slice{}
	return empty
}
