package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// choose returns the type of a value that is one of a choice's branches. It
// returns false if the choice only constrains what the other keywords declare.
func (l *lowerer) choose(at *spec.Place, m *merged, schemas []*schema, c choice) (shape, bool) {
	common := m.properties()
	branches := make([]*merged, len(c.branches))
	adds := false
	for i, b := range c.branches {
		branches[i] = l.merge(b)
		adds = adds || l.adds(branches[i], m, common) || len(common) > 0 && l.discriminator(m) != nil && l.isNamed(b)
	}
	if !adds {
		return shape{}, false
	}
	if s, ok := l.sameScalar(at, m, branches); ok {
		return s, true
	}
	d := l.declareSchema(model.Union, at, m)
	d.Target, d.Combinable = model.Value, c.anyOf
	l.pending = append(l.pending, func() {
		var variants []variant
		requiresKeys := l.requiresKeysOfAll(m, common, branches)
		for i, b := range c.branches {
			// What is declared beside the choice holds for each branch.
			parts := []*schema{b}
			if len(m.choices) > 1 || !l.covers(branches[i], m, common) || requiresKeys && branches[i].has(hasProperties) {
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
	return shape{typ: d.Type()}, true
}

// adds reports whether a branch declares a form that the schema around it, with the
// given properties, does not.
func (l *lowerer) adds(branch, outer *merged, common map[string][]*schema) bool {
	if len(branch.choices) > 0 || len(branch.enum) > 0 || branch.has(hasValues) || l.refines(branch.items(), outer.items()) ||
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

// covers reports whether a branch already declares all that the schema around it does.
func (l *lowerer) covers(branch, outer *merged, common map[string][]*schema) bool {
	types := branch.jsonTypes()
	switch {
	case branch.isBlank():
		return len(outer.jsonTypes()) == 0
	case slices.Contains(types, "array") && l.refines(outer.items(), branch.items()):
		return false
	case len(types) > 0 && !slices.Contains(types, "object"):
		return true
	case outer.has(hasValues) && !branch.has(hasValues):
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

// refines reports whether the schemas give a value a type or parts that the base
// ones leave open.
func (l *lowerer) refines(schemas, base []*schema) bool {
	m, b := l.merge(schemas...), l.merge(base...)
	if b.isBlank() {
		return !m.isBlank()
	}
	return m.hasStructure() && slices.ContainsFunc(l.coresOf(schemas...), func(core *schema) bool {
		return !slices.ContainsFunc(b.parts, func(part *schema) bool { return l.alike(part, core) })
	})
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
	// A float64 cannot hold every integer.
	if slices.Contains(types, "integer") && slices.Contains(types, "number") {
		return shape{}, false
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
	// fallback marks the target of the discriminator's defaultMapping.
	fallback bool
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
