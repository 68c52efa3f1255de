package lower

import (
	"cmp"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/spec"
	"github.com/sturdy/sturdy/generator/tree"
)

// merged is what a list of schemas, all of which apply to one value, says of it.
// Where they contradict each other the later, more derived one counts.
type merged struct {
	// parts are the schemas and all that they include through allOf, bases first.
	parts []*schema
	// types are the JSON types allowed, but for null. None means any.
	types   []string
	format  string
	enum    []*tree.Node
	isConst bool
	choices []choice

	nullable, readOnly, writeOnly bool
	deprecated                    bool
	doc                           string
	xml                           *openapi3.XML
}

// choice is a oneOf or anyOf with several branches, none of them null.
type choice struct {
	owner    *schema
	branches []*schema
	anyOf    bool
}

func (l *lowerer) merge(schemas ...*schema) *merged {
	m := &merged{}
	seen := map[*schema]bool{}
	var visit func(s *schema)
	visit = func(s *schema) {
		if seen[s] {
			return
		}
		seen[s] = true
		included, choices, nullable := l.composition(s)
		for _, base := range included {
			visit(base)
		}
		m.choices = append(m.choices, choices...)
		m.nullable = m.nullable || nullable
		l.apply(m, s)
	}
	for _, s := range schemas {
		visit(s)
	}
	// A subtype that includes the union which lists it has made that choice.
	m.choices = slices.DeleteFunc(m.choices, func(c choice) bool {
		return slices.ContainsFunc(c.branches, func(b *schema) bool { return seen[b] || seen[l.referent(b)] })
	})
	return m
}

// composition splits what a schema is composed of into the schemas that it
// includes and the choices that it offers. A choice between X and null includes X.
func (l *lowerer) composition(s *schema) (included []*schema, choices []choice, nullable bool) {
	for _, ref := range s.AllOf {
		included = append(included, ref.Value)
	}
	for i, refs := range [...]openapi3.SchemaRefs{s.OneOf, s.AnyOf} {
		var branches []*schema
		for _, ref := range refs {
			if l.onlyNull(ref.Value, len(refs)) {
				nullable = true
			} else if !slices.Contains(branches, ref.Value) {
				branches = append(branches, ref.Value)
			}
		}
		if len(branches) == 1 {
			included = append(included, branches[0])
		} else if len(branches) > 1 {
			choices = append(choices, choice{s, branches, i == 1})
		}
	}
	return included, choices, nullable
}

// onlyNull reports whether a branch, one of n, is there to allow null.
func (l *lowerer) onlyNull(s *schema, n int) bool {
	if enum := l.written(s, "enum").Elements(); s.Type.Is("null") || l.written(s, "const").Is(tree.Null) || len(enum) == 1 && enum[0].Is(tree.Null) {
		return true
	}
	// OpenAPI 3.0 has no null type, so files pair a schema with a nullable blank.
	blank := !l.hasShape(s) && len(s.AllOf)+len(s.OneOf)+len(s.AnyOf) == 0
	return s.Nullable && blank && (s.Type.IsEmpty() || s.Type.Is("object") && n == 2)
}

func (l *lowerer) apply(m *merged, s *schema) {
	m.parts = append(m.parts, s)
	m.nullable = m.nullable || s.Nullable || s.Type.IncludesNull()
	m.readOnly, m.writeOnly = m.readOnly || s.ReadOnly, m.writeOnly || s.WriteOnly
	m.deprecated = s.Deprecated
	m.doc = cmp.Or(s.Description, s.Title, m.doc)
	m.format = cmp.Or(s.Format, m.format)
	m.xml = cmp.Or(s.XML, m.xml)

	if types := slices.DeleteFunc(s.Type.Clone(), func(t string) bool { return t == "null" }); len(types) > 0 {
		m.types = narrowed(m.types, types, func(a, b string) bool { return a == b || a == "number" && b == "integer" })
	}
	enum := l.written(s, "enum").Elements()
	if value := l.written(s, "const"); value != nil {
		enum, m.isConst = []*tree.Node{value}, true
	}
	if slices.ContainsFunc(enum, isNull) {
		enum, m.nullable = slices.DeleteFunc(slices.Clone(enum), isNull), true
	}
	if len(enum) > 0 {
		m.enum = narrowed(m.enum, enum, func(a, b *tree.Node) bool { return a.Text == b.Text })
	}
}

