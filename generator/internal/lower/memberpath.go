package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// memberNames reads a path of members: names joined by dots, or a list of names.
func (l *lowerer) memberNames(n *tree.Node, key string) []string {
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
		l.report.Errorf(n.Position(), "%s must name a member, such as d.results", key)
	}
	return names
}

// membersOf returns the fields of a type that is an object, and nil for any other.
func membersOf(t *model.Type) []*model.Field {
	if !t.Is(model.Object) {
		return nil
	}
	return t.JSONFields()
}

// resolve follows names through the members of t, joining those that one member's
// name spans. It returns the path and the fields along it, which are fewer than the
// names where the description stops declaring them.
func resolve(t *model.Type, names []string) (path []string, fields []*model.Field) {
	for len(names) > 0 {
		var found *model.Field
		n := len(names)
		for declared := t.JSONFields(); n > 0 && found == nil; n-- {
			if i := slices.IndexFunc(declared, func(f *model.Field) bool { return f.Wire == strings.Join(names[:n], ".") }); i >= 0 {
				found = declared[i]
			}
		}
		if found == nil {
			break
		}
		path, fields, names, t = append(path, found.Wire), append(fields, found), names[n+1:], found.Type
	}
	return append(path, names...), fields
}

// typeAt returns the declared type at a path, or nil.
func typeAt(t *model.Type, path ...string) *model.Type {
	resolved, fields := resolve(t, path)
	if len(fields) < len(resolved) {
		return nil
	}
	if len(fields) > 0 {
		t = fields[len(fields)-1].Type
	}
	return t.Present()
}

// memberPath is a declared member, up to two objects deep.
type memberPath struct {
	path []string
	typ  *model.Type
}

func shallowMembers(t *model.Type) []memberPath {
	var top, nested []memberPath
	for _, f := range t.JSONFields() {
		top = append(top, memberPath{[]string{f.Wire}, f.Type})
		for _, g := range f.Type.JSONFields() {
			nested = append(nested, memberPath{[]string{f.Wire, g.Wire}, g.Type})
		}
	}
	return append(top, nested...)
}
