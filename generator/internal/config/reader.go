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

// reader takes typed values out of the file. A key with nothing after it is unset.
type reader struct {
	dir    string
	report *diag.List
}

// keys checks that n is a mapping with no other than the known keys.
func (r reader) keys(n *tree.Node, what string, known []string) {
	if !r.is(tree.Map, what, n) {
		return
	}
	for _, m := range n.Fields {
		if !slices.Contains(known, m.Key) {
			hint := spelling.Suggest(strings.TrimPrefix(m.Key, "x-sturdy-"), known)
			r.report.Errorf(m.Position(), "%q is not a key of %s%s", m.Key, what, cmp.Or(hint, "; it has "+strings.Join(known, ", ")))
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

// list returns a list of texts. A lone text is a list of one.
func (r reader) list(owner *tree.Node, key string) []*tree.Node {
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

// texts returns a mapping whose values are texts.
func (r reader) texts(owner *tree.Node, key string) []tree.Field {
	members := r.mapping(owner, key)
	for _, m := range members {
		if !m.Value.Scalar() {
			r.report.Errorf(m.Value.Position(), "an entry of %s must be text, not %s", key, m.Value.Kind)
		}
	}
	return members
}

// path resolves a path that may have been written on Windows.
func (r reader) path(text string) string {
	name := filepath.FromSlash(strings.ReplaceAll(text, `\`, "/"))
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, name)
}
