package lower

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// This file tells the schemas that were written for a patch from those that a patch
// borrows. What a borrowed schema requires is required to create or return a
// resource, and not to change one.

// patchWord matches whole words only, so neither Dispatch nor Edition.
var patchWord = regexp.MustCompile(`((^|[^A-Za-z])(patch|update|edit|modify)|Patch|Update|Edit|Modify)([^a-z]|$)|(^|[^A-Z])(PATCH|UPDATE|EDIT|MODIFY)([^A-Z]|$)`)

// usage counts every subtype as shared, since whatever uses its base may use it.
func (l *lowerer) usage() *spec.Usage {
	var subtypes []*spec.Place
	for _, family := range l.subtypes {
		for _, s := range family {
			subtypes = append(subtypes, l.place(s))
		}
	}
	return l.doc.Usage(subtypes)
}

// componentOf returns the named schema that holds a place, or nil.
func componentOf(at *spec.Place) *spec.Place {
	for at.Parent != nil {
		at = at.Parent
	}
	if at.Role != spec.RoleSchema {
		return nil
	}
	return at
}

// writtenForPatch reports whether only patches use a schema, and it is inline or its
// component's name says that it is a patch.
func (p *patcher) writtenForPatch(s *schema) bool {
	at := p.place(s)
	if at == nil || p.usage.IsShared(at) {
		return false
	}
	component := componentOf(at)
	return component == nil || patchWord.MatchString(component.Name)
}

// onlyInPatches reports whether a type can be changed without a copy. A schema that
// only wraps another says nothing of the type's other uses.
func (p *patcher) onlyInPatches(d *model.Decl) bool {
	return slices.ContainsFunc(p.origins[d], func(s *schema) bool {
		return p.writtenForPatch(s) && slices.Equal(p.ownCores(s), []*schema{s})
	})
}

// ownRequired returns the names that a type requires of a patch itself, such as the
// reason for a change. An inline schema has no name to say so, and is not believed if
// it is a merge patch or looks like a copy of a shared one.
func (p *patcher) ownRequired(d *model.Decl) map[string]bool {
	names := map[string]bool{}
	for _, s := range p.origins[d] {
		if !hasRequired(s) || !p.writtenForPatch(s) {
			continue
		}
		if at := p.place(s); componentOf(at) == nil && (p.usage.IsMergePatched(at) || p.usage.HasSharedLookalike(s.Required, sortedKeys(s.Properties))) {
			continue
		}
		for _, name := range s.Required {
			names[name] = true
		}
	}
	return names
}

// isJSONPatch reports whether a body is a list of RFC 6902 operations. ASP.NET also
// declares that media type for plain objects.
func isJSONPatch(body *model.Field) bool {
	return strings.Contains(baseType(body.Wire), "json-patch") && body.Type.Item() != nil
}

// isOperationList reports whether a type is a list of objects with an op and a path.
// Each is an instruction, which needs all that it requires.
func isOperationList(t *model.Type) bool {
	if t.Kind != model.Slice || t.Elem.Present().Struct() == nil {
		return false
	}
	isOperation := func(t *model.Type) bool { return typeAt(t, "op") != nil && typeAt(t, "path") != nil }
	item := t.Elem.Present().Decl
	return isOperation(t.Elem) || item.Form == model.Union && slices.ContainsFunc(item.Fields, func(f *model.Field) bool { return isOperation(f.Type) })
}
