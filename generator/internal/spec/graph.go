package spec

import (
	"slices"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// selectedOperation is an operation that the client has, with the nodes that it was read from.
type selectedOperation struct {
	config.Operation
	node, pathParameters *tree.Node
}

// graph tells which operations use a node, directly or through references. It is built only for a
// spec that has faults.
type graph struct {
	// users maps each node in use to the nodes that contain it or refer to it.
	users map[*tree.Node][]*tree.Node
	// operations maps a node to the indexes of the selected operations that are read from it.
	operations map[*tree.Node][]int
}

func (c *normalizer) graph() *graph {
	g := &graph{users: map[*tree.Node][]*tree.Node{}, operations: map[*tree.Node][]int{}}
	var queue []*tree.Node
	add := func(user, n *tree.Node) {
		if n == nil {
			return
		}
		if !g.isUsed(n) {
			queue = append(queue, n)
		}
		g.users[n] = append(g.users[n], user)
	}
	for i, op := range c.operations {
		for _, n := range []*tree.Node{op.node, op.pathParameters} {
			add(nil, n)
			g.operations[n] = append(g.operations[n], i)
		}
	}
	delete(g.operations, nil)
	subtypes := c.subtypes()
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		for _, child := range slices.Concat(n.Items, subtypes[n]) {
			add(n, child)
		}
		refs := []*tree.Node{n.Get("$ref"), n.Get("defaultMapping")}
		for _, field := range n.Get("mapping").Entries() {
			refs = append(refs, field.Value)
		}
		for _, field := range n.Fields {
			add(n, field.Value)
		}
		for _, ref := range refs {
			add(ref, c.files.knownReferent(ref))
		}
	}
	return g
}

// knownReferent is like referent, but finds only references that have been followed. It reads no file.
func (f *files) knownReferent(ref *tree.Node) *tree.Node {
	if !ref.Is(tree.String) {
		return nil
	}
	return f.found[lookup{ref.Position().File, ref.Text}].node
}

// subtypes maps each schema with a discriminator to the named schemas that extend it. An operation
// that uses the base also gets the subtypes, although no reference leads to them.
func (c *normalizer) subtypes() map[*tree.Node][]*tree.Node {
	subtypes := map[*tree.Node][]*tree.Node{}
	for _, named := range c.files.schemas.Entries() {
		seen := nodeSet{nil: true}
		for stack := []*tree.Node{named.Value}; len(stack) > 0 && len(seen) <= 10*maxChain; {
			n := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; seen[n] {
				continue
			}
			if seen[n] = true; n.Get("discriminator") != nil {
				subtypes[n] = append(subtypes[n], named.Value)
			}
			stack = append(append(stack, n.Get("allOf").Elements()...), c.files.knownReferent(n.Get("$ref")))
		}
	}
	return subtypes
}

func (g *graph) isUsed(n *tree.Node) bool { return g.users[n] != nil }

// operationsUsing returns the indexes of the operations that use a node.
func (g *graph) operationsUsing(n *tree.Node) (operations []int) {
	seen := nodeSet{nil: true}
	for stack := []*tree.Node{n}; len(stack) > 0; {
		if n, stack = stack[len(stack)-1], stack[:len(stack)-1]; !seen[n] {
			seen[n], operations, stack = true, append(operations, g.operations[n]...), append(stack, g.users[n]...)
		}
	}
	slices.Sort(operations)
	return slices.Compact(operations)
}
