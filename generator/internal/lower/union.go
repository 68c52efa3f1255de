package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// choiceType returns the type of a oneOf or anyOf, usually a union. It returns false if the
// branches only constrain what the schema's other keywords declare.
func (l *lowerer) choiceType(at *spec.Place, m *merged, schemas []*schema, c choice) (goType, bool) {
	common := m.properties()
	branches := make([]*merged, len(c.branches))
	adds := false
	for i, b := range c.branches {
		branches[i] = l.merge(b)
		adds = adds || l.addsStructure(branches[i], m, common) || len(common) > 0 && l.discriminator(m) != nil && l.isNamed(b)
	}
	if !adds {
		return goType{}, false
	}
	if s, ok := l.scalarChoice(at, m, branches); ok {
		return s, true
	}
	d := l.declareSchema(model.Union, at, m)
	d.Target, d.Combinable = model.Value, c.anyOf
	l.pending = append(l.pending, func() {
		var variants []variant
		requiresKeys := l.requiresUndeclaredKey(m, common, branches)
		for i, b := range c.branches {
			// The keywords next to the choice apply to each branch.
			parts := []*schema{b}
			if len(m.choices) > 1 || !l.includesOuter(branches[i], m, common) || requiresKeys && branches[i].has(hasProperties) {
				parts = append(slices.Clone(schemas), b)
			}
			label := l.label(b)
			v := l.lower(at.Child(spec.RoleVariant, label), parts...)
			variants = append(variants, variant{label: label, schema: l.refTarget(b), typedSchema: v})
		}
		if discriminator := l.discriminator(m); discriminator != nil {
			variants = l.addMappedVariants(at, variants, discriminator)
			l.setDiscriminatorValues(d, variants, m)
		}
		l.setVariants(d, variants)
	})
	return goType{typ: d.Type()}, true
}

// addsStructure reports whether a branch declares a type, property or item that the outer schema
// does not. common holds the outer schema's properties.
func (l *lowerer) addsStructure(branch, outer *merged, common map[string][]*schema) bool {
	if len(branch.choices) > 0 || len(branch.enum) > 0 || branch.has(hasMapValues) || l.refines(branch.items(), outer.items()) ||
		branch.has(func(s *schema) bool { return len(s.PrefixItems) > 0 }) {
		return true
	}
	for name, schemas := range branch.properties() {
		if common[name] == nil || l.refines(schemas, common[name]) {
			return true
		}
	}
	types := branch.jsonTypes()
	return len(types) > 0 && !slices.Equal(types, outer.jsonTypes())
}

// includesOuter reports whether a branch already declares everything that the outer schema does.
func (l *lowerer) includesOuter(branch, outer *merged, common map[string][]*schema) bool {
	types := branch.jsonTypes()
	switch {
	case branch.allowsAnyType():
		return len(outer.jsonTypes()) == 0
	case slices.Contains(types, "array") && l.refines(outer.items(), branch.items()):
		return false
	case len(types) > 0 && !slices.Contains(types, "object"):
		return true
	case outer.has(hasMapValues) && !branch.has(hasMapValues):
		return false
	}
	own := branch.properties()
	for name, schemas := range common {
		if own[name] == nil || l.refines(schemas, own[name]) {
			return false
		}
	}
	return true
}

// refines reports whether the schemas declare a type or structure that the base schemas do not.
func (l *lowerer) refines(schemas, base []*schema) bool {
	m, b := l.merge(schemas...), l.merge(base...)
	if b.allowsAnyType() {
		return !m.allowsAnyType()
	}
	return m.hasStructure() && slices.ContainsFunc(l.definingSchemas(schemas...), func(def *schema) bool {
		return !slices.ContainsFunc(b.parts, func(part *schema) bool { return l.equalSchemas(part, def) })
	})
}

