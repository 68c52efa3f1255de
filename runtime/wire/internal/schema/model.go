package schema

import (
	"hash/maphash"
	"math/bits"
	"reflect"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/edm"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// Model is what the struct tags of an object, a tuple or a union declare. A map is described as
// an object without fields, whose Extra is the map itself.
type Model struct {
	Type   *Type
	Fields []Field // an object's fields, a tuple's items or a union's variants, in Go's order
	Extra  Field   // the field tagged extra, rest or unknown

	RequiredCount int      // how many of Fields are Required
	RequiredSet   []uint64 // one bit for each of Fields, set if it is Required
	RequiredKeys  []string // the keys that an object's Extra must hold
	Closed        bool     // the spec allows the object no undeclared fields
	nameTable     []int32  // a hash table of an object's fields; an entry is an index plus one

	Variants // set only for a union
}

// Field is one field of a model.
type Field struct {
	Type   *Type
	Key    string // Name as JSON, with its colon
	Plain  Plain  // that of Type, but a field with a Const never takes the fast path
	Offset uintptr

	Required      bool // a response must have it
	EmptyIsAbsent bool // an optional time, date, number or boolean, for which "" means absent
	Optional      bool
	NilIsNull     bool // a nil slice or map is written as null instead of empty
	ReadOnly      bool
	Quoted        bool // its numbers are written as strings
	IsFallback    bool // the variant for a discriminator that is absent or unknown

	Name    string // the name on the wire; empty for a variant or an item
	GoName  string
	Index   int      // for reflect.Value.Field
	Const   string   // its only allowed value as JSON, or ""
	Default string   // the JSON that a request sends when the field is unset, or ""
	When    []string // the discriminator values that select this variant

	Edm *edm.Type // its type in OData, if that affects how it is written

	XMLName, XMLNamespace string
	XMLWrapper            string // the element that holds the items of this list, or ""
	XMLAttribute          bool
}

// extraOptions maps the tag option that makes a struct a model to the kind of that model.
var extraOptions = map[string]Kind{"extra": Object, "rest": Tuple, "unknown": Union}

func modelKind(t reflect.Type) (Kind, bool) {
	if t.Kind() != reflect.Struct {
		return 0, false
	}
	for field := range t.Fields() {
		for option := range parseOptions(field.Tag.Get("wire")) {
			if kind, ok := extraOptions[option]; ok && field.IsExported() {
				return kind, true
			}
		}
	}
	return 0, false
}

// Model returns the fields of an object, a tuple, a union or a map.
func (t *Type) Model() *Model {
	t.modelOnce.Do(t.buildModel)
	return t.model
}

func (t *Type) buildModel() {
	m := &Model{Type: t, Extra: Field{Type: t}}
	if t.Kind != Map {
		m.readFields()
	}
	m.RequiredSet = make([]uint64, (len(m.Fields)+63)/64)
	m.nameTable = make([]int32, 4<<bits.Len(uint(len(m.Fields))))
	for i := range m.Fields {
		if m.Fields[i].Required {
			m.RequiredCount++
			m.RequiredSet[i/64] |= 1 << (i % 64)
		}
		if t.Kind == Object {
			slot := hashName(m, m.Fields[i].Name)
			for m.nameTable[slot&(len(m.nameTable)-1)] != 0 {
				slot++
			}
			m.nameTable[slot&(len(m.nameTable)-1)] = int32(i + 1)
		}
	}
	if t.Kind == Union {
		m.indexVariants()
	}
	t.model = m
}

func (m *Model) readFields() {
	for field := range m.Type.Go.Fields() {
		options, jsonTag := parseOptions(field.Tag.Get("wire")), field.Tag.Get("json")
		switch {
		case !field.IsExported():
		case options.Has("extra"), options.Has("rest"), options.Has("unknown"):
			m.Extra = m.newField(field, options)
			m.Closed, m.RequiredKeys = options.Has("closed"), options.List("required")
			m.Discriminator, m.AnyOf = options.Get("by"), options.Has("any")
		case options.Has("name"), options.Has("variant"), options.Has("item"), jsonTag != "" && jsonTag != "-":
			m.Fields = append(m.Fields, m.newField(field, options))
		}
	}
}

func (m *Model) newField(field reflect.StructField, options TagOptions) Field {
	f := Field{
		Type: Of(field.Type), Offset: field.Offset, GoName: field.Name, Index: field.Index[0],
		Optional:     options.Has("optional"),
		NilIsNull:    options.Has("nullable"),
		ReadOnly:     options.Has("readonly"),
		Quoted:       options.Has("string"),
		IsFallback:   options.Has("fallback"),
		Name:         options.Get("name"),
		Const:        options.Get("const"),
		Default:      options.Get("default"),
		When:         options.List("when"),
		XMLName:      options.Get("xml"),
		XMLNamespace: options.Get("xmlns"),
		XMLWrapper:   options.Get("wrap"),
		XMLAttribute: options.Has("attr"),
	}
	if m.Type.fieldType != nil {
		f.Type = m.Type.fieldType(f.Index)
	}
	if tag := field.Tag.Get("json"); !options.Has("name") && tag != "-" {
		name, rest, _ := strings.Cut(tag, ",")
		f.Name, f.Optional = name, f.Optional || strings.Contains(rest, "omitzero")
	}
	if !options.Has("xml") {
		f.XMLName = f.Name
	}
	// An optional constant that is not a string is a flag, such as "deleted": true. The caller
	// must be able to leave a flag out, so it is not filled in.
	if f.Default == "" && (!f.Optional || strings.HasPrefix(f.Const, `"`)) {
		f.Default = f.Const
	}
	f.Key = string(jsonscan.AppendKey(nil, f.Name))
	if f.Plain = f.Type.Plain; f.Const != "" {
		f.Plain.Kind = Custom
	}
	f.Required = !f.Optional && !options.Has("writeonly")
	f.EmptyIsAbsent = f.Optional && f.Type.Content().Kind >= Bool && f.Type.Content().Kind <= Date
	if options.Has("edm") {
		f.Edm = new(edm.ParseType(options.Get("edm")))
		f.EmptyIsAbsent = f.EmptyIsAbsent || f.Optional && f.Type.Content().Kind == Custom
	}
	return f
}

// FieldIndex finds an object's field by name. It is faster than a lookup in a Go map.
func FieldIndex[S string | []byte](m *Model, name S) (index int, declared bool) {
	for slot := hashName(m, name); ; slot++ {
		index = int(m.nameTable[slot&(len(m.nameTable)-1)]) - 1
		if index < 0 || m.Fields[index].Name == string(name) {
			return index, index >= 0
		}
	}
}

var nameSeed = maphash.MakeSeed()

// hashName hashes only the length and three bytes if the object has so few fields that collisions
// are cheap. In a wide object, names often differ only by a number, which may be anywhere.
func hashName[S string | []byte](m *Model, name S) int {
	const fewFields = 16
	n := len(name)
	if n == 0 || len(m.Fields) > fewFields {
		return int(maphash.Bytes(nameSeed, []byte(name)))
	}
	return int((uint32(n)<<24 | uint32(name[0])<<16 | uint32(name[n/2])<<8 | uint32(name[n-1])) * 0x9E3779B1 >> 16)
}

// Field returns the object's field of that name, or nil.
func (m *Model) Field(name string) *Field {
	if i, declared := FieldIndex(m, name); declared {
		return &m.Fields[i]
	}
	return nil
}

// FieldType returns the type of an object's field, or of the values in Extra if it is undeclared.
func (m *Model) FieldType(name string) *Type {
	if f := m.Field(name); f != nil {
		return f.Type
	}
	return m.Extra.Type.Elem
}

// ExtraHoldsAnyValue reports whether an object keeps its undeclared fields as wire.Values.
func (m *Model) ExtraHoldsAnyValue() bool { return m.Extra.Type.Elem.Kind == Value }
