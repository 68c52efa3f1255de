package tree

import "slices"

// NewString returns a new string node at n's position.
func (n *Node) NewString(text string) *Node {
	return &Node{Kind: String, Text: text, position: n.position}
}

// NewList returns a new list at n's position.
func (n *Node) NewList(items ...*Node) *Node {
	return &Node{Kind: List, Items: items, position: n.position}
}

// NewMap returns a new, empty mapping at n's position.
func (n *Node) NewMap() *Node { return &Node{Kind: Map, position: n.position} }

// NestedIn wraps n in one mapping for each key: NestedIn("a", "b") returns {a: {b: n}}.
func (n *Node) NestedIn(keys ...string) *Node {
	for _, key := range slices.Backward(keys) {
		n = n.NewMap().With(key, n)
	}
	return n
}

// Set sets a key of a mapping in place. The key takes the position of the value.
func (n *Node) Set(key string, value *Node) { n.SetField(Field{key, value, value.position}) }

// SetField adds a field to a mapping in place, or replaces the field with the same key.
func (n *Node) SetField(field Field) {
	i, ok := n.search(field.Key)
	if !ok {
		n.Fields = slices.Insert(n.Fields, i, field)
	}
	n.Fields[i] = field
}

// Delete removes a key from a mapping in place.
func (n *Node) Delete(key string) {
	if i, ok := n.search(key); ok {
		n.Fields = slices.Delete(n.Fields, i, i+1)
	}
}

// Copy returns a new mapping with the same fields as n. The values are shared.
func (n *Node) Copy() *Node {
	return &Node{Kind: Map, Fields: slices.Clone(n.Fields), position: n.position}
}

// DeepCopy returns a copy of n in which no node is shared, not even between YAML aliases.
func (n *Node) DeepCopy() *Node {
	out := &Node{n.Kind, n.Text, slices.Clone(n.Items), slices.Clone(n.Fields), n.position}
	for i, item := range n.Items {
		out.Items[i] = item.DeepCopy()
	}
	for i, field := range n.Fields {
		out.Fields[i].Value = field.Value.DeepCopy()
	}
	return out
}

// With returns a copy of a mapping in which key has the given value.
func (n *Node) With(key string, value *Node) *Node {
	out := n.Copy()
	out.Set(key, value)
	return out
}

// Without returns a copy of a mapping without the given keys.
func (n *Node) Without(keys ...string) *Node {
	out := n.Copy()
	out.Fields = slices.DeleteFunc(out.Fields, func(field Field) bool { return slices.Contains(keys, field.Key) })
	return out
}

// MergedWith returns a copy of a mapping with the fields of other mappings added. If several
// mappings have the same key, the first value is kept.
func (n *Node) MergedWith(others ...*Node) *Node {
	out := n.Copy()
	for _, other := range others {
		out.Fields = append(out.Fields, other.Entries()...)
	}
	slices.SortStableFunc(out.Fields, compareKeys)
	out.Fields = slices.CompactFunc(out.Fields, func(a, b Field) bool { return a.Key == b.Key })
	return out
}
