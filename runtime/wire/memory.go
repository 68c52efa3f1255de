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
