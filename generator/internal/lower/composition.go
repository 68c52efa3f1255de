package lower

import (
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// composition is what a schema's allOf, oneOf and anyOf come to: the schemas that it
// includes and the choices that it offers. A choice between X and null includes X.
type composition struct {
	included []*schema
	choices  []choice
	nullable bool
}

// choice is a oneOf or anyOf with several branches, none of them null.
type choice struct {
	branches []*schema
	anyOf    bool
	// settledBy holds the branches and the schemas that they refer to.
	settledBy map[*schema]bool
}

func (l *lowerer) compositionOf(s *schema) composition {
	if len(s.AllOf)+len(s.OneOf)+len(s.AnyOf) == 0 {
		return composition{}
	}
	c, known := l.compositions[s]
	if known {
		return c
	}
	l.compositions[s] = c // ends a cycle through the branches
	for _, ref := range s.AllOf {
		c.included = append(c.included, ref.Value)
	}
	for i, refs := range [...]openapi3.SchemaRefs{s.OneOf, s.AnyOf} {
		offered := choice{anyOf: i == 1, settledBy: map[*schema]bool{}}
		for _, ref := range refs {
			switch b := ref.Value; {
			case l.onlyNull(b, refs):
				c.nullable = true
			case l.referent(b) == s && len(s.Properties) == 0: // it adds nothing to the other branches
			case !offered.settledBy[b]:
				offered.branches = append(offered.branches, b)
				offered.settledBy[b], offered.settledBy[l.referent(b)] = true, true
			}
		}
		if len(offered.branches) > 1 {
			c.choices = append(c.choices, offered)
		} else {
			c.included = append(c.included, offered.branches...)
		}
	}
	l.compositions[s] = c
	return c
}

// onlyNull reports whether one of the branches is there to allow null.
func (l *lowerer) onlyNull(branch *schema, branches openapi3.SchemaRefs) bool {
	s := l.referent(branch)
	if enum := l.listingOf(s); s.Type.Is("null") || enum.null && len(enum.values) == 0 {
		return true
	}
	// OpenAPI 3.0 has no null type, so files pair a schema with a nullable blank.
	// Some give the blank the type of the object that it stands beside.
	if !s.Nullable || l.hasShape(s) || len(s.AllOf)+len(s.OneOf)+len(s.AnyOf) > 0 {
		return false
	}
	return s.Type.IsEmpty() || s.Type.Is("object") && len(branches) == 2 && slices.ContainsFunc(branches, func(other *openapi3.SchemaRef) bool {
		return other.Value != branch && (other.Ref != "" || len(other.Value.AllOf) > 0 || hasProperties(other.Value))
	})
}

// branchAllowsNull reports whether null is valid under a branch of one of the open
// choices, at any depth.
func (l *lowerer) branchAllowsNull(m *merged, seen map[*schema]bool) bool {
	for _, c := range m.choices {
		for _, s := range c.branches {
			if seen[s] {
				continue
			}
			seen[s] = true
			b := l.merge(s)
			if b.nullable || len(m.jsonTypes()) == 0 && b.isBlank() && !b.has(l.hasShape) || l.branchAllowsNull(b, seen) {
				return true
			}
		}
	}
	return false
}
