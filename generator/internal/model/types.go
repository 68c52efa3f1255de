package model

import (
	"slices"
	"strings"
)

// Kind is the outermost form of a type.
type Kind int

// The kinds of type.
const (
	Builtin  Kind = iota // Name, from the package Import if that is set
	Named                // Decl
	Pointer              // to Elem
	Slice                // of Elem
	Map                  // from string to Elem
	Nullable             // wire.Nullable of Elem
	Event                // wire.Event of Elem
	Stream               // iter.Seq2 of Elem and error
)

// Type is a Go type expression.
type Type struct {
	Kind         Kind
	Import, Name string
	Elem         *Type
	Decl         *Decl
}

// WirePackage is the import path of the runtime's value types.
const WirePackage = "github.com/sturdy/sturdy/runtime/wire"

// ODataPackage is the import path of the runtime's types for OData.
const ODataPackage = "github.com/sturdy/sturdy/runtime/odata"

// ODataOptions are the types of that package for parameters. They are strings, and unset if empty.
var ODataOptions = []string{"Filter", "Selection", "Expansion", "Ordering", "ETag"}

// The types that need no declaration. They are compared by address.
var (
	String     = &Type{Name: "string"}
	Bool       = &Type{Name: "bool"}
	Int        = &Type{Name: "int"}
	Int64      = &Type{Name: "int64"}
	Float64    = &Type{Name: "float64"}
	Bytes      = &Type{Kind: Slice, Elem: &Type{Name: "byte"}}
	Time       = &Type{Import: "time", Name: "Time"}
	Reader     = &Type{Import: "io", Name: "Reader"}
	ReadCloser = &Type{Import: "io", Name: "ReadCloser"}
	Date       = &Type{Import: WirePackage, Name: "Date"}
	Decimal    = &Type{Import: WirePackage, Name: "Decimal"}
	Value      = &Type{Import: WirePackage, Name: "Value"}
	Extra      = &Type{Import: WirePackage, Name: "Extra"}
	File       = &Type{Import: WirePackage, Name: "File"}
)

// In wraps t in a type of the given kind. For example, String.In(Slice) is []string.
func (t *Type) In(kind Kind) *Type { return &Type{Kind: kind, Elem: t} }

// CanBeAbsent reports whether the type's zero value means "absent", so that it needs no pointer.
func (t *Type) CanBeAbsent() bool {
	return t.Kind == Slice || t.Kind == Map || t.Kind == Pointer || t.Kind == Named && t.Decl.Form == Defined ||
		t == Value || t == Reader || t == ReadCloser || t.Import == ODataPackage && slices.Contains(ODataOptions, t.Name)
}

// Optional returns t if it can be absent, and a pointer to t otherwise.
func (t *Type) Optional() *Type {
	if t.CanBeAbsent() {
		return t
	}
	return t.In(Pointer)
}

// Struct returns the declaration of a type that is a struct, or nil.
func (t *Type) Struct() *Decl {
	if t.Kind == Named && t.Decl.Form < Enum {
		return t.Decl
	}
	return nil
}

// Leaf returns the type inside all pointers and containers.
func (t *Type) Leaf() *Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

// Equal reports whether t and u are the same Go type.
func (t *Type) Equal(u *Type) bool {
	if t == nil || u == nil {
		return t == u
	}
	return t.Kind == u.Kind && t.Import == u.Import && t.Name == u.Name && t.Decl == u.Decl && t.Elem.Equal(u.Elem)
}

// wrappers holds the text before and after the element of each kind that has one.
var wrappers = [...][2]string{
	Pointer: {"*"}, Slice: {"[]"}, Map: {"map[string]"},
	Nullable: {"wire.Nullable[", "]"}, Event: {"wire.Event[", "]"}, Stream: {"iter.Seq2[", ", error]"},
}

// String returns the type in Go syntax. Declarations must already have their names.
func (t *Type) String() string {
	switch {
	case t.Kind == Named:
		return t.Decl.Name
	case t.Kind != Builtin:
		return wrappers[t.Kind][0] + t.Elem.String() + wrappers[t.Kind][1]
	case t.Import == "":
		return t.Name
	}
	return strings.TrimPrefix(t.Import, strings.TrimSuffix(WirePackage, "wire")) + "." + t.Name
}

// DeclForm is what a declaration declares.
type DeclForm int

