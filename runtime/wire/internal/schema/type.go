// Package schema describes a Go type as the encoders and decoders need to see it: its kind, and
// the fields that its struct tags declare. Package wire documents the tags. Each Go type is
// analyzed once, and its Type never changes. The package imports only jsonscan and edm.
package schema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// Kind says how a Go type is read and written.
type Kind uint8

// The kinds of type. The scalars come first, up to Bytes.
const (
	String Kind = iota
	Bool
	Int
	Uint
	Float
	Decimal // wire.Decimal or json.Number
	Time
	Date // wire.Date
	Bytes
	Value // wire.Value
	Pointer
	Nullable // wire.Nullable
	Slice
	Map
	Object
	Tuple
	Union
	Custom // any other type, which is left to its own methods or to encoding/json
)

// Type describes a Go type. The codec casts an unsafe.Pointer to whatever the Kind says.
type Type struct {
	Kind  Kind
	Plain Plain
	Name  string
	// Known is set for an enum. It reports whether the spec lists a value, which must be addressable.
	Known func(reflect.Value) bool

	IsNilable bool // it is a pointer, a slice or a map
	ID        int  // a small number that is unique to the type
	Go        reflect.Type
	Size      uintptr
	Elem      *Type // the element of a pointer, a Nullable, a slice or a map

	// These are built on first use. One type of a large API can refer to thousands of others,
	// and a call needs few of them.
	modelOnce, acceptsOnce sync.Once
	model                  *Model
	accepts                *Accepts

	fieldType func(index int) *Type // see NewModel
}

// Plain repeats what the decoder's fast path needs to know about a type, so that it follows no
// pointer. For a pointer or a Nullable, Kind and Size are those of the element.
type Plain struct {
	Kind     Kind
	Size     uint8 // valid for a number
	Indirect bool  // the type is a pointer or a Nullable
}

// enum is implemented by generated enum types.
type enum interface{ Known() bool }

var (
	complete sync.Map // reflect.Type to *Type

	describeMutex sync.Mutex
	described     = map[reflect.Type]*Type{} // includes unfinished types, so that recursion ends
)

// Of returns the Type that describes a Go type.
func Of(goType reflect.Type) *Type {
	if t, ok := complete.Load(goType); ok {
		return t.(*Type)
	}
	describeMutex.Lock()
	defer describeMutex.Unlock()
	t := describe(goType)
	complete.Store(goType, t)
	return t
}

var lastID atomic.Int64

func newType(goType reflect.Type) *Type {
	t := &Type{Kind: kindOf(goType), Name: goType.Name(), ID: int(lastID.Add(1)), Go: goType, Size: goType.Size()}
	t.IsNilable = t.Kind == Pointer || t.IsCollection()
	t.Plain = Plain{Kind: t.Kind, Size: uint8(t.Size)}
	return t
}

func (t *Type) setElem(elem *Type) {
	if t.Elem = elem; t.Kind == Pointer || t.Kind == Nullable {
		t.Plain = Plain{elem.Kind, uint8(elem.Size), true}
	}
}

func describe(goType reflect.Type) *Type {
	if t, ok := described[goType]; ok {
		return t
	}
	t := newType(goType)
	described[goType] = t
	switch t.Kind {
	case String, Bool, Int, Uint, Float:
		if goType.Implements(reflect.TypeFor[enum]()) {
			t.Known = func(v reflect.Value) bool { return v.Addr().Interface().(enum).Known() }
		}
	case Nullable:
		t.setElem(describe(goType.Field(NullableValueField).Type.Elem()))
	case Pointer, Slice, Map:
		t.setElem(describe(goType.Elem()))
	}
	return t
}

// NullableValueField and NullableNullField are the indexes of the fields of wire.Nullable.
const (
	NullableValueField = 1
	NullableNullField  = 2
)

var wirePackage = strings.TrimSuffix(reflect.TypeFor[Kind]().PkgPath(), "/internal/schema")

// wireTypeName returns the name of a type of package wire, without type arguments, and "" for
// any other type. Package wire imports this one, so its types can only be recognized by name.
func wireTypeName(t reflect.Type) string {
	if t.PkgPath() != wirePackage {
		return ""
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	return name
}

var wireKinds = map[string]Kind{"Date": Date, "Decimal": Decimal, "Nullable": Nullable, "Value": Value}

func kindOf(t reflect.Type) Kind {
	if kind, ok := wireKinds[wireTypeName(t)]; ok {
		return kind
	}
	if kind, ok := modelKind(t); ok {
		return kind
	}
	switch {
	case t == reflect.TypeFor[time.Time]():
		return Time
	case t == reflect.TypeFor[json.Number]():
		return Decimal
	case hasMarshalMethods(t):
		return Custom
	}
	switch t.Kind() {
	case reflect.String:
		return String
	case reflect.Bool:
		return Bool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return Int
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return Uint
	case reflect.Float32, reflect.Float64:
		return Float
	case reflect.Pointer:
		return Pointer
	case reflect.Slice:
		if t.Elem() == reflect.TypeFor[byte]() {
			return Bytes
		}
		return Slice
	case reflect.Map:
		if t.Key() == reflect.TypeFor[string]() {
			return Map
		}
	}
	return Custom
}

func hasMarshalMethods(t reflect.Type) bool {
	if t.PkgPath() == "" { // among unnamed types only a struct has methods, and it is Custom anyway
		return false
	}
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		p.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// Content returns t without the pointers and Nullables around it.
func (t *Type) Content() *Type {
	for t.Kind == Pointer || t.Kind == Nullable {
		t = t.Elem
	}
	return t
}

// IsScalar reports whether t is always written as a string, a number or a boolean.
func (t *Type) IsScalar() bool { return t.Kind <= Bytes }

// IsNumber reports whether t is an integer, a float or a decimal.
func (t *Type) IsNumber() bool { return t.Kind >= Int && t.Kind <= Decimal }

// IsCollection reports whether t is a slice or a map, for which nil may mean null or empty.
func (t *Type) IsCollection() bool { return t.Kind == Slice || t.Kind == Map || t.Kind == Bytes }

// IsNested reports whether t is always written as an array or an object.
func (t *Type) IsNested() bool { return t.Kind >= Slice && t.Kind <= Tuple }

// IsModel reports whether t is an object, a tuple or a union.
func (t *Type) IsModel() bool { return t.Kind >= Object && t.Kind <= Union }

// IsFile reports whether t is wire.File.
func (t *Type) IsFile() bool { return wireTypeName(t.Go) == "File" }

// IsWrittenAs reports whether a value of t can be that kind of JSON. Quoted is the tag option
// "string", which puts numbers in quotes.
func (t *Type) IsWrittenAs(kind jsonscan.Kind, quoted bool) bool {
	switch t.Kind {
	case Bool:
		return kind == jsonscan.KindBool
	case Int, Uint, Float, Decimal:
		return kind == jsonscan.KindNumber && !quoted || kind == jsonscan.KindString && quoted
	case String, Time, Date, Bytes:
		return kind == jsonscan.KindString
	case Slice, Tuple:
		return kind == jsonscan.KindArray
	case Map, Object:
		return kind == jsonscan.KindObject
	}
	return true
}
