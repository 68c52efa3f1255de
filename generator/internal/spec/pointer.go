package spec

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// target is what a reference points at.
type target struct {
	node   *tree.Node
	tokens []string // of the pointer
}

// section tells which kind of component the target is, if it is one.
func (t target) section() Role {
	tokens := t.tokens
	if len(tokens) == 3 && tokens[0] == "components" {
		tokens = tokens[1:]
	}
	if len(tokens) != 2 {
		return ""
	}
	switch role := Role(tokens[0]); role {
	case RoleSchema, "definitions":
		return RoleSchema
	case RoleSharedBody, RoleSharedHeader, RoleSharedParameter, RoleSharedResponse:
		return role
	}
	return ""
}

// place names a target after the last part of its pointer that is no keyword or
// index, or else after its file.
func (t target) place(role Role) Place {
	if t.section() != "" {
		return Place{Role: role, Name: t.tokens[len(t.tokens)-1]}
	}
	if name := t.node.Get("name"); role == RoleSharedParameter && name.Scalar() {
		return Place{Role: role, Name: name.Text}
	}
	for _, token := range slices.Backward(t.tokens) {
		keyword := slices.Contains([]string{"schema", "content", "responses", "items", "allOf", "oneOf", "anyOf", "additionalProperties"}, token)
		if _, err := strconv.Atoi(token); err != nil && !keyword && !strings.HasPrefix(token, "application/") {
			return Place{Role: role, Name: token}
		}
	}
	name := path.Base(strings.ReplaceAll(t.node.Position().File, `\`, "/"))
	return Place{Role: role, Name: strings.TrimSuffix(name, path.Ext(name))}
}

type lookup struct{ file, ref string }

type found struct {
	target
	err error
}

// find resolves a reference that is written in the file that holds from.
func (f *files) find(from *tree.Node, ref string) (target, error) {
	key := lookup{from.Position().File, ref}
	result, ok := f.found[key]
	if !ok {
		if f.resolving > maxChain {
			return target{}, fmt.Errorf("$ref %q is reached through more than %d others", ref, maxChain)
		}
		// A pointer that passes through itself meets this while it is being resolved.
		f.found[key] = found{err: fmt.Errorf("$ref %q leads in a circle", ref)}
		f.resolving++
		result.target, result.err = f.resolve(f.loaded[key.file], ref)
		f.resolving--
		f.found[key] = result
	}
	return result.target, result.err
}

func (f *files) resolve(in *file, ref string) (target, error) {
	location, fragment, _ := strings.Cut(ref, "#")
	root := in.root
	if location != "" {
		if n := f.schemas.Get(ref); n != nil { // a bare name, as in a discriminator's mapping
			return target{n, []string{"definitions", ref}}, nil
		}
		if root = in.identified(location); root == nil {
			var err error
			if in, root, err = f.locate(in, location); err != nil {
				return target{}, fmt.Errorf("$ref %q: %w", ref, err)
			}
		}
	}
	if fragment != "" && fragment[0] != '/' {
		if n := in.identified("#" + fragment); n != nil {
			return target{n, []string{fragment}}, nil
		}
		fragment = "/" + fragment
	}
	t := target{node: root}
	if fragment == "" || fragment == "/" {
		return t, nil
	}
	for token := range strings.SplitSeq(fragment[1:], "/") {
		next, name := f.step(t.node, token)
		if next == nil {
			return t, fmt.Errorf("$ref %q not found%s", ref, f.suggest(name, t.node.Keys))
		}
		t = target{next, append(t.tokens, name)}
	}
	return t, nil
}

// suggest stops guessing after the first few faults, as each guess compares
// every candidate.
func (f *files) suggest(name string, candidates func() []string) string {
	if f.suggestions++; f.suggestions > 50 {
		return ""
	}
	return spelling.Suggest(name, candidates())
}

var unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")

// step goes one token down. Pointers are meant to be percent-encoded, but many
// are not, and bundlers write some that pass through another reference.
func (f *files) step(n *tree.Node, token string) (*tree.Node, string) {
	literal := unescapeToken.Replace(token)
	name := literal
	if decoded, err := url.PathUnescape(token); err == nil {
		name = unescapeToken.Replace(decoded)
	}
	for range maxChain {
		if next := n.Get(name); next != nil {
			return next, name
		}
		if next := n.Get(literal); next != nil {
			return next, literal
		}
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.Items) {
			return n.Items[i], name
		}
		ref := n.Get("$ref")
		if !ref.Is(tree.String) {
			break
		}
		through, err := f.find(ref, ref.Text)
		if err != nil {
			break
		}
		n = through.node
	}
	return nil, name
}

// identified finds the schema with the given $id, or, after a "#", $anchor.
func (f *file) identified(id string) *tree.Node {
	if f.ids == nil {
		f.ids = map[string]*tree.Node{}
		f.index(f.root)
	}
	return f.ids[id]
}

func (f *file) index(n *tree.Node) {
	for _, item := range n.Items {
		f.index(item)
	}
	for _, m := range n.Fields {
		switch {
		case m.Value.Kind != tree.String:
			f.index(m.Value)
		case m.Key == "$id":
			f.ids[m.Value.Text] = n
			if uri := f.absolute(m.Value.Text); uri != nil {
				f.ids[uri.String()] = n
			}
		case m.Key == "$anchor" || m.Key == "$dynamicAnchor":
			f.ids["#"+m.Value.Text] = n
		}
	}
}
