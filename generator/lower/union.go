package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/model"
	"github.com/sturdy/sturdy/generator/spec"
)

// choose returns the type of a value that is one of a choice's branches. It
// returns false if the choice only constrains what the other keywords declare.
func (l *lowerer) choose(at *spec.Place, m *merged, schemas []*schema, c choice) (shape, bool) {
	common := m.properties()
	branches := make([]*merged, len(c.branches))
	adds, nullable := false, false
	for i, b := range c.branches {
		branches[i] = l.merge(b)
		adds = adds || branches[i].addsTo(m, common) || len(common) > 0 && l.discriminator(m) != nil && l.isNamed(b)
		nullable = nullable || branches[i].nullable
	}
	if !adds {
		return shape{}, false
	}
	if s, ok := l.sameScalar(at, m, branches); ok {
		s.nullable = nullable
		return s, true
	}
	d := l.declareSchema(model.Union, at, m)
	d.Target, d.Combinable = model.Value, c.anyOf
	l.pending = append(l.pending, func() {
		var variants []variant
		for i, b := range c.branches {
			// What is declared beside the choice holds for each branch.
			parts := []*schema{b}
			if len(m.choices) > 1 || !branches[i].covers(m, common) {
				parts = append(slices.Clone(schemas), b)
			}
			label := l.label(b)
			v := l.lower(at.Child(spec.RoleVariant, label), parts...)
			variants = append(variants, variant{label: label, schema: l.referent(b), shape: shape{typ: v.typ, quoted: v.quoted}, merged: v.merged})
		}
		if discriminator := l.discriminator(m); discriminator != nil {
			variants = l.withMapped(at, variants, discriminator)
			l.discriminate(d, variants, m)
		}
		l.setVariants(d, variants)
	})
	return shape{typ: d.Type(), nullable: nullable}, true
}

// addsTo reports whether a branch declares a form that the schema around it,
// with the given properties, does not.
func (m *merged) addsTo(outer *merged, common map[string][]*schema) bool {
	if len(m.choices) > 0 || len(m.enum) > 0 || m.has(hasItems) && !outer.has(hasItems) || m.has(hasValues) {
		return true
	}
	for name := range m.properties() {
		if common[name] == nil {
			return true
		}
	}
	types := m.jsonTypes()
	return len(types) > 0 && !slices.Equal(types, outer.jsonTypes())
}

// covers reports whether a branch already declares all that the schema around it does.
func (m *merged) covers(outer *merged, common map[string][]*schema) bool {
	types := m.jsonTypes()
	if len(types) == 0 && len(m.choices) == 0 {
		return len(outer.jsonTypes()) == 0
	}
	if slices.Contains(types, "array") && outer.has(hasItems) && !m.has(hasItems) {
		return false
	}
	if len(types) > 0 && !slices.Contains(types, "object") {
		return true
	}
	own := m.properties()
	for name := range common {
		if own[name] == nil {
			return false
		}
	}
	return true
}

// sameScalar handles branches that differ only in their values or limits, and so
// need no union: a list of constants is an enum.
func (l *lowerer) sameScalar(at *spec.Place, m *merged, branches []*merged) (shape, bool) {
	var types []string
	formats := map[string]bool{}
	for _, b := range branches {
		own := b.jsonTypes()
		if len(own) == 0 {
			own = m.jsonTypes()
		}
		if len(own) == 0 || len(b.choices) > 0 {
			return shape{}, false
		}
		types, formats[b.format] = append(types, own...), true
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
		return shape{}, false
	}
	s := all.plain(types[0])
	if s.quoted || !enumerable(s.typ) {
		return s, true
	}
	return l.enum(at, m, s.typ, append(branches, m)), true
}

// numberOrString handles OData's way of saying that a long number may be quoted.
func (m *merged) numberOrString(types []string) (shape, bool) {
	if len(types) != 2 || types[1] != "string" || types[0] != "integer" && types[0] != "number" {
		return shape{}, false
	}
	s := m.plain("string")
	return s, s.quoted
}

// severalTypes returns a union with a variant for each of a schema's JSON types.
func (l *lowerer) severalTypes(at *spec.Place, m *merged, schemas []*schema, types []string) shape {
	if s, ok := m.numberOrString(types); ok {
		return s
	}
	d := l.declareSchema(model.Union, at, m)
	d.Target = model.Value
	l.pending = append(l.pending, func() {
		var variants []variant
		for _, t := range types {
			s := l.shapeOf(at.Child(spec.RoleVariant, t), m, schemas, t)
			variants = append(variants, variant{label: t, shape: s, merged: &merged{types: []string{t}}})
		}
		l.setVariants(d, variants)
	})
	return shape{typ: d.Type()}
}

type variant struct {
	label  string
	schema *schema
	shape
	merged *merged
	when   []string
	// first puts a family's base before its subtypes, where it wins a tie.
	first bool
}

func (l *lowerer) label(branch *schema) string {
	if at := l.place(l.referent(branch)); at != nil && at.Name != "" {
		return at.Name
	}
	return "variant"
}

func (l *lowerer) setVariants(d *model.Decl, variants []variant) {
	slices.SortStableFunc(variants, func(a, b variant) int {
		if a.first != b.first {
			return map[bool]int{true: -1, false: 1}[a.first]
		}
		return strings.Compare(a.label, b.label)
	})
	labels := map[string]bool{}
	structs := map[*model.Decl]*model.Field{}
	for _, v := range variants {
		t := v.typ
		if t == model.Value {
			if !slices.Contains(v.merged.types, "object") {
				continue // anything at all is what Unknown holds
			}
			t = t.In(model.Map)
		}
		t = t.Optional()
		same := structs[v.typ.Decl]
		if i := slices.IndexFunc(d.Fields, func(f *model.Field) bool { return v.typ.Decl == nil && f.Type.Equal(t) && f.Quoted == v.quoted }); i >= 0 {
			same = d.Fields[i]
		}
		if same != nil {
			same.When = append(same.When, v.when...)
			continue
		}
		f := &model.Field{Type: t, Quoted: v.quoted, When: v.when}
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
