// Package tree reads a JSON or YAML file into a tree of values, and an XML file into a tree of
// elements, each with its position in the file. It knows nothing about OpenAPI, and imports only diag.
package tree

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// Kind is the JSON type of a value.
type Kind uint8

// The kinds of value. The primitive kinds come before List.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// Node is one value. A YAML alias is the same Node as its anchor, so copy a node before changing it.
// The methods that read a node's content accept a nil receiver, so lookups can be chained.
type Node struct {
	Kind Kind
	// Text is a scalar exactly as it was written, so that a number loses no digits.
	Text  string
	Items []*Node
	// Fields are sorted by key, so that no later stage can depend on their order in the file.
	Fields []Field
	position
}

// Field is a key of a mapping and its value. Its position is the position of the key.
type Field struct {
	Key   string
	Value *Node
	position
}

// position is a compact diag.Position, because a large spec has millions of them.
type position struct {
	file         *string
	line, column int32
}

// Position returns where the value or key starts.
func (p position) Position() diag.Position {
	return diag.Position{File: *p.file, Line: int(p.line), Column: int(p.column)}
}

// Is reports whether the node exists and has the given kind.
func (n *Node) Is(k Kind) bool { return n != nil && n.Kind == k }

// Scalar reports whether the node is a string, a number or a boolean.
func (n *Node) Scalar() bool { return n != nil && n.Kind >= Bool && n.Kind <= String }

// String returns a scalar's text, and "" for anything else.
func (n *Node) String() string {
	if !n.Scalar() {
		return ""
	}
	return n.Text
}

// True reports whether the node is true, quoted or not.
func (n *Node) True() bool { return strings.EqualFold(n.String(), "true") }

// Elements returns a list's items, and nil for anything else.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Strings returns the text of each item of a list.
func (n *Node) Strings() (texts []string) {
	for _, item := range n.Elements() {
		texts = append(texts, item.String())
	}
	return texts
}

// Entries returns a mapping's fields, and nil for anything else.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Keys returns a mapping's keys.
func (n *Node) Keys() (keys []string) {
	for _, field := range n.Entries() {
		keys = append(keys, field.Key)
	}
	return keys
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	if i, ok := n.search(key); ok {
		return n.Fields[i].Value
	}
	return nil
}

func (n *Node) search(key string) (int, bool) {
	return slices.BinarySearchFunc(n.Entries(), Field{Key: key}, compareKeys)
}

func compareKeys(a, b Field) int { return strings.Compare(a.Key, b.Key) }

// Size returns the number of keys and values in n, with aliases expanded, and how deeply they are
// nested. A long string counts as several values.
func (n *Node) Size() (values, depth int) {
	children := slices.Clone(n.Items)
	for _, field := range n.Fields {
		children, values = append(children, field.Value), values+1+len(field.Key)/BytesPerValue
	}
	for _, child := range children {
		childValues, childDepth := child.Size()
		values, depth = values+childValues, max(depth, childDepth+1)
	}
	return values + 1 + len(n.Text)/BytesPerValue, depth
}
