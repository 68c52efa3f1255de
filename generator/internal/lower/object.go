package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// maxMembers, and some more for each object of the description, bounds the fields
// of a client. Each subtype repeats its base's, so a small file could ask for millions.
const maxMembers = 200_000

// object returns a struct, a map, or a union of a base's subtypes.
func (l *lowerer) object(at *spec.Place, m *merged, schemas []*schema, e *entry) shape {
	if len(schemas) == 1 && l.isPolymorphic(schemas[0]) {
		return l.family(at, m, schemas[0])
	}
	values, open, closed := l.values(at, m)
	switch {
	case m.has(hasProperties) || m.has(hasRequired) || closed && values == nil:
		return l.structure(at, m)
	case values != nil || open:
		return l.container(model.Map, at.Child(spec.RoleValues, ""), values, e)
	}
	// Servers send numbers and strings too where they declare a bare object.
	return l.shapeless(at, m)
}

// values returns the schemas of the members that no property declares, and whether
// such members are expressly allowed or forbidden.
func (l *lowerer) values(at *spec.Place, m *merged) (values []*schema, open, closed bool) {
	var patterns []*schema
	everything := false // a pattern leaves no name out
	for _, s := range m.parts {
		if ref := s.AdditionalProperties.Schema; ref != nil {
			values = append(values, ref.Value)
		}
		if has := s.AdditionalProperties.Has; has != nil {
			open, closed = *has, !*has
		}
		for _, pattern := range sortedKeys(s.PatternProperties) {
			everything = everything || slices.Contains([]string{"", ".", ".*", ".+", "^.*$", "^.+$", "^.*", "^.+", "^(.*)$"}, pattern)
			if p := s.PatternProperties[pattern].Value; !slices.ContainsFunc(patterns, func(q *schema) bool { return l.alike(p, q) }) {
				patterns = append(patterns, p)
			}
		}
	}
	switch {
	case patterns == nil:
		return values, open, closed
	case len(patterns) == 1 && values == nil && (closed || everything):
		return patterns, true, false
	}
	if slices.ContainsFunc(append(patterns, values...), func(s *schema) bool { return l.merge(s).hasStructure() }) {
		l.rawJSON(at.Child(spec.RoleValues, ""), "the form of a member depends on patternProperties")
	}
	return nil, true, false
}

func (l *lowerer) structure(at *spec.Place, m *merged) shape {
	d := l.declareSchema(model.Object, at, m)
	d.Target = model.Extra
	limit, before := maxMembers+20*l.doc.Size(), l.members
	for _, s := range m.parts {
		l.members += len(s.Properties)
	}
	if before <= limit && l.members > limit {
		l.report.Errorf(at.Position(), "with what they inherit, the objects have over %d members in all, which is the limit; trim the description with an overlay", limit)
	}
	l.pending = append(l.pending, func() {
		if l.members > limit {
			return
		}
		required := map[string]bool{}
		for _, s := range m.parts {
			for _, name := range s.Required {
				required[name] = true
			}
		}
		properties := m.properties()
		for _, name := range sortedKeys(properties) {
			d.Fields = append(d.Fields, l.member(at, name, properties[name], required[name]))
		}
		keepXMLNamesApart(d.Fields)
		values, _, closed := l.values(at, m)
		d.Closed, d.RequiredKeys = closed, l.requiredKeys(at, m, required, properties)
		if rest := l.container(model.Map, at.Child(spec.RoleValues, ""), values, &entry{}); rest.typ.Elem != model.Value {
			d.Target, d.TargetQuoted = rest.typ, rest.quoted
		}
	})
	return shape{typ: d.Type()}
}

func (l *lowerer) member(owner *spec.Place, name string, schemas []*schema, required bool) *model.Field {
	inForce := l.inForce(schemas)
	if len(inForce) < len(schemas) {
		l.report.Warnf(owner.Position(), "property %q is declared with types that exclude each other; the last one counts", name)
	}
	v := l.lower(owner.Child(spec.RoleProperty, name), inForce...)
	f := v.field(required)
	f.Symbol = model.Symbol{Key: name, Words: name, Qualifier: "Field"}
	f.Wire, f.ReadOnly, f.WriteOnly = name, v.readOnly && !v.writeOnly, v.writeOnly && !v.readOnly
	f.XML = l.xmlName(v.merged, name)
	for _, s := range schemas {
		if !l.isNamed(s) { // there, x-go-name names the type
			f.Fixed = cmp.Or(l.written(s, "x-go-name").String(), f.Fixed)
		}
	}
	return f
}

// inForce drops the declarations of a member that the last one contradicts: a
// subtype that gives a member another type means to replace it.
func (l *lowerer) inForce(schemas []*schema) []*schema {
	if len(schemas) == 1 {
		return schemas
	}
	last := l.merge(schemas[len(schemas)-1]).jsonTypes()
	return slices.DeleteFunc(slices.Clone(schemas), func(s *schema) bool {
		types := l.merge(s).jsonTypes()
		return len(types) > 0 && len(last) > 0 && len(commonTypes(types, last)) == 0
	})
}

// field applies the rules for absence and null.
func (v value) field(required bool) *model.Field {
	f := &model.Field{Type: v.typ, Required: required, Quoted: v.quoted, Const: v.constant(required), Deprecated: v.deprecated}
	// A named type carries its own description.
	if v.typ.Kind != model.Named || v.doc != v.typ.Decl.Doc || !v.typ.Decl.Component {
		f.Doc = v.doc
	}
	switch {
	case v.typ == model.Value, required && !v.nullable:
	case v.nullable && !required:
		f.Type = v.typ.In(model.Nullable)
	default:
		f.Type, f.NilIsNull = v.typ.Optional(), required && v.typ.Bare()
	}
	return f
}
