package schema

import "reflect"

// These functions describe the types that package dynamic builds at run time.

// NewContainer describes a pointer, a slice or a map.
func NewContainer(goType reflect.Type, elem *Type) *Type {
	t := newType(goType)
	t.setElem(elem)
	return t
}

// NewEnum describes an enum whose values have the given type.
func NewEnum(goType reflect.Type, known func(reflect.Value) bool) *Type {
	t := newType(goType)
	t.Known = known
	return t
}

// NewModel describes a struct, and makes [Of] return that description. The type of each field
// comes from fieldType, and must have the same memory layout as the field's type in goType.
func NewModel(name string, goType reflect.Type, fieldType func(index int) *Type) *Type {
	t := newType(goType)
	t.Name, t.fieldType = name, fieldType
	describeMutex.Lock()
	defer describeMutex.Unlock()
	described[goType] = t
	return t
}
