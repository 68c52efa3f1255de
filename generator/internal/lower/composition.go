package lower

import (
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// composition summarizes a schema's allOf, oneOf and anyOf as the schemas that it includes and the
// choices that it offers. A choice between X and null counts as including X.
type composition struct {
	included []*schema
	choices  []choice
	nullable bool
}

// choice is a oneOf or anyOf with several branches, none of them null.
type choice struct {
	branches []*schema
	anyOf    bool
	// selectedBy holds the schemas that select a branch: the branches and their $ref targets.
	selectedBy map[*schema]bool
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
		offered := choice{anyOf: i == 1, selectedBy: map[*schema]bool{}}
		for _, ref := range refs {
			switch b := ref.Value; {
			case l.isNullBranch(b, refs):
				c.nullable = true
			case l.refTarget(b) == s && len(s.Properties) == 0: // it adds nothing to the other branches
			case !offered.selectedBy[b]:
				offered.branches = append(offered.branches, b)
				offered.selectedBy[b], offered.selectedBy[l.refTarget(b)] = true, true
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

// isNullBranch reports whether a branch exists only to allow null.
func (l *lowerer) isNullBranch(branch *schema, branches openapi3.SchemaRefs) bool {
	s := l.refTarget(branch)
	if enum := l.enumValuesOf(s); s.Type.Is("null") || enum.null && len(enum.values) == 0 {
		return true
	}
	// OpenAPI 3.0 has no null type, so specs pair a schema with an empty nullable one. Some give
	// the empty schema "type: object" if the other branch is an object.
	if !s.Nullable || l.hasTypeKeywords(s) || len(s.AllOf)+len(s.OneOf)+len(s.AnyOf) > 0 {
		return false
	}
	isOtherObject := func(other *openapi3.SchemaRef) bool {
		return other.Value != branch && (other.Ref != "" || len(other.Value.AllOf) > 0 || hasProperties(other.Value))
	}
	return s.Type.IsEmpty() || s.Type.Is("object") && len(branches) == 2 && slices.ContainsFunc(branches, isOtherObject)
}

// branchAllowsNull reports whether any branch of an undecided choice allows null, at any depth.
func (l *lowerer) branchAllowsNull(m *merged, seen map[*schema]bool) bool {
	for _, c := range m.choices {
		for _, s := range c.branches {
			if seen[s] {
				continue
			}
			seen[s] = true
			b := l.merge(s)
			if b.nullable || len(m.jsonTypes()) == 0 && b.allowsAnyType() && !b.has(l.hasTypeKeywords) || l.branchAllowsNull(b, seen) {
				return true
			}
		}
	}
	return false
}
