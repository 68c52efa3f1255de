package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// maxFields, plus an allowance for the size of the spec, limits the number of fields in a client.
// Each subtype repeats the fields of its base, so a small file could otherwise produce millions.
const maxFields = 200_000

// object returns a struct, a map, or a union of a base's subtypes.
func (l *lowerer) object(at *spec.Place, m *merged, schemas []*schema, e *typeEntry) goType {
	if len(schemas) == 1 && l.isPolymorphic(schemas[0]) {
		return l.subtypeUnion(at, m, schemas[0])
	}
	values, open, closed := l.additionalValues(at, m)
	switch {
	case m.has(hasProperties) || m.has(hasRequired) || closed && values == nil:
		return l.objectStruct(at, m)
	case values != nil || open:
		return l.container(model.Map, at.Child(spec.RoleValues, ""), values, e)
	}
	// Servers send numbers and strings too where the spec declares an object without properties.
	return l.untyped(at, m)
}

// additionalValues returns the schemas of an object's undeclared properties, and whether the spec
// explicitly allows (open) or forbids (closed) such properties.
func (l *lowerer) additionalValues(at *spec.Place, m *merged) (values []*schema, open, closed bool) {
	var patterns []*schema
	everything := false // some pattern matches every name
	for _, s := range m.parts {
		if ref := s.AdditionalProperties.Schema; ref != nil {
			values = append(values, ref.Value)
		}
		if has := s.AdditionalProperties.Has; has != nil {
			open, closed = *has, !*has
		}
		for _, pattern := range sortedKeys(s.PatternProperties) {
			everything = everything || slices.Contains([]string{"", ".", ".*", ".+", "^.*$", "^.+$", "^.*", "^.+", "^(.*)$"}, pattern)
			if p := s.PatternProperties[pattern].Value; !slices.ContainsFunc(patterns, func(q *schema) bool { return l.equalSchemas(p, q) }) {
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
		l.rawJSON(at.Child(spec.RoleValues, ""), "the type of a property depends on patternProperties")
	}
	return nil, true, false
}

func (l *lowerer) objectStruct(at *spec.Place, m *merged) goType {
	d := l.declareSchema(model.Object, at, m)
	d.Target = model.Extra
	limit, before := maxFields+20*l.doc.Size(), l.fieldCount
	for _, s := range m.parts {
		l.fieldCount += len(s.Properties)
	}
	if before <= limit && l.fieldCount > limit {
		l.report.Errorf(at.Position(),
			"the objects have over %d fields in all, counting inherited ones, which is the limit; trim the spec with an overlay", limit)
	}
	l.pending = append(l.pending, func() {
		if l.fieldCount > limit {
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
			d.Fields = append(d.Fields, l.propertyField(at, name, properties[name], required[name]))
		}
		resolveXMLNameConflicts(d.Fields)
		values, _, closed := l.additionalValues(at, m)
		d.Closed, d.RequiredKeys = closed, l.requiredKeys(at, m, required, properties)
		if rest := l.container(model.Map, at.Child(spec.RoleValues, ""), values, &typeEntry{}); rest.typ.Elem != model.Value {
			d.Target, d.TargetQuoted = rest.typ, rest.quoted
		}
	})
	return goType{typ: d.Type()}
}

func (l *lowerer) propertyField(owner *spec.Place, name string, schemas []*schema, required bool) *model.Field {
	effective := l.effectiveSchemas(schemas)
	if len(effective) < len(schemas) {
		l.report.Warnf(owner.Position(), "property %q is declared with types that exclude each other; the last one is used", name)
	}
	v := l.lower(owner.Child(spec.RoleProperty, name), effective...)
	f := v.field(required)
	f.Symbol = model.Symbol{Key: name, Words: name, Qualifier: "Field"}
	f.WireName, f.ReadOnly, f.WriteOnly = name, v.readOnly && !v.writeOnly, v.writeOnly && !v.readOnly
	f.XML, f.ServerDefault = l.xmlName(v.merged, name), l.serverDefault(v.merged, f)
	if l.client.ODataMetadata {
		l.readEdmProperty(f, schemas)
	}
	for _, s := range schemas {
		if !l.isNamed(s) { // in a named schema, x-go-name names the type
			f.Requested = cmp.Or(l.rawKeyword(s, "x-go-name").String(), f.Requested)
		}
	}
	return f
}

// serverDefault returns the default of an optional field as JSON, or "" if it has none.
func (l *lowerer) serverDefault(m *merged, f *model.Field) string {
	if n := l.lastKeyword(m, "default"); n != nil && !n.Is(tree.Null) && !f.Required {
		return n.JSON()
	}
	return ""
}

// effectiveSchemas drops the declarations of a property that contradict the last one, because a
// subtype that gives a property another type means to replace it.
func (l *lowerer) effectiveSchemas(schemas []*schema) []*schema {
	if len(schemas) == 1 {
		return schemas
	}
	last := l.merge(schemas[len(schemas)-1]).jsonTypes()
	return slices.DeleteFunc(slices.Clone(schemas), func(s *schema) bool {
		types := l.merge(s).jsonTypes()
		return len(types) > 0 && len(last) > 0 && len(commonTypes(types, last)) == 0
	})
}

// field returns a struct field for the value. Absence and null add a pointer or a Nullable.
func (v typedSchema) field(required bool) *model.Field {
	f := &model.Field{Type: v.typ, Required: required, Quoted: v.quoted, Const: v.constant(required), Deprecated: v.deprecated}
	// A component's doc text is already on its type, and is not repeated on the field.
	if v.typ.Kind != model.Named || v.doc != v.typ.Decl.Doc || !v.typ.Decl.Component {
		f.Doc = v.doc
	}
	switch {
	case v.typ == model.Value, required && !v.nullable:
	case v.nullable && !required:
		f.Type = v.typ.In(model.Nullable)
	default:
		f.Type, f.NilIsNull = v.typ.Optional(), required && v.typ.CanBeAbsent()
	}
	return f
}

// objectFields returns the fields of a type that is an object, and nil for any other type.
func objectFields(t *model.Type) []*model.Field {
	if !t.Is(model.Object) {
		return nil
	}
	return t.JSONFields()
}
