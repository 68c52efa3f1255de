package model

import "strings"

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

// In returns the type of the given kind that holds t.
func (t *Type) In(kind Kind) *Type { return &Type{Kind: kind, Elem: t} }

// Bare reports whether the type can be absent without a pointer.
func (t *Type) Bare() bool {
	return t.Kind == Slice || t.Kind == Map || t.Kind == Pointer || t.Kind == Named && t.Decl.Form == Defined ||
		t == Value || t == Reader || t == ReadCloser
}

// Optional returns t, or a pointer to it if it cannot be absent by itself.
func (t *Type) Optional() *Type {
	if t.Bare() {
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

// Equal reports whether both are the same Go type.
func (t *Type) Equal(u *Type) bool {
	if t == nil || u == nil {
		return t == u
	}
	return t.Kind == u.Kind && t.Import == u.Import && t.Name == u.Name && t.Decl == u.Decl && t.Elem.Equal(u.Elem)
}

// String spells the type as Go does, once its names are given.
func (t *Type) String() string {
	switch t.Kind {
	case Named:
		return t.Decl.Name
	case Pointer:
		return "*" + t.Elem.String()
	case Slice:
		return "[]" + t.Elem.String()
	case Map:
		return "map[string]" + t.Elem.String()
	case Nullable:
		return "wire.Nullable[" + t.Elem.String() + "]"
	case Event:
		return "wire.Event[" + t.Elem.String() + "]"
	case Stream:
		return "iter.Seq2[" + t.Elem.String() + ", error]"
	}
	if t.Import == "" {
		return t.Name
	}
	return strings.TrimPrefix(t.Import, strings.TrimSuffix(WirePackage, "wire")) + "." + t.Name
}

// DeclForm is what a declaration declares.
type DeclForm int

// The forms of declaration. Those before Enum are structs.
const (
	Object  DeclForm = iota
	Union            // Fields are the variants
	Tuple            // Fields are the items
	Params           // Fields are the inputs of an operation
	Headers          // Fields are the headers of a response
	Result           // Fields are the successes of an operation that has several
	Enum             // Values of the type Target
	Alias            // another name for Target
	Defined          // a slice or map, Target, that contains itself
)

// Decl is a named type.
type Decl struct {
	Symbol
	Form       DeclForm
	Doc        string
	Deprecated bool
	// Component marks a type that the description names.
	Component bool
	// Owner is the operation whose file holds the type. Without one, the type stands
	// in the file of the component that its name is based on.
	Owner *Operation

	Fields []*Field
	// Target is, besides the above, the type of the field that keeps what an object,
	// union or tuple does not declare.
	Target *Type
	// TargetQuoted is Quoted for an object's Target.
	TargetQuoted bool
	// Closed marks an object that the description allows no further members.
	Closed bool
	// RequiredKeys are the names that an object requires and has no field for.
	RequiredKeys []string
	// PatchOf is set in a patch type, to the type whose fields it makes optional.
	PatchOf *Decl
	Values  []*Constant

	// Discriminator is the member that names a union's variant.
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

	// Wire is the name of a member, parameter or header, or a body's media type.
	Wire     string
	Required bool
	// NilIsNull marks a required slice or map that may be null.
	NilIsNull           bool
	ReadOnly, WriteOnly bool
	// Const is the only value, as JSON.
	Const string
	// Default is what a request sends for an unset discriminator, as JSON.
	Default string
	// Quoted sends the numbers in the field as JSON strings.
	Quoted bool
	XML    XMLName
	// When are the values of the discriminator that select a variant.
	When []string
	// Fallback marks the variant of a value whose discriminator is absent or selects none.
	Fallback bool
	// Input is set in Params and Headers.
	Input *Input
}

// XMLName is how a member, or the root of a body, is written in XML.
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
