package lower

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// shape is a Go type, with what the type alone does not say.
type shape struct {
	typ *model.Type
	// quoted sends the numbers inside as JSON strings.
	quoted bool
}

// value is a type at one place of use, before it is known to be required.
type value struct {
	typ    *model.Type
	quoted bool
	*merged
}

// entry is a type that has been made, or is being made.
type entry struct {
	shape
	open bool
	// decl is set when a slice or map is found inside itself, and so needs a name.
	decl *model.Decl
}

// lower returns the type of a value at the given place to which all the schemas apply.
func (l *lowerer) lower(at *spec.Place, schemas ...*schema) value {
	m := l.merge(schemas...)
	s := l.shapeOf(at, m, schemas, "")
	m.nullable = m.nullable || len(m.choices) > 0 && l.branchAllowsNull(m, map[*schema]bool{})
	return value{s.typ, s.quoted || l.isQuotedEdmNumber(at, m), m}
}

// shapeOf returns the type of the merged schemas, narrowed to one of their JSON
// types if only is set.
func (l *lowerer) shapeOf(at *spec.Place, m *merged, schemas []*schema, only string) shape {
	if t := cmp.Or(l.chosenType(at, m), l.customType(m)); t != nil {
		return shape{typ: t}
	}
	cores := l.coresOf(schemas...)
	// A branch as plain as "a string" still sets a variant apart from its union.
	for _, branch := range m.chosen {
		if !slices.Contains(l.merge(cores...).parts, branch) {
			cores = append(cores, branch)
		}
	}
	if len(cores) == 0 && (only != "" || len(m.jsonTypes()) <= 1) {
		return l.build(at, m, schemas, only, &entry{})
	}
	if len(cores) == 0 { // a list of types and nothing else
		for _, s := range slices.Backward(m.parts) {
			if cores = []*schema{s}; !s.Type.IsEmpty() {
				break
			}
		}
	}
	if len(cores) == 1 {
		// What a wrapper says of the type counts only if the core leaves it open.
		if own := l.merge(cores[0]); len(own.jsonTypes()) > 0 || len(own.choices) > 0 || len(m.types) == 0 {
			m, schemas = own, cores
			if only == "" {
				at = l.place(cores[0])
			}
		}
	}
	return l.remember(l.identity(cores, only), at, len(cores) > 1, func(e *entry) shape { return l.build(at, m, schemas, only, e) })
}

