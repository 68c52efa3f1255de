package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/model"
	"github.com/sturdy/sturdy/generator/spec"
)

// object returns a struct, a map, or a union of a base's subtypes.
func (l *lowerer) object(at *spec.Place, m *merged, schemas []*schema, e *entry) shape {
	if len(schemas) == 1 && l.isPolymorphic(schemas[0]) {
		return l.family(at, m, schemas[0])
	}
	values, open, closed := m.values()
	switch {
	case m.has(hasProperties) || closed && values == nil:
		return l.structure(at, m)
	case values != nil || open:
		return l.container(model.Map, at.Child(spec.RoleValues, ""), values, e)
	}
	// Servers send numbers and strings too where they declare a bare object.
	return shape{typ: model.Value}
}

// values returns the schemas of the members that no property declares, and whether
// such members are expressly allowed or forbidden.
func (m *merged) values() (values []*schema, open, closed bool) {
	var patterns []*schema
	for _, s := range m.parts {
		if ref := s.AdditionalProperties.Schema; ref != nil {
			values = append(values, ref.Value)
		}
		if has := s.AdditionalProperties.Has; has != nil {
			open, closed = *has, !*has
		}
		for _, pattern := range sortedKeys(s.PatternProperties) {
			patterns = append(patterns, s.PatternProperties[pattern].Value)
		}
	}
	switch {
	case patterns == nil:
		return values, open, closed
	case len(patterns) == 1 && values == nil && (closed || !open && !m.has(hasProperties)):
		return patterns, true, false
	}
	return nil, true, false // members of several forms
}

func (l *lowerer) structure(at *spec.Place, m *merged) shape {
	d := l.declareSchema(model.Object, at, m)
	l.pending = append(l.pending, func() {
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
		values, _, _ := m.values()
		rest := l.container(model.Map, at.Child(spec.RoleValues, ""), values, &entry{})
		if d.Target, d.TargetQuoted = rest.typ, rest.quoted; rest.typ.Elem == model.Value {
			d.Target = model.Extra
		}
	})
	return shape{typ: d.Type()}
}

func (l *lowerer) member(owner *spec.Place, name string, schemas []*schema, required bool) *model.Field {
	v := l.lower(owner.Child(spec.RoleProperty, name), schemas...)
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

// xmlName returns how a member is written in XML, where that is not as its name.
func (l *lowerer) xmlName(m *merged, member string) model.XMLName {
	var x model.XMLName
	if m.xml != nil {
		x = model.XMLName{Name: m.xml.Name, Namespace: m.xml.Namespace, Attribute: m.xml.Attribute}
	}
	if i := slices.IndexFunc(m.parts, func(s *schema) bool { return s.Items != nil }); i >= 0 {
		if m.xml != nil && m.xml.Wrapped {
			x.Wrapper = cmp.Or(x.Name, member)
		}
		x.Name = x.Wrapper // the name of a list that is not wrapped means nothing
		if item := l.merge(m.parts[i].Items.Value).xml; item != nil {
			x.Name, x.Namespace = cmp.Or(item.Name, x.Name), cmp.Or(item.Namespace, x.Namespace)
		}
	}
	if x.Name == member {
		x.Name = ""
	}
	return x
}
