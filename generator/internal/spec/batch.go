package spec

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// batchSize is the most keys that a mapping of the clean tree holds.
const batchSize = 128

// batch respells each large mapping under n as a merge of small ones, which means
// the same. The YAML decoder compares every key of a mapping with every other, and
// kin-openapi has no way to turn that off: 100,000 schemas would take a minute.
func batch(n *yaml.Node) {
	for _, child := range n.Content {
		batch(child)
	}
	if n.Kind != yaml.MappingNode || len(n.Content) <= 2*batchSize {
		return
	}
	parts := sequence()
	for pairs := range slices.Chunk(n.Content, 2*batchSize) {
		part := mapping()
		part.Content = pairs
		parts.Content = append(parts.Content, part)
	}
	n.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!merge", Value: "<<"}, parts}
}
