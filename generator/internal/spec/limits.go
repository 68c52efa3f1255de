package spec

import (
	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// These limits keep every later stage linear in the spec's size. Real specs stay far below them.
const (
	// valueAllowance is how many values a spec may have, plus one for each of its bytes, after all
	// shared objects other than schemas are expanded.
	valueAllowance = 2_000_000
	// maxNameBytes limits a name, because the keys of all places under the name repeat it.
	maxNameBytes = 4096
	// maxChain limits a chain of references, or of schemas with no property between them, because
	// each link of a chain is computed from all the links after it.
	maxChain = 100
)

// grow counts values that n adds to the normalized tree, and reports whether the limit still holds.
func (c *normalizer) grow(values int, n *tree.Node) bool {
	limit := valueAllowance + c.files.bytes
	if c.size += values; c.size > limit && !c.tooLarge {
		c.tooLarge = true
		c.report.Errorf(n.Position(), "shared paths, parameters and responses expand the spec to more than %d values; split it", limit)
	}
	return !c.tooLarge
}

// inheritedValues estimates how many values an operation gains from its path's parameters and, in
// Swagger 2.0, from consumes and produces, which repeat its schemas for each media type.
func (c *normalizer) inheritedValues(operation, path *tree.Node) int {
	count := func(key string) int {
		return max(len(operation.Get(key).Elements()), len(c.files.main.root.Get(key).Elements()))
	}
	const valuesEach = 8 // the size of a typical parameter or media type
	mediaTypes := count("consumes") + count("produces")*len(operation.Get("responses").Entries())
	return valuesEach * (len(path.Get("parameters").Elements()) + mediaTypes)
}

// chains measures how many schemas a schema leads through without passing a property.
type chains struct {
	components map[string]*yaml.Node // keyed by $ref
	lengths    map[*yaml.Node]int
}

func (c *normalizer) checkChains() {
	ch := chains{map[string]*yaml.Node{}, map[*yaml.Node]int{}}
	for _, shared := range c.queue {
		ch.components[schemaPrefix+shared.key] = c.done[nodeAs{shared.node, schemaObject}].node
	}
	for _, shared := range c.queue {
		if ch.length(ch.components[schemaPrefix+shared.key], 0) > maxChain {
			c.report.Errorf(shared.node.Position(), "this schema leads through more than %d others by $ref, allOf, oneOf, anyOf "+
				"or items, which is the limit; refer to the last one directly", maxChain)
			return
		}
	}
}

// length stops early, with a result above maxChain, once depth exceeds maxChain.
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