// The forms of declaration. Those before Enum are structs.
const (
	Object     DeclForm = iota
	Union               // Fields are the variants
	Tuple               // Fields are the items
	Params              // Fields are the inputs of an operation
	Headers             // Fields are the headers of a response
	Result              // Fields are the successes of an operation that has several
	Enum                // Values of the type Target
	Alias               // another name for Target
	Defined             // a slice or map, Target, that contains itself
	Properties          // names the fields of PropertiesOf in OData queries
)

// Decl is a named type.
type Decl struct {
	Symbol
	Form       DeclForm
	Doc        string
	Deprecated bool
	// Component marks a type for a named schema, one under components/schemas.
	Component bool
	// Owner is the operation whose file holds the type. If it is nil, the type goes in the file of
	// the component that its name is based on.
	Owner *Operation

	Fields []*Field
	// Target is the underlying type of an Enum, Alias or Defined. For an Object, Union or Tuple it
	// is the type of the field that keeps undeclared data: Extra, Unknown or Rest.
	Target *Type
	// TargetQuoted sends the numbers in an Extra or Rest field as JSON strings.
	TargetQuoted bool
	// Closed marks an object whose schema forbids undeclared properties.
	Closed bool
	// RequiredKeys are the names that an object requires and has no field for.
	RequiredKeys []string
	// PatchOf is set in a patch type, and is the original type whose fields it makes optional.
	PatchOf *Decl
	Values  []*Constant

	// Properties and PropertiesOf link an OData type and the type that names its fields in queries.
	Properties, PropertiesOf *Decl
	// EdmTypes has the qualified names of an OData type and of all types derived from it, if it has
	// a base type or derived types.
	EdmTypes []string

	// Discriminator is the property that names a union's variant.
	Discriminator string
	// Combinable lets several variants of a union be sent as one object.
	Combinable bool
}

// Type returns the type that the declaration names.
func (d *Decl) Type() *Type { return &Type{Kind: Named, Decl: d} }

// Field is a field of any struct.
type Field struct {
	Symbol
	Doc        string
	Deprecated bool
	Type       *Type

	// WireName is the name of a property, parameter or header, or the media type of a body.
	WireName string
	// DeclaredName is the spec's name for a property to which relax has given another WireName.
	DeclaredName string
	Required     bool
	// NilIsNull marks a required slice or map that may be null.
	NilIsNull           bool
	ReadOnly, WriteOnly bool
	// Const is the only value, as JSON.
	Const string
	// Default is what a request sends for an unset discriminator, as JSON.
	Default string
	// ServerDefault is the value that the server assumes if an optional field is absent, as JSON.
	ServerDefault string
	// Quoted sends the numbers in the field as JSON strings.
	Quoted bool
	// Edm is the OData type of a property, or of a parameter that is sent as a literal.
	Edm string
	XML XMLName
	// When lists the values of the discriminator that select a variant.
	When []string
	// Fallback marks the variant to use if the discriminator is absent or has an unknown value.
	Fallback bool
	// Input is set in Params and Headers.
	Input *Input
}

// EdmEncoding returns Edm if it affects how the field is sent, and otherwise "".
func (f *Field) EdmEncoding() string {
	name, _, _ := strings.Cut(f.Edm, ":")
	if f.Input != nil || slices.Contains([]string{"DateTime", "DateTimeOffset", "Time", "TimeOfDay", "Duration", "Double", "Single", "Binary"}, name) {
		return f.Edm
	}
	return ""
}

// EdmEnum returns Edm if it names an enum, which filters then write before each value, and otherwise "".
func (f *Field) EdmEnum() string {
	if f.Edm == "" {
		return ""
	}
	t := f.Type.Unwrapped()
	if t.Kind == Slice {
		t = t.Elem.Unwrapped()
	}
	if t.Kind == Named && t.Decl.Form == Enum {
		return f.Edm
	}
	return ""
}

// XMLName is how a property, or the root of a body, is written in XML.
type XMLName struct {
	Name, Namespace string
	Attribute       bool
	// Wrapper names the element around a list's items.
	Wrapper string
	// Item names the items of a root that is a list.
	Item string
}

// Constant is one value of an enum.
type Constant struct {
	Symbol
	// Value is the text of a string, or the digits of a number.
	Value string
	Doc   string
}
