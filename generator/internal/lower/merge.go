package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// merged is the combination of several schemas that all apply to one value. Where they contradict
// each other, the later and more derived schema wins.
type merged struct {
	// parts are the schemas and all that they include through allOf, bases first.
	parts []*schema
	// types are the allowed JSON types other than null. An empty list allows any type.
	types   []string
	format  string
	enum    []*tree.Node
	isConst bool
	// choices are the undecided oneOfs and anyOfs. selected are the parts that decide the others.
	choices  []choice
	selected []*schema

	nullable, readOnly, writeOnly bool
	circular                      bool // a schema includes itself
	deprecated                    bool
	doc                           string
}

// merge combines schemas that all apply to one value, including those that they list under allOf.
func (l *lowerer) merge(schemas ...*schema) *merged {
	m := &merged{}
	seen := map[*schema]bool{}
	var visit func(s *schema)
	visit = func(s *schema) {
		if seen[s] {
			m.circular = m.circular || len(m.parts) == 0 // no part is complete, so s is still being visited
			return
		}
		seen[s] = true
		c := l.compositionOf(s)
		for _, base := range c.included {
			visit(base)
		}
		m.choices = append(m.choices, c.choices...)
		m.nullable = m.nullable || c.nullable
		l.apply(m, s)
	}
	for _, s := range schemas {
		visit(s)
	}
	// A subtype that includes the union that lists it has already selected its own branch.
	m.choices = slices.DeleteFunc(m.choices, func(c choice) bool {
		i := slices.IndexFunc(m.parts, func(s *schema) bool { return c.selectedBy[s] })
		if i >= 0 {
			m.selected = append(m.selected, m.parts[i])
		}
		return i >= 0
	})
	return m
}

func (l *lowerer) apply(m *merged, s *schema) {
	m.parts = append(m.parts, s)
	m.nullable = m.nullable || s.Nullable || s.Type.IncludesNull()
	m.readOnly, m.writeOnly = m.readOnly || s.ReadOnly, m.writeOnly || s.WriteOnly
	m.deprecated = s.Deprecated
	m.doc = cmp.Or(s.Description, s.Title, m.doc)
	m.format = cmp.Or(s.Format, m.format)

	if types := slices.DeleteFunc(s.Type.Clone(), func(t string) bool { return t == "null" }); len(types) > 0 {
		if m.types = commonTypes(m.types, types); len(m.types) == 0 {
			m.types = types
		}
	}
	enum := l.enumValuesOf(s)
	m.nullable, m.isConst = m.nullable || enum.null, m.isConst || enum.isConst
	if len(enum.values) > 0 {
		m.enum = intersectEnums(m.enum, enum.values)
	}
}

// commonTypes returns the JSON types that both lists allow. "number" allows "integer" too.
func commonTypes(a, b []string) []string {
	allows := func(types []string, t string) bool {
		return slices.Contains(types, t) || t == "integer" && slices.Contains(types, "number")
	}
	return slices.DeleteFunc(slices.Concat(a, b), func(t string) bool { return !allows(a, t) || !allows(b, t) })
}

// intersectEnums returns the new values that are among the old ones, or all of them if none is.
func intersectEnums(old, values []*tree.Node) []*tree.Node {
	if old == nil {
		return values
	}
	allowed := map[string]bool{}
	for _, v := range old {
		allowed[v.Text] = true
	}
	if both := slices.DeleteFunc(slices.Clone(values), func(v *tree.Node) bool { return !allowed[v.Text] }); len(both) > 0 {
		return both
	}
	return values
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

func (m *merged) requires(name string) bool {
	return m.has(func(s *schema) bool { return slices.Contains(s.Required, name) })
}

// items returns the schemas that apply to the items of a list.
func (m *merged) items() []*schema {
	var items []*schema
	for _, s := range m.parts {
		if s.Items != nil {
			items = append(items, s.Items.Value)
		}
	}
	return items
}

// allowsAnyType reports whether the schemas neither restrict the JSON type nor offer a choice.
func (m *merged) allowsAnyType() bool { return len(m.jsonTypes())+len(m.choices) == 0 }

// hasStructure reports whether the schemas describe parts of a value, or offer a choice.
func (m *merged) hasStructure() bool {
	return len(m.choices) > 0 || m.has(hasProperties) || m.has(hasItems) || m.has(hasMapValues)
}

func hasProperties(s *schema) bool { return len(s.Properties) > 0 }

func hasRequired(s *schema) bool { return len(s.Required) > 0 }

func hasItems(s *schema) bool { return s.Items != nil || len(s.PrefixItems) > 0 }

func allowsOtherFields(s *schema) bool {
	return s.AdditionalProperties.Has != nil && *s.AdditionalProperties.Has
}

func hasMapValues(s *schema) bool {
	return s.AdditionalProperties.Schema != nil || len(s.PatternProperties) > 0
}

// hasTypeKeywords reports whether s itself declares properties, items, map values, required,
// a discriminator, enum or const.
func (l *lowerer) hasTypeKeywords(s *schema) bool {
	return hasProperties(s) || hasItems(s) || hasMapValues(s) || hasRequired(s) || s.Discriminator != nil ||
		l.rawKeyword(s, "enum") != nil || l.rawKeyword(s, "const") != nil
}

// refTarget returns the schema that s refers to if s only adds annotations to it, and s otherwise.
func (l *lowerer) refTarget(s *schema) *schema {
	if len(s.AllOf) == 1 && !l.hasTypeKeywords(s) && len(s.OneOf)+len(s.AnyOf) == 0 && !l.isNamed(s) {
		return s.AllOf[0].Value
	}
	return s
}

// isNamed reports whether s is a component: a schema directly under components/schemas.
func (l *lowerer) isNamed(s *schema) bool {
	at := l.place(s)
	return at != nil && at.Parent == nil && at.Role == spec.RoleSchema && !at.Part
}

// definingSchemas returns the schemas that decide the Go type of a value to which all the given
// schemas apply. It skips wrappers that only annotate, and a base whose subtype is in the list.
// Values with the same defining schemas share a Go type.
func (l *lowerer) definingSchemas(schemas ...*schema) []*schema {
	var defining []*schema
	for _, s := range schemas {
		for _, def := range l.definingSchemasOf(s) {
			if !slices.ContainsFunc(defining, func(c *schema) bool { return l.place(c) == l.place(def) }) {
				defining = append(defining, def)
			}
		}
	}
	for i := len(defining) - 1; i >= 0 && len(defining) > 1; i-- {
		others := slices.Delete(slices.Clone(defining), i, i+1)
		if slices.Contains(l.merge(others...).parts, defining[i]) {
			defining = others
		}
	}
	return defining
}

func (l *lowerer) definingSchemasOf(s *schema) []*schema {
	if defining, ok := l.defining[s]; ok {
		return defining
	}
	l.defining[s] = nil // ends a cycle of allOf
	defining := []*schema{s}
	if c := l.compositionOf(s); !l.hasTypeKeywords(s) && len(c.choices) == 0 && !l.isSubtype(s) {
		if inner := l.definingSchemas(c.included...); len(inner) <= 1 {
			defining = inner
		}
	}
	l.defining[s] = defining
	return defining
}

// isSubtype reports whether s is a named object that extends another. A subtype gets its own Go
// type even if it adds nothing, because it may be a variant and may gain fields later.
func (l *lowerer) isSubtype(s *schema) bool {
	if len(s.AllOf) == 0 || !l.isNamed(s) || l.place(s).Reference {
		return false
	}
	m := l.merge(s)
	return len(m.choices) == 0 && m.has(hasProperties)
}
