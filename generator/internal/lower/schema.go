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

// goType is a Go type together with how its numbers are encoded.
type goType struct {
	typ *model.Type
	// quoted sends the numbers inside as JSON strings.
	quoted bool
}

// typedSchema is a merged schema and its Go type, before pointers are added for absence or null.
type typedSchema struct {
	goType
	*merged
}

// typeEntry is a type that has been built, or is being built.
type typeEntry struct {
	goType
	building bool
	// decl is set when a slice or map turns out to contain itself, and so needs a name.
	decl *model.Decl
}

// lower returns the type of a value at the given place to which all the schemas apply.
func (l *lowerer) lower(at *spec.Place, schemas ...*schema) typedSchema {
	m := l.merge(schemas...)
	s := l.typeOf(at, m, schemas, "")
	m.nullable = m.nullable || len(m.choices) > 0 && l.branchAllowsNull(m, map[*schema]bool{})
	return typedSchema{goType{s.typ, s.quoted || l.isQuotedEdmNumber(at, m)}, m}
}

// typeOf returns the Go type of the merged schemas. If only is set, it is the one JSON type to use.
func (l *lowerer) typeOf(at *spec.Place, m *merged, schemas []*schema, only string) goType {
	if t := cmp.Or(l.overriddenType(at, m), l.xGoType(m)); t != nil {
		return goType{typ: t}
	}
	defining := l.definingSchemas(schemas...)
	// Even a selected branch as simple as {type: string} makes a variant differ from its union.
	for _, branch := range m.selected {
		if !slices.Contains(l.merge(defining...).parts, branch) {
			defining = append(defining, branch)
		}
	}
	if len(defining) == 0 && (only != "" || len(m.jsonTypes()) <= 1) {
		return l.build(at, m, schemas, only, &typeEntry{})
	}
	if len(defining) == 0 { // the schema has only a list of types
		for _, s := range slices.Backward(m.parts) {
			if defining = []*schema{s}; !s.Type.IsEmpty() {
				break
			}
		}
	}
	if len(defining) == 1 {
		// A wrapper's "type" counts only if the schema that it wraps does not decide the type.
		if own := l.merge(defining[0]); len(own.jsonTypes()) > 0 || len(own.choices) > 0 || len(m.types) == 0 {
			m, schemas = own, defining
			if only == "" {
				at = l.place(defining[0])
			}
		}
	}
	build := func(e *typeEntry) goType { return l.build(at, m, schemas, only, e) }
	return l.buildOnce(l.typeID(defining, only), at, len(defining) > 1, build)
}

// typeID returns the cache key of the type that a set of defining schemas gives.
func (l *lowerer) typeID(defining []*schema, suffix string) string {
	ids := make([]string, len(defining))
	for i, def := range defining {
		ids[i] = strconv.Itoa(l.place(def).ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, "+") + suffix
}

// buildOnce returns the type with the given ID, and builds it on first use. It detects a type that
// contains itself, and limits the number of types that combine several schemas.
func (l *lowerer) buildOnce(id string, at *spec.Place, combined bool, build func(*typeEntry) goType) goType {
	e := l.types[id]
	switch {
	case e != nil && !e.building:
		return e.goType
	case e != nil && e.typ == nil:
		return l.rawJSON(at, "it is defined only through itself")
	case e != nil:
		if e.decl == nil {
			e.decl = l.declare(model.Defined, at)
		}
		return goType{typ: e.decl.Type()}
	case combined:
		if l.combinationsLeft--; l.combinationsLeft < 0 {
			return l.rawJSON(at, "its allOf and oneOf give too many combinations")
		}
	}
	e = &typeEntry{building: true}
	l.types[id] = e
	e.goType, e.building = build(e), false
	if e.decl != nil {
		e.decl.Target, e.typ = e.typ, e.decl.Type()
	}
	if e.typ.Struct() != nil || e.typ.Elem != nil && e.typ != model.Bytes || e.decl != nil {
		l.client.Structured++
	}
	return e.goType
}

func (l *lowerer) rawJSON(at *spec.Place, why string) goType {
	l.rawPlaces[at.Key()] = true
	l.report.Warnf(at.Position(), "no Go type can represent this schema, because %s; it is read as raw JSON (wire.Value)", why)
	return goType{typ: model.Value}
}

func (l *lowerer) build(at *spec.Place, m *merged, schemas []*schema, only string, e *typeEntry) goType {
	for _, c := range m.choices {
		if s, ok := l.choiceType(at, m, schemas, c); ok {
			return s
		}
	}
	types := m.jsonTypes()
	switch {
	case only != "":
	case len(types) > 1:
		return l.unionOfTypes(at, m, schemas, types)
	case len(types) == 1:
		only = types[0]
	}
	switch only {
	case "":
		return l.untyped(at, m)
	case "object":
		return l.object(at, m, schemas, e)
	case "array":
		return l.array(at, m, e)
	}
	return l.scalar(at, m, only)
}

// untyped returns wire.Value for a schema that declares no type. It warns if the schema has a
// structure that sturdy cannot follow.
func (l *lowerer) untyped(at *spec.Place, m *merged) goType {
	if m.circular {
		return l.rawJSON(at, "it is defined only through itself")
	}
	for _, keyword := range []string{"$dynamicRef", "$recursiveRef", "then", "else", "dependentSchemas", "dependencies"} {
		if l.lastKeyword(m, keyword) != nil {
			return l.rawJSON(at, "its structure depends on "+keyword)
		}
	}
	return goType{typ: model.Value}
}

// jsonTypes returns the types that are declared, or else that the other keywords imply.
func (m *merged) jsonTypes() []string {
	types := slices.Clone(m.types)
	switch {
	case len(types) > 0:
	case m.has(hasProperties) || m.has(hasMapValues) || m.has(allowsOtherFields):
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
func (l *lowerer) array(at *spec.Place, m *merged, e *typeEntry) goType {
	for _, s := range slices.Backward(m.parts) {
		if len(s.PrefixItems) > 0 {
			return l.tuple(at, m, s.PrefixItems, m.items())
		}
	}
	return l.container(model.Slice, at.Child(spec.RoleItems, ""), m.items(), e)
}

// container returns a slice or map of the values to which the schemas apply.
func (l *lowerer) container(kind model.Kind, at *spec.Place, schemas []*schema, e *typeEntry) goType {
	t := &model.Type{Kind: kind}
	e.typ = t
	element := l.lower(at, schemas...)
	if t.Elem = element.typ; kind == model.Slice && t.Elem.Name == "uint8" {
		t.Elem = &model.Type{Name: "uint16"} // a []uint8 is a []byte, which JSON encodes as base64
	}
	if element.nullable {
		t.Elem = t.Elem.Optional()
	}
	return goType{typ: t, quoted: element.quoted}
}

func (l *lowerer) tuple(at *spec.Place, m *merged, prefix openapi3.SchemaRefs, rest []*schema) goType {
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
		s := l.container(model.Slice, at.Child(spec.RoleItems, ""), rest, &typeEntry{})
		d.Target, d.TargetQuoted = s.typ, s.quoted
	})
	return goType{typ: d.Type()}
}

func (l *lowerer) declareSchema(form model.DeclForm, at *spec.Place, m *merged) *model.Decl {
	d := l.declare(form, at)
	d.Doc, d.Deprecated = m.doc, m.deprecated
	l.declSchemas[d] = m.parts
	return d
}
