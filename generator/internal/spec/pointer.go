package spec

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// target is what a reference points at.
type target struct {
	node   *tree.Node
	tokens []string // the reference tokens of the JSON Pointer
}

// section returns which kind of component the target is, or "" if it is not a component.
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

// place names a target after the last token of its pointer that is not a keyword or an index, or
// else after its file.
func (t target) place(role Role) Place {
	if t.section() != "" {
		return Place{Role: role, Name: t.tokens[len(t.tokens)-1]}
	}
	if name := t.node.Get("name"); role == RoleSharedParameter && name.Scalar() {
		return Place{Role: role, Name: name.Text}
	}
	keywords := []string{"schema", "content", "responses", "items", "allOf", "oneOf", "anyOf", "additionalProperties"}
	for _, token := range slices.Backward(t.tokens) {
		if _, err := strconv.Atoi(token); err != nil && !slices.Contains(keywords, token) && !strings.HasPrefix(token, "application/") {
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

// find resolves the value of a $ref, relative to the file that contains it, and caches the result.
func (f *files) find(n *tree.Node) (target, error) {
	ref := n.String()
	key := lookup{n.Position().File, ref}
	result, ok := f.found[key]
	if !ok {
		if f.resolving > maxChain {
			return target{}, fmt.Errorf("$ref %q is reached through more than %d others", ref, maxChain)
		}
		// A pointer that passes through itself gets this error while it is being resolved.
		f.found[key] = found{err: fmt.Errorf("$ref %q forms a cycle", ref)}
		f.resolving++
		result.target, result.err = f.resolve(f.loaded[key.file], ref)
		f.resolving--
		f.found[key] = result
	}
	return result.target, result.err
}

// referent returns the node that the value of a $ref points at, or nil if the reference is broken.
func (f *files) referent(ref *tree.Node) *tree.Node {
	if !ref.Is(tree.String) {
		return nil
	}
	t, _ := f.find(ref) // the node is nil after an error
	return t.node
}

func (f *files) resolve(in *file, ref string) (target, error) {
	location, fragment, _ := strings.Cut(ref, "#")
	root := in.root
	if location != "" {
		if n := f.schemas.Get(ref); n != nil { // a bare name, as in a discriminator's mapping
			return target{n, []string{"definitions", ref}}, nil
		}
		if root = in.schemaWithID(location); root == nil {
			var err error
			if in, err = f.locate(in, location); err != nil {
				return target{}, fmt.Errorf("$ref %q: %w", ref, fileError{err})
			}
			root = in.root
		}
	}
	if fragment != "" && fragment[0] != '/' {
		if n := in.schemaWithID("#" + fragment); n != nil {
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
			return target{}, fmt.Errorf("$ref %q not found%s", ref, f.suggest(name, t.node.Keys))
		}
		t = target{next, append(t.tokens, name)}
	}
	return t, nil
}

// suggest returns a "did you mean" hint. Only the first 50 errors get one, because each hint
// compares the name with every candidate.
func (f *files) suggest(name string, candidates func() []string) string {
	if f.suggestions++; f.suggestions > 50 {
		return ""
	}
	return spelling.Suggest(name, candidates())
}

// step returns the child of n that one pointer token names, and the decoded token. Pointers should
// be percent-encoded, but many are not, and some bundlers write pointers that pass through a $ref.
func (f *files) step(n *tree.Node, token string) (*tree.Node, string) {
	literal := jsonpointer.Unescape(token)
	name := literal
	if decoded, err := url.PathUnescape(token); err == nil {
		name = jsonpointer.Unescape(decoded)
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
		if n = f.referent(n.Get("$ref")); n == nil {
			break
		}
	}
	return nil, name
}

// schemaWithID returns the schema with the given $id or, if id starts with "#", $anchor.
func (f *file) schemaWithID(id string) *tree.Node {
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
	for _, field := range n.Fields {
		switch {
		case field.Value.Kind != tree.String:
			f.index(field.Value)
		case field.Key == "$id":
			f.ids[field.Value.Text] = n
			if uri := f.absolute(field.Value.Text); uri != nil {
				f.ids[uri.String()] = n
			}
		case field.Key == "$anchor" || field.Key == "$dynamicAnchor":
			f.ids["#"+field.Value.Text] = n
		}
	}
}