func (l *lowerer) identity(cores []*schema, suffix string) string {
	ids := make([]string, len(cores))
	for i, core := range cores {
		ids[i] = strconv.Itoa(l.place(core).ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, "+") + suffix
}

// remember makes each type once.
func (l *lowerer) remember(identity string, at *spec.Place, combined bool, build func(*entry) shape) shape {
	e := l.types[identity]
	switch {
	case e != nil && !e.open:
		return e.shape
	case e != nil && e.typ == nil:
		return l.rawJSON(at, "it is defined only through itself")
	case e != nil:
		if e.decl == nil {
			e.decl = l.declare(model.Defined, at)
		}
		return shape{typ: e.decl.Type()}
	case combined:
		if l.budget--; l.budget < 0 {
			return l.rawJSON(at, "its allOf and oneOf give too many combinations")
		}
	}
	e = &entry{open: true}
	l.types[identity] = e
	e.shape, e.open = build(e), false
	if e.decl != nil {
		e.decl.Target, e.typ = e.typ, e.decl.Type()
	}
	if e.typ.Struct() != nil || e.typ.Elem != nil && e.typ != model.Bytes || e.decl != nil {
		l.client.Structured++
	}
	return e.shape
}

func (l *lowerer) rawJSON(at *spec.Place, why string) shape {
	l.raw[at.Key()] = true
	l.report.Warnf(at.Position(), "this schema has no faithful Go type, because %s; it is read as raw JSON, a wire.Value", why)
	return shape{typ: model.Value}
}

func (l *lowerer) build(at *spec.Place, m *merged, schemas []*schema, only string, e *entry) shape {
	for _, c := range m.choices {
		if s, ok := l.choose(at, m, schemas, c); ok {
			return s
		}
	}
	types := m.jsonTypes()
	switch {
	case only != "":
	case len(types) > 1:
		return l.severalTypes(at, m, schemas, types)
	case len(types) == 1:
		only = types[0]
	}
	switch only {
	case "":
		return l.shapeless(at, m)
	case "object":
		return l.object(at, m, schemas, e)
	case "array":
		return l.array(at, m, e)
	}
	return l.scalar(at, m, only)
}

// shapeless is for a value of which the keywords that make types say nothing.
func (l *lowerer) shapeless(at *spec.Place, m *merged) shape {
	if m.circular {
		return l.rawJSON(at, "it is defined only through itself")
	}
	for _, keyword := range []string{"$dynamicRef", "$recursiveRef", "then", "else", "dependentSchemas", "dependencies"} {
		if m.has(func(s *schema) bool { return l.written(s, keyword) != nil }) {
			return l.rawJSON(at, "its form depends on "+keyword)
		}
	}
	return shape{typ: model.Value}
}

// jsonTypes returns the types that are declared, or else that the other keywords imply.
func (m *merged) jsonTypes() []string {
	types := slices.Clone(m.types)
	switch {
	case len(types) > 0:
	case m.has(hasProperties) || m.has(hasValues) || m.has(func(s *schema) bool { return s.AdditionalProperties.Has != nil && *s.AdditionalProperties.Has }):
		return []string{"object"}
	case m.has(hasItems):
		return []string{"array"}
	case len(m.enum) > 0:
		for _, n := range m.enum {
			types = append(types, jsonTypeOf(n))
		}
	case m.isBinary():
		return []string{"string"}
	case formatTypes[m.format] != "":
		return []string{formatTypes[m.format]}
	}
	slices.Sort(types)
	if slices.Contains(types, "number") {
		types = slices.DeleteFunc(types, func(t string) bool { return t == "integer" })
	}
	return slices.Compact(types)
}

func jsonTypeOf(n *tree.Node) string {
	if n.Kind == tree.Number && !strings.ContainsAny(n.JSON(), ".eE") {
		return "integer"
	}
	return [...]string{tree.Bool: "boolean", tree.Number: "number", tree.String: "string", tree.List: "array", tree.Map: "object"}[n.Kind]
}

// array returns a slice, or a struct for a tuple.
func (l *lowerer) array(at *spec.Place, m *merged, e *entry) shape {
	items := m.items()
	var prefix openapi3.SchemaRefs
	for _, s := range m.parts {
		if len(s.PrefixItems) > 0 {
			prefix = s.PrefixItems
		}
	}
	if prefix != nil {
		return l.tuple(at, m, prefix, items)
	}
	return l.container(model.Slice, at.Child(spec.RoleItems, ""), items, e)
}

// container returns a slice or map of the values to which the schemas apply.
func (l *lowerer) container(kind model.Kind, at *spec.Place, schemas []*schema, e *entry) shape {
	t := &model.Type{Kind: kind}
	e.typ = t
	element := l.lower(at, schemas...)
	if t.Elem = element.typ; kind == model.Slice && t.Elem.Name == "uint8" {
		t.Elem = &model.Type{Name: "uint16"} // a []uint8 is a []byte, which is base64
	}
	if element.nullable {
		t.Elem = t.Elem.Optional()
	}
	return shape{typ: t, quoted: element.quoted}
}

func (l *lowerer) tuple(at *spec.Place, m *merged, prefix openapi3.SchemaRefs, rest []*schema) shape {
	d := l.declareSchema(model.Tuple, at, m)
	l.pending = append(l.pending, func() {
		required := 0
		for _, s := range m.parts {
			required = max(required, int(s.MinItems))
		}
		for i, ref := range prefix {
			index := strconv.Itoa(i)
			f := l.lower(at.Child(spec.RoleItems, index), ref.Value).field(i < required)
			f.Symbol = model.Symbol{Key: index, Words: cmp.Or(ref.Value.Title, "Item"+index), Qualifier: index}
			d.Fields = append(d.Fields, f)
		}
		s := l.container(model.Slice, at.Child(spec.RoleItems, ""), rest, &entry{})
		d.Target, d.TargetQuoted = s.typ, s.quoted
	})
	return shape{typ: d.Type()}
}

func (l *lowerer) declareSchema(form model.DeclForm, at *spec.Place, m *merged) *model.Decl {
	d := l.declare(form, at)
	d.Doc, d.Deprecated = m.doc, m.deprecated
	l.origins[d] = m.parts
	return d
}