// scalarChoice handles branches of one scalar type that differ only in their values or limits, and
// so need no union. For example, a oneOf of constants is an enum.
func (l *lowerer) scalarChoice(at *spec.Place, m *merged, branches []*merged) (goType, bool) {
	var types []string
	formats := map[string]bool{}
	for _, b := range branches {
		own := b.jsonTypes()
		if len(own) == 0 {
			own = m.jsonTypes()
		}
		if len(own) == 0 || len(b.choices) > 0 {
			return goType{}, false
		}
		types, formats[b.format] = append(types, own...), true
	}
	// A float64 cannot hold every integer.
	if slices.Contains(types, "integer") && slices.Contains(types, "number") {
		return goType{}, false
	}
	all := *m
	all.types = types
	if all.format == "" && len(formats) == 1 {
		all.format = branches[0].format
	}
	types = all.jsonTypes()
	if s, ok := all.numberOrString(types); ok {
		return s, true
	}
	if len(types) > 1 || types[0] == "object" || types[0] == "array" {
		return goType{}, false
	}
	s := all.scalarType(types[0])
	if s.quoted || !canBeEnum(s.typ) {
		return s, true
	}
	return l.enum(at, m, s.typ, append(branches, m)), true
}

// numberOrString handles OData's way of saying that a long number may be quoted.
func (m *merged) numberOrString(types []string) (goType, bool) {
	if len(types) != 2 || types[1] != "string" || types[0] != "integer" && types[0] != "number" {
		return goType{}, false
	}
	s := m.scalarType("string")
	return s, s.quoted
}

// unionOfTypes returns a union with a variant for each of a schema's JSON types.
func (l *lowerer) unionOfTypes(at *spec.Place, m *merged, schemas []*schema, types []string) goType {
	if s, ok := m.numberOrString(types); ok {
		return s
	}
	d := l.declareSchema(model.Union, at, m)
	d.Target = model.Value
	l.pending = append(l.pending, func() {
		var variants []variant
		for _, t := range types {
			s := l.typeOf(at.Child(spec.RoleVariant, t), m, schemas, t)
			variants = append(variants, variant{label: t, typedSchema: typedSchema{s, &merged{types: []string{t}}}})
		}
		l.setVariants(d, variants)
	})
	return goType{typ: d.Type()}
}

// variant is one alternative of a union, before it becomes a field.
type variant struct {
	typedSchema
	label    string
	schema   *schema
	when     []string // the values of the discriminator that select the variant
	fallback bool     // it is the target of the discriminator's defaultMapping
	isBase   bool     // a base comes before its subtypes, so that it wins a tie in decoding
}

func (l *lowerer) label(branch *schema) string {
	if at := l.place(l.refTarget(branch)); at != nil && at.Name != "" {
		return at.Name
	}
	return "variant"
}

// setVariants makes a field for each variant. Variants with the same Go type share one field.
func (l *lowerer) setVariants(d *model.Decl, variants []variant) {
	slices.SortStableFunc(variants, func(a, b variant) int {
		return cmp.Or(boolRank(b.isBase)-boolRank(a.isBase), strings.Compare(a.label, b.label))
	})
	labels := map[string]bool{}
	structs := map[*model.Decl]*model.Field{}
	for _, v := range variants {
		t := v.typ
		if t == model.Value {
			if !slices.Contains(v.types, "object") {
				continue // Unknown already holds a value of any type
			}
			t = t.In(model.Map)
		}
		t = t.Optional()
		same := structs[v.typ.Decl]
		if v.typ.Decl == nil {
			if i := slices.IndexFunc(d.Fields, func(f *model.Field) bool { return f.Type.Equal(t) && f.Quoted == v.quoted }); i >= 0 {
				same = d.Fields[i]
			}
		}
		if same != nil {
			same.When, same.Fallback = append(same.When, v.when...), same.Fallback || v.fallback
			continue
		}
		f := &model.Field{Type: t, Quoted: v.quoted, When: v.when, Fallback: v.fallback}
		f.Symbol = model.Symbol{Key: v.label, Words: v.label, Qualifier: "Variant"}
		for labels[f.Key] {
			f.Key += "'"
		}
		labels[f.Key] = true
		if v.schema != nil && l.isNamed(v.schema) {
			f.Base, f.Words = l.componentSymbol(v.label), ""
		}
		if v.typ.Decl != nil {
			structs[v.typ.Decl] = f
		}
		d.Fields = append(d.Fields, f)
	}
}
