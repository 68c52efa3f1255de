package httpdec

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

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
	t := formTrees.Get().(*formTree)
	defer t.release()
	body = bytes.TrimSpace(body)
	if m := accepts.Type.Elem; accepts.Type.Kind == schema.Pointer && m.Kind == schema.Map && !m.Elem.Accepts().Nested() && t.decodeMap(o, body, charset, m, target) {
		return nil
	}
	err := t.eachPair(body, charset, func(name, value []byte) error { return t.add(name, value, accepts) })
	if err != nil {
		return fmt.Errorf("the response is not a form: %w", err)
	}
	c := converter{json: t.json[:0]}
	c.object(&t.root, accepts)
	t.json = c.json
	return c.decode(o, target)
}

// formTree holds the elements of a form. It is reused, because collecting the elements of a long
// form as garbage takes as long as parsing them.
type formTree struct {
	root     element
	branches map[branch]*element

	leaves     []element       // memory for the elements that hold values
	names      strings.Builder // memory for their names
	lastName   string
	text, json []byte // the decoded form, and its conversion
}

var formTrees = sync.Pool{New: func() any { return new(formTree) }}

func (t *formTree) release() {
	const maxPooledLeaves, maxPooledText = 1 << 16, 4 << 20
	if cap(t.leaves) <= maxPooledLeaves && len(t.text) <= maxPooledText {
		t.root.children, t.branches, t.leaves = t.root.children[:0], nil, t.leaves[:0]
		t.names.Reset()
		formTrees.Put(t)
	}
}

// eachPair gives the names and values in UTF-8.
func (t *formTree) eachPair(form []byte, charset string, use func(name, value []byte) error) error {
	t.text = append(t.text[:0], form...)
	return httpformat.EachPair(t.text, func(name, value []byte) error {
		name, _, nameErr := httpformat.ToUTF8(name, charset)
		value, _, valueErr := httpformat.ToUTF8(value, charset)
		if nameErr != nil || valueErr != nil {
			return cmp.Or(nameErr, valueErr)
		}
		return use(name, value)
	})
}

// decodeMap reads a map of scalars, which needs no elements because each pair is one entry. It
// returns false after any error, and if a name is repeated, for the general path to report.
func (t *formTree) decodeMap(o codec.Options, form []byte, charset string, m *schema.Type, target any) bool {
	c, elem, pairs := converter{json: append(t.json[:0], '{')}, m.Elem.Accepts(), 0
	c.err = t.eachPair(form, charset, func(name, value []byte) error {
		c.writeString(string(name))
		c.json, pairs = append(c.json, ':'), pairs+1
		c.scalar(value, elem)
		return c.err
	})
	c.json = append(c.json, '}')
	t.json = c.json
	return c.decode(o, target) == nil && reflect.ValueOf(target).Elem().Len() == pairs
}

type branch struct {
	parent *element
	name   string
}

func (t *formTree) add(key, value []byte, target *schema.Accepts) error {
	if t.lastName != string(key) { // a list repeats its name
		t.names.Write(key)
		t.lastName = t.names.String()[t.names.Len()-len(key):]
	}
	parent, name := &t.root, t.lastName
	if path := splitBrackets(name, target); path != nil {
		if len(path) > httpformat.MaxDepth {
			return httpformat.ErrDepth
		}
		for _, step := range path[:len(path)-1] {
			parent = t.branch(parent, step)
		}
		name = path[len(path)-1]
	}
	if len(t.leaves) == cap(t.leaves) {
		t.leaves = make([]element, 0, 2*cap(t.leaves)+16) // the full block stays where it is
	}
	t.leaves = t.leaves[:len(t.leaves)+1]
	leaf := &t.leaves[len(t.leaves)-1]
	leaf.name, leaf.text, parent.children = name, value, append(parent.children, leaf)
	return nil
}

// branch returns the child of parent that holds the values nested under a name.
func (t *formTree) branch(parent *element, name string) *element {
	child := t.branches[branch{parent, name}]
	if child == nil {
		if t.branches == nil {
			t.branches = map[branch]*element{}
		}
		child = &element{name: name}
		t.branches[branch{parent, name}], parent.children = child, append(parent.children, child)
	}
	return child
}

// splitBrackets splits a[b][c] into a, b and c. It returns nil for a name without brackets, if the
// target declares a field with exactly that name, and if the field a cannot hold nested values.
func splitBrackets(name string, target *schema.Accepts) []string {
	if !strings.HasSuffix(name, "]") {
		return nil
	}
	first, rest, opened := strings.Cut(name[:len(name)-1], "[")
	if !opened || slices.ContainsFunc(target.Objects, func(m *schema.Model) bool {
		return m.Field(name) != nil || !m.FieldType(first).Accepts().Nested()
	}) {
		return nil
	}
	return append([]string{first}, strings.Split(rest, "][")...)
}
