package spec

import (
	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// The limits that keep the work of every later stage in proportion to the size of
// the description. Each is far past what real ones need.
const (
	// valueAllowance is how many values any description may have once all that is
	// shared, schemas aside, is written out. A large one may have one more a byte.
	valueAllowance = 2_000_000
	// maxNameBytes bounds a name, which is repeated in the key of all that it holds.
	maxNameBytes = 4096
	// maxChain bounds a chain of references, and one of schemas with no property
	// between them: each link is worked out from all those after it.
	maxChain = 100
)

// grow counts values that n adds to the clean tree, and reports whether the tree is
// still within its limit.
func (c *cleaner) grow(values int, n *tree.Node) bool {
	if c.overgrown {
		return false
	}
	limit := valueAllowance + c.files.bytes
	if c.size += values; c.size > limit {
		c.overgrown = true
		c.report.Errorf(n.Position(), "shared paths, parameters and responses expand the description to more than %d values, which is the limit for its size; split it", limit)
	}
	return !c.overgrown
}

// inherited is the number of values that an operation takes from its path, and in
// Swagger 2.0 from the lists of media types, which repeat each of its schemas.
func (c *cleaner) inherited(operation, path *tree.Node) int {
	count := func(key string) int {
		return max(len(operation.Get(key).Elements()), len(c.files.main.root.Get(key).Elements()))
	}
	const valuesEach = 8 // of a usual parameter or media type
	return valuesEach * (len(path.Get("parameters").Elements()) + count("consumes") + count("produces")*len(operation.Get("responses").Entries()))
}

// chains measures how far clean schemas lead without passing a property.
type chains struct {
	components map[string]*yaml.Node // by their $ref
	lengths    map[*yaml.Node]int
}

func (c *cleaner) checkChains() {
	ch := chains{map[string]*yaml.Node{}, map[*yaml.Node]int{}}
	for _, shared := range c.queue {
		ch.components[schemaPrefix+shared.key] = c.done[use{shared.node, schemaObject}].node
	}
	for _, shared := range c.queue {
		if ch.length(ch.components[schemaPrefix+shared.key], 0) > maxChain {
			c.report.Errorf(shared.node.Position(), "this schema leads through more than %d others by $ref, allOf, oneOf, anyOf or items, which is the limit; refer to the last one directly", maxChain)
			return
		}
	}
}

// length gives up, with a length past the limit, once depth passes it.
func (ch chains) length(schema *yaml.Node, depth int) int {
	if len(schema.Content) > 0 && schema.Content[0].Value == "$ref" {
		schema = ch.components[schema.Content[1].Value]
	}
	if known, ok := ch.lengths[schema]; ok {
		return known
	}
	if depth > maxChain {
		return depth
	}
	ch.lengths[schema] = 0 // ends a cycle
	length := 0
	for i := 0; i < len(schema.Content); i += 2 {
		var next []*yaml.Node
		switch value := schema.Content[i+1]; schema.Content[i].Value {
		case "allOf", "oneOf", "anyOf", "patternProperties":
			next = value.Content
		case "items", "additionalProperties":
			next = []*yaml.Node{value}
		}
		for _, n := range next {
			if n.Kind == yaml.MappingNode {
				length = max(length, 1+ch.length(n, depth+1))
			}
		}
	}
	ch.lengths[schema] = length
	return length
}