func isNull(n *tree.Node) bool { return n.Kind == tree.Null }

// narrowed returns the new values that an old one allows, or all of them if that
// is none.
func narrowed[T any](old, values []T, allows func(old, value T) bool) []T {
	var both []T
	for _, v := range values {
		if slices.ContainsFunc(old, func(o T) bool { return allows(o, v) }) {
			both = append(both, v)
		}
	}
	if both == nil {
		return values
	}
	return both
}

// properties returns, for each property, the schemas that apply to it.
func (m *merged) properties() map[string][]*schema {
	all := map[string][]*schema{}
	for _, s := range m.parts {
		for name, ref := range s.Properties {
			all[name] = append(all[name], ref.Value)
		}
	}
	return all
}

func (m *merged) has(test func(*schema) bool) bool { return slices.ContainsFunc(m.parts, test) }

func hasProperties(s *schema) bool { return len(s.Properties) > 0 }

func hasItems(s *schema) bool { return s.Items != nil || len(s.PrefixItems) > 0 }

func hasValues(s *schema) bool {
	return s.AdditionalProperties.Schema != nil || len(s.PatternProperties) > 0
}

// hasShape reports whether a schema's own keywords, composition aside, call for
// more than a plain Go type.
func (l *lowerer) hasShape(s *schema) bool {
	return hasProperties(s) || hasItems(s) || hasValues(s) || len(s.Required) > 0 || s.Discriminator != nil ||
		l.written(s, "enum") != nil || l.written(s, "const") != nil
}

// referent returns the schema that s only refers to and annotates, or else s.
func (l *lowerer) referent(s *schema) *schema {
	if len(s.AllOf) == 1 && !l.hasShape(s) && len(s.OneOf)+len(s.AnyOf) == 0 && !l.isNamed(s) {
		return s.AllOf[0].Value
	}
	return s
}

func (l *lowerer) isNamed(s *schema) bool {
	at := l.place(s)
	return at != nil && at.Parent == nil && at.Role == spec.RoleSchema && !at.Part
}

// coresOf returns the schemas that decide the Go type of a value to which all the
// given ones apply: wrappers that only annotate are seen through, and a base is
// dropped beside its subtype. Values with the same cores share a type.
func (l *lowerer) coresOf(schemas ...*schema) []*schema {
	var cores []*schema
	for _, s := range schemas {
		for _, core := range l.ownCores(s) {
			if !slices.ContainsFunc(cores, func(c *schema) bool { return l.place(c) == l.place(core) }) {
				cores = append(cores, core)
			}
		}
	}
	for i := len(cores) - 1; i >= 0 && len(cores) > 1; i-- {
		others := slices.Delete(slices.Clone(cores), i, i+1)
		if slices.Contains(l.merge(others...).parts, cores[i]) {
			cores = others
		}
	}
	return cores
}

func (l *lowerer) ownCores(s *schema) []*schema {
	if cores, ok := l.cores[s]; ok {
		return cores
	}
	l.cores[s] = nil // ends a cycle of allOf
	cores := []*schema{s}
	included, choices, _ := l.composition(s)
	if !l.hasShape(s) && len(choices) == 0 && !l.isSubtype(s) {
		if inner := l.coresOf(included...); len(inner) <= 1 {
			cores = inner
		}
	}
	l.cores[s] = cores
	return cores
}

// isSubtype reports whether s is a named object that extends another. It is a type
// of its own even if it adds nothing, as it may be a variant and may gain fields.
func (l *lowerer) isSubtype(s *schema) bool {
	if len(s.AllOf) == 0 || !l.isNamed(s) || l.place(s).Reference {
		return false
	}
	m := l.merge(s)
	return len(m.choices) == 0 && m.has(hasProperties)
}
