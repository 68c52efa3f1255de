package schema

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// Variants holds the lookup tables of a union. The codec's variant.go chooses among the variants.
type Variants struct {
	Discriminator string              // the field whose value names the variant, or ""
	AnyOf         bool                // several object variants may be sent as one object
	ByValue       map[string][]*Field // the variants that each discriminator value selects
	// Fallbacks is empty unless a variant is tagged fallback. That variant comes first, followed
	// by the objects that list no discriminator values, since an unknown value may be theirs.
	Fallbacks []*Field

	HintByKind  [jsonscan.KindObject + 1]Hint
	HintByField map[string]*FieldHint // for a union of objects without a discriminator
}

// Hint names the only variant that can match a value, so that the codec need not score the others.
type Hint struct {
	Variant *Field // nil if there is no hint
	// Unless lists fields that cancel the hint if the object has any of them. Each is required
	// by another variant and not declared by Variant.
	Unless []string
}

// FieldHint belongs to a field that distinguishes a variant. Either the field's presence gives
// the Hint, or its value as JSON selects one from ByValue.
type FieldHint struct {
	Hint
	ByValue map[string]*Hint
}

func (m *Model) indexVariants() {
	m.ByValue = map[string][]*Field{}
	fallback := slices.IndexFunc(m.Fields, func(v Field) bool { return v.IsFallback })
	if fallback >= 0 {
		m.Fallbacks = []*Field{&m.Fields[fallback]}
	}
	for i := range m.Fields {
		v := &m.Fields[i]
		for _, value := range v.When {
			if !slices.Contains(m.ByValue[value], v) {
				m.ByValue[value] = append(m.ByValue[value], v)
			}
		}
		if fallback >= 0 && i != fallback && v.When == nil && v.Type.Content().IsWrittenAs(jsonscan.KindObject, v.Quoted) {
			m.Fallbacks = append(m.Fallbacks, v)
		}
	}
	for kind := jsonscan.KindBool; kind <= jsonscan.KindObject; kind++ {
		variants := m.variantsWrittenAs(kind)
		switch {
		case kind == jsonscan.KindObject && m.Discriminator != "":
		case kind == jsonscan.KindObject && len(variants) > 1:
			m.HintByField = fieldHints(variants)
		// Decoding accepts numbers with or without quotes, so a list of quoted ones must be scored.
		case len(variants) == 1 && variants[0].Type.Content().Kind != Union && (!kind.IsNested() || !variants[0].Quoted):
			m.HintByKind[kind].Variant = variants[0]
		}
	}
}

func (m *Model) variantsWrittenAs(kind jsonscan.Kind) (variants []*Field) {
	for i := range m.Fields {
		if v := &m.Fields[i]; v.Type.Content().IsWrittenAs(kind, v.Quoted) {
			variants = append(variants, v)
		}
	}
	return variants
}

// fieldHints finds the fields that distinguish a variant from the others: a required field that
// no other variant declares, or a field with a const. It returns nil if there are none.
func fieldHints(variants []*Field) map[string]*FieldHint {
	const maxVariants = 128 // the variants are compared in pairs
	isNoObject := func(v *Field) bool { return v.Type.Kind != Pointer || v.Type.Elem.Kind != Object }
	if len(variants) > maxVariants || slices.ContainsFunc(variants, isNoObject) {
		return nil
	}
	objects, declarations := make([]*Model, len(variants)), map[string]int{}
	for i, v := range variants {
		objects[i] = v.Type.Elem.Model()
		for _, f := range objects[i].Fields {
			declarations[f.Name]++
		}
	}
	hints := map[string]*FieldHint{}
	for i, object := range objects {
		others := slices.Delete(slices.Clone(objects), i, i+1)
		unless, distinct := requiredOnlyByOthers(object, others)
		for _, f := range object.Fields {
			if f.Required && declarations[f.Name] == 1 && distinct {
				hints[f.Name] = &FieldHint{Hint: Hint{variants[i], unless}}
			} else if f.Const == "" || f.Const == "null" {
				continue
			} else if unless, distinct := requiredOnlyByOthers(object, allowingConst(others, f)); distinct {
				if hints[f.Name] == nil {
					hints[f.Name] = &FieldHint{ByValue: map[string]*Hint{}}
				}
				hints[f.Name].ByValue[f.Const] = &Hint{variants[i], unless}
			}
		}
	}
	if len(hints) == 0 {
		return nil
	}
	return hints
}

// allowingConst returns the objects that do not give the field f a different const.
func allowingConst(objects []*Model, f Field) []*Model {
	return slices.DeleteFunc(slices.Clone(objects), func(object *Model) bool {
		theirs := object.Field(f.Name)
		return theirs != nil && theirs.Const != "" && !jsonscan.Equal([]byte(theirs.Const), []byte(f.Const))
	})
}

// requiredOnlyByOthers returns, for each of the others, a field that it requires and that object
// does not declare. The codec looks for these fields in object's Extra, which must hold any value.
func requiredOnlyByOthers(object *Model, others []*Model) (names []string, ok bool) {
	for _, other := range others {
		i := slices.IndexFunc(other.Fields, func(f Field) bool { return f.Required && object.Field(f.Name) == nil })
		if i < 0 || !object.ExtraHoldsAnyValue() {
			return nil, false
		}
		names = append(names, other.Fields[i].Name)
	}
	return names, true
}
