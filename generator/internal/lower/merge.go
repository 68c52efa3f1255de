package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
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
	// choices are still open, and chosen are the parts that have settled the others.
	choices []choice
	chosen  []*schema

	nullable, readOnly, writeOnly bool
	circular                      bool // a schema includes itself
	deprecated                    bool
	doc                           string
}

func (l *lowerer) merge(schemas ...*schema) *merged {
	m := &merged{}
	seen := map[*schema]bool{}
	var visit func(s *schema)
	visit = func(s *schema) {
		if seen[s] {
			m.circular = m.circular || len(m.parts) == 0 // nothing has been finished, so it is still open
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
	// A subtype that includes the union which lists it has made that choice.
	m.choices = slices.DeleteFunc(m.choices, func(c choice) bool {
		i := slices.IndexFunc(m.parts, func(s *schema) bool { return c.settledBy[s] })
		if i >= 0 {
			m.chosen = append(m.chosen, m.parts[i])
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
	enum := l.listingOf(s)
	m.nullable, m.isConst = m.nullable || enum.null, m.isConst || enum.isConst
	if len(enum.values) > 0 {
		m.enum = narrowed(m.enum, enum.values)
	}
}

// commonTypes counts an integer as a number, and as the narrower of the two.
func commonTypes(a, b []string) []string {
	allows := func(types []string, t string) bool {
		return slices.Contains(types, t) || t == "integer" && slices.Contains(types, "number")
	}
	return slices.DeleteFunc(slices.Concat(a, b), func(t string) bool { return !allows(a, t) || !allows(b, t) })
}

// narrowed returns the new values that are among the old, or all of them if that
// is none.
func narrowed(old, values []*tree.Node) []*tree.Node {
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

// isBlank reports whether the schemas allow any value at all, limits aside.
func (m *merged) isBlank() bool { return len(m.jsonTypes())+len(m.choices) == 0 }

// hasStructure reports whether the schemas describe parts of a value, or offer a choice.
func (m *merged) hasStructure() bool {
	return len(m.choices) > 0 || m.has(hasProperties) || m.has(hasItems) || m.has(hasValues)
}

func hasProperties(s *schema) bool { return len(s.Properties) > 0 }

func hasRequired(s *schema) bool { return len(s.Required) > 0 }

func hasItems(s *schema) bool { return s.Items != nil || len(s.PrefixItems) > 0 }

func hasValues(s *schema) bool {
	return s.AdditionalProperties.Schema != nil || len(s.PatternProperties) > 0
}

// hasShape reports whether a schema's own keywords, composition aside, call for
// more than a plain Go type.
func (l *lowerer) hasShape(s *schema) bool {
	return hasProperties(s) || hasItems(s) || hasValues(s) || hasRequired(s) || s.Discriminator != nil ||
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
	if c := l.compositionOf(s); !l.hasShape(s) && len(c.choices) == 0 && !l.isSubtype(s) {
		if inner := l.coresOf(c.included...); len(inner) <= 1 {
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
