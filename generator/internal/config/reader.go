package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// reader reads typed values from the file and reports type errors. A null value counts as unset.
type reader struct {
	dir    string
	report *diag.List
}

// checkKeys checks that n is a mapping and has only known keys.
func (r reader) checkKeys(n *tree.Node, what string, known []string) {
	if !r.is(tree.Map, what, n) {
		return
	}
	for _, field := range n.Fields {
		if !slices.Contains(known, field.Key) {
			hint := cmp.Or(spelling.Suggest(strings.TrimPrefix(field.Key, "x-sturdy-"), known), "; it has "+strings.Join(known, ", "))
			r.report.Errorf(field.Position(), "%q is not a key of %s%s", field.Key, what, hint)
		}
	}
}

func (r reader) is(kind tree.Kind, what string, n *tree.Node) bool {
	if n == nil || n.Kind == tree.Null {
		return false
	}
	ok := n.Kind == kind || kind == tree.String && n.Scalar()
	if !ok {
		r.report.Errorf(n.Position(), "%s must be %s, not %s", what, kind, n.Kind)
	}
	return ok
}

func (r reader) text(owner *tree.Node, key string) string {
	r.is(tree.String, key, owner.Get(key))
	return owner.Get(key).String()
}

func (r reader) flag(owner *tree.Node, key string) bool {
	return r.is(tree.Bool, key, owner.Get(key)) && owner.Get(key).True()
}

// stringList returns a list of strings. A single string counts as a list of one.
func (r reader) stringList(owner *tree.Node, key string) []*tree.Node {
	n := owner.Get(key)
	if n.Scalar() {
		return []*tree.Node{n}
	}
	if !r.is(tree.List, key, n) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Items), func(item *tree.Node) bool { return !r.is(tree.String, "an entry of "+key, item) })
}

func (r reader) mapping(owner *tree.Node, key string) []tree.Field {
	r.is(tree.Map, key, owner.Get(key))
	return owner.Get(key).Entries()
}

// stringMap returns a mapping whose values are strings.
func (r reader) stringMap(owner *tree.Node, key string) []tree.Field {
	fields := r.mapping(owner, key)
	for _, field := range fields {
		if !field.Value.Scalar() {
			r.report.Errorf(field.Value.Position(), "an entry of %s must be text, not %s", key, field.Value.Kind)
		}
	}
	return fields
}

// path resolves a path that may have been written on Windows.
func (r reader) path(text string) string {
	name := filepath.FromSlash(strings.ReplaceAll(text, `\`, "/"))
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, name)
}
