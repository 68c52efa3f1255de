package extension

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// FieldPath reads the path of a field in t, written as names joined by dots or as a list of
// names. The spec need not declare the field. The key is for error messages.
func (r Reader) FieldPath(n *tree.Node, key string, t *model.Type) []string {
	var names []string
	for _, item := range n.Elements() {
		names = append(names, item.String())
	}
	if n.Is(tree.String) {
		// The dot in an annotation such as @odata.nextLink is part of its name.
		before, annotation, found := strings.Cut(n.Text, "@")
		names = strings.Split(before, ".")
		if found {
			names[len(names)-1] += "@" + annotation
		}
	}
	if len(names) == 0 || slices.Contains(names, "") {
		r.Report.Errorf(n.Position(), "%s must name a field, such as d.results", key)
	}
	return joinDottedNames(t, names)
}

// joinDottedNames rejoins the names that belong to one declared field. For example, the names
// "page" and "size" become "page.size" if t has a field of that name.
func joinDottedNames(t *model.Type, names []string) (path []string) {
	for t != nil && len(names) > 0 {
		n := len(names)
		for n > 1 && t.At(strings.Join(names[:n], ".")) == nil {
			n--
		}
		name := strings.Join(names[:n], ".")
		path, names, t = append(path, name), names[n:], t.At(name)
	}
	return append(path, names...)
}

// KnownPaths returns the paths of t's fields, up to two levels deep, for "did you mean" hints.
func KnownPaths(t *model.Type) []string {
	var top, nested []string
	for _, f := range t.JSONFields() {
		top = append(top, f.WireName)
		for _, g := range f.Type.JSONFields() {
			nested = append(nested, f.WireName+"."+g.WireName)
		}
	}
	return append(top, nested...)
}

// responseField reads the path of a response field under a key, or returns nil. Specs seldom declare
// the fields that report failures, so an undeclared field is an error only if it looks like a typo.
func (r Reader) responseField(mapping *tree.Node, key string, result *model.Type, ops []Operation) []string {
	n := mapping.Get(key)
	if n == nil {
		return nil
	}
	path, text := r.FieldPath(n, key, result), n.String()
	if strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "/") || strings.Contains(text, "[") {
		r.Report.Errorf(n.Position(),
			"%s is not a path of fields; join names and indexes with dots, as in errors.0.code, or write them as a list", n.JSON())
		return path
	}
	if n.Is(tree.List) || strings.Contains(text, "*") {
		return path
	}
	var known []string
	for _, op := range ops {
		types := []*model.Type{op.Result}
		for _, response := range op.Responses {
			types = append(types, response.Body)
		}
		for _, t := range types {
			if t.At(joinDottedNames(t, path)...) != nil {
				return path
			}
			known = append(known, KnownPaths(t)...)
		}
	}
	if hint := spelling.Suggest(text, known); hint != "" {
		r.Report.Errorf(n.Position(), "no response declares the field %s%s If it is right, write it as a list of names", n.JSON(), hint)
	}
	return path
}
