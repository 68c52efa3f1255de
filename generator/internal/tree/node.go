// Package tree reads a JSON or YAML file into one kind of value tree that
// remembers where each value stands. It knows nothing of OpenAPI, and imports
// only diag.
package tree

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// Kind is the JSON type of a value.
type Kind uint8

// The kinds of value.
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

// Node is one value. YAML aliases share the node of their anchor. The methods
// that look into a node accept nil, so that lookups can be chained.
type Node struct {
	Kind Kind
	// Text is a scalar as it was written, so that no digit is lost.
	Text  string
	Items []*Node
	// Fields are sorted by key, so nothing can depend on the order in the file.
	Fields []Field

	file         *string
	line, column int32
}

// Field is one entry of a mapping.
type Field struct {
	Key          string
	Value        *Node
	line, column int32
}

// Position is where the value starts.
func (n *Node) Position() diag.Position {
	return diag.Position{File: *n.file, Line: int(n.line), Column: int(n.column)}
}

// Position is where the key starts.
func (m Field) Position() diag.Position {
	return diag.Position{File: *m.Value.file, Line: int(m.line), Column: int(m.column)}
}

// File names the file that holds the value.
func (n *Node) File() string { return *n.file }

// Is reports whether the node is there and of the given kind.
func (n *Node) Is(k Kind) bool { return n != nil && n.Kind == k }

// Scalar reports whether the node is text, a number or a boolean.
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

// Entries returns a mapping's members, and nil for anything else.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Keys returns a mapping's keys.
func (n *Node) Keys() []string {
	var keys []string
	for _, m := range n.Entries() {
		keys = append(keys, m.Key)
	}
	return keys
}

func (n *Node) search(key string) (int, bool) {
	return slices.BinarySearchFunc(n.Entries(), key, func(m Field, key string) int { return strings.Compare(m.Key, key) })
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	if i, ok := n.search(key); ok {
		return n.Fields[i].Value
	}
	return nil
}

// Set gives a mapping's key a value.
func (n *Node) Set(key string, value *Node) {
	i, ok := n.search(key)
	if !ok {
		n.Fields = slices.Insert(n.Fields, i, Field{})
	}
	n.Fields[i] = Field{key, value, value.line, value.column}
}

// Merged returns a copy of a mapping with the members of others added, where it
// lacks their keys. Of those, the earlier wins.
func (n *Node) Merged(others ...*Node) *Node {
	out := n.Made(Map, "")
	out.Fields = slices.Clone(n.Fields)
	for _, other := range others {
		out.Fields = append(out.Fields, other.Entries()...)
	}
	slices.SortStableFunc(out.Fields, compareKeys)
	out.Fields = slices.CompactFunc(out.Fields, func(a, b Field) bool { return a.Key == b.Key })
	return out
}

func compareKeys(a, b Field) int { return strings.Compare(a.Key, b.Key) }

// Made returns a new node that reports n's position, for a repair.
func (n *Node) Made(kind Kind, text string) *Node {
	return &Node{Kind: kind, Text: text, file: n.file, line: n.line, column: n.column}
}

// Under returns n inside nested mappings with the given keys, outermost first.
func (n *Node) Under(keys ...string) *Node {
	for _, key := range slices.Backward(keys) {
		outer := n.Made(Map, "")
		outer.Set(key, n)
		n = outer
	}
	return n
}
