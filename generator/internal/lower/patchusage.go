package lower

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/internal/mediatype"
)

// This file tells schemas written for a patch from shared schemas that a patch reuses. The required
// fields of a shared schema are needed to create or return a resource, but not to change one.

// patchWord matches whole words only, so it matches neither Dispatch nor Edition.
var patchWord = regexp.MustCompile(`((^|[^A-Za-z])(patch|update|edit|modify)|Patch|Update|Edit|Modify)([^a-z]|$)|` +
	`(^|[^A-Z])(PATCH|UPDATE|EDIT|MODIFY)([^A-Z]|$)`)

// usage counts every subtype as shared, because whatever uses a base may use its subtypes.
func (l *lowerer) usage() *spec.Usage {
	var subtypes []*spec.Place
	for _, schemas := range l.subtypes {
		for _, s := range schemas {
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
	return slices.ContainsFunc(p.declSchemas[d], func(s *schema) bool {
		return p.writtenForPatch(s) && slices.Equal(p.definingSchemasOf(s), []*schema{s})
	})
}

// requiredInPatch returns the properties that even a patch must have, such as the reason for a
// change. An inline schema has no name that shows it was written for the patch, so its "required"
// is ignored if it is a merge patch or looks like a copy of a shared schema.
func (p *patcher) requiredInPatch(d *model.Decl) map[string]bool {
	names := map[string]bool{}
	for _, s := range p.declSchemas[d] {
		if !hasRequired(s) || !p.writtenForPatch(s) {
			continue
		}
		at := p.place(s)
		if componentOf(at) == nil && (p.usage.IsMergePatched(at) || p.usage.HasSharedLookalike(s.Required, sortedKeys(s.Properties))) {
			continue
		}
		for _, name := range s.Required {
			names[name] = true
		}
	}
	return names
}

// isJSONPatch reports whether a body is a list of RFC 6902 operations. ASP.NET also
// declares application/json-patch+json for plain objects.
func isJSONPatch(body *model.Field) bool {
	return strings.Contains(mediatype.Base(body.WireName), "json-patch") && body.Type.Item() != nil
}

// isOperationList reports whether a type is a list of objects with "op" and "path", as in JSON
// Patch. Each object is an instruction, so its required fields stay required.
func isOperationList(t *model.Type) bool {
	if t.Kind != model.Slice || t.Elem.Unwrapped().Struct() == nil {
		return false
	}
	isOperation := func(t *model.Type) bool { return t.At("op") != nil && t.At("path") != nil }
	item := t.Elem.Unwrapped().Decl
	return isOperation(t.Elem) ||
		item.Form == model.Union && slices.ContainsFunc(item.Fields, func(f *model.Field) bool { return isOperation(f.Type) })
}
