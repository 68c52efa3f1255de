package httpdec

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// decodeForm reads repeated names as lists, and names such as a[b][0] as nested values. The charset
// applies to the bytes after percent-decoding.
func decodeForm(o codec.Options, body []byte, charset string, target any) error {
	body = bytes.TrimPrefix(body, []byte(httpformat.UTF8BOM))
	accepts := schema.AcceptedBy(target)
	if accepts.Text && !accepts.Nested() {
		return decodeText(o, "", body, target)
	}
	type branch struct {
		parent *element
		name   string
	}
	root, branches := &element{}, map[branch]*element{}
	err := httpformat.EachPair(string(bytes.TrimSpace(body)), func(name, value string) error {
		key, _, keyErr := httpformat.ToUTF8([]byte(name), charset)
		text, _, textErr := httpformat.ToUTF8([]byte(value), charset)
		if err := cmp.Or(keyErr, textErr); err != nil {
			return err
		}
		path := splitBrackets(string(key), accepts)
		if len(path) > httpformat.MaxDepth {
			return httpformat.ErrDepth
		}
		parent := root
		for _, step := range path[:len(path)-1] {
			b := branch{parent, step}
			if branches[b] == nil {
				branches[b] = &element{name: step}
				parent.children = append(parent.children, branches[b])
			}
			parent = branches[b]
		}
		parent.children = append(parent.children, &element{name: path[len(path)-1], text: text})
		return nil
	})
	if err != nil {
		return fmt.Errorf("the response is not a form: %w", err)
	}
	return decodeObject(o, root, target)
}

// splitBrackets splits a[b][c] into a, b and c. It leaves the name whole if the target declares a
// field with exactly that name, or if the field a cannot hold nested values.
func splitBrackets(name string, target *schema.Accepts) []string {
	first, rest, opened := strings.Cut(name, "[")
	rest, closed := strings.CutSuffix(rest, "]")
	if !opened || !closed || slices.ContainsFunc(target.Objects, func(m *schema.Model) bool {
		return m.Field(name) != nil || !m.FieldType(first).Accepts().Nested()
	}) {
		return []string{name}
	}
	return append([]string{first}, strings.Split(rest, "][")...)
}
