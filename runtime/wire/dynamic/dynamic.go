// Package dynamic builds, at run time, Go types that decode exactly as generated models do. It lets
// "sturdy probe" check a response with the client's own decoder, without compiling a client.
// Nothing else should use it, and its API may change in any release.
package dynamic

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// A Type describes a Go type. One of Go, Elem and Fields is set. A type may contain itself only
// through a struct.
type Type struct {
	// Go is an existing type, such as string.
	Go reflect.Type
	// Known, beside Go, makes the type an enum with these values.
	Known []string
	// Elem is the element of a Kind that is reflect.Pointer, Slice or Map.
	Kind reflect.Kind
	Elem *Type
	// Fields are those of a struct with the given Name. They are asked for on first use.
	Name   string
	Fields func() []Field

	described *schema.Type
}

// A Field is a field of a struct, with the tags that package wire documents.
type Field struct {
	Name string
	Type *Type
	Tag  reflect.StructTag
}

// New returns a pointer to a new value of the type, to decode into. Only this package can read the value.
func (t *Type) New() any { return reflect.New(t.describe().Go).Interface() }

func container(kind reflect.Kind, elem reflect.Type) reflect.Type {
	switch kind {
	case reflect.Slice:
		return reflect.SliceOf(elem)
	case reflect.Map:
		return reflect.MapOf(reflect.TypeFor[string](), elem)
	}
	return reflect.PointerTo(elem)
}

// layout returns a Go type with the memory layout of t that refers to no other struct. reflect
// cannot build a type that refers to itself, so the fields of a struct only have the right layout,
// and the decoder takes their real types from package schema.
func (t *Type) layout() reflect.Type {
	if t.Go != nil {
		return t.Go
	}
	return container(t.Kind, reflect.TypeFor[struct{}]())
}

var structs atomic.Int64

func (t *Type) describe() *schema.Type {
	switch {
	case t.described != nil:
	case t.Known != nil:
		t.described = schema.NewEnum(t.Go, func(v reflect.Value) bool { return slices.Contains(t.Known, fmt.Sprint(v)) })
	case t.Go != nil:
		t.described = schema.Of(t.Go)
	case t.Elem != nil:
		t.described = schema.NewContainer(container(t.Kind, t.Elem.describe().Go), t.Elem.describe())
	default:
		fields := t.Fields()
		// The first field keeps reflect from sharing the type with another struct of the same shape.
		layout := []reflect.StructField{{Name: "Sturdy_" + strconv.FormatInt(structs.Add(1), 10), Type: reflect.TypeFor[struct{}]()}}
		for _, f := range fields {
			layout = append(layout, reflect.StructField{Name: f.Name, Type: f.Type.layout(), Tag: f.Tag})
		}
		t.described = schema.NewModel(t.Name, reflect.StructOf(layout), func(index int) *schema.Type { return fields[index-1].describe() })
	}
	return t.described
}

// describe holds a struct through a pointer that, like the struct itself, refuses null.
func (f Field) describe() *schema.Type {
	if f.Type.Fields == nil {
		return f.Type.describe()
	}
	pointer := (&Type{Kind: reflect.Pointer, Elem: f.Type}).describe()
	pointer.IsNilable = false
	return pointer
}

// These causes of a [wire.Mismatch] call for different corrections.
var (
	ErrMissing   = codec.ErrFieldMissing
	ErrUnrelated = codec.ErrUnrelated
	ErrRespelled = codec.ErrRespelled
	ErrUnicode   = jsonscan.ErrUnicode
	ErrNoZone    = timetext.ErrNoZone
)

// ValueOf returns the whole JSON value of the field that a mismatch is in, if the decoder's
// options had Inspect set. It returns "" for a missing field, and for a body that is not JSON.
func ValueOf(m wire.Mismatch) string { return codec.ValueOf(m) }

// Undeclared reports what a decoded value holds beyond its spec: the key of each undeclared field
// of an object, and "" for a union that matched no variant.
func Undeclared(v any, report func(typeName, key string)) { codec.Undeclared(v, report) }
