package spec

import (
	"runtime"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"
	"golang.org/x/sync/errgroup"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// decode uses kin-openapi to decode the normalized tree and the schemas that it refers to.
func (d *Document) decode(v version, normalized, schemas *yaml.Node, report *diag.List) error {
	var err error
	if v == swagger2 {
		err = d.convertSwagger2(normalized, report)
	} else {
		err = d.decodeOpenAPI3(normalized)
	}
	if err != nil {
		return err
	}
	d.OpenAPI = "3.1.0"
	if d.Components == nil {
		d.Components = &openapi3.Components{}
	}
	if d.Components.Schemas, err = decodeEntries[openapi3.SchemaRef](schemas); err != nil {
		return err
	}
	d.link()
	return nil
}

func (d *Document) decodeOpenAPI3(normalized *yaml.Node) error {
	paths, rest := mapping(), mapping()
	for pair := range slices.Chunk(normalized.Content, 2) {
		if pair[0].Value == "paths" {
			paths = pair[1]
		} else {
			rest.Content = append(rest.Content, pair...)
		}
	}
	splitLargeMappings(rest)
	if err := rest.Decode(&d.T); err != nil {
		return err
	}
	items, err := decodeEntries[openapi3.PathItem](paths)
	d.Paths = openapi3.NewPathsWithCapacity(len(items))
	for path, item := range items {
		d.Paths.Set(path, item)
	}
	return err
}

// decodeEntries decodes the values of a mapping in parallel.
func decodeEntries[T any](m *yaml.Node) (map[string]*T, error) {
	pairs := slices.Collect(slices.Chunk(m.Content, 2))
	entries := make(map[string]*T, len(pairs))
	for _, pair := range pairs {
		entries[pair[0].Value] = new(T)
		splitLargeMappings(pair[1]) // values share nodes, so this must finish before decoding starts
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pair := range pairs {
		group.Go(func() error { return pair[1].Decode(entries[pair[0].Value]) })
	}
	return entries, group.Wait()
}

// maxMappingKeys is the size of the largest mapping that is passed to the YAML decoder.
const maxMappingKeys = 128

// splitLargeMappings rewrites each large mapping under n as an equivalent YAML merge (<<) of small
// ones. The YAML decoder compares every key of a mapping with every other, and kin-openapi cannot
// turn that check off, so a mapping of 100,000 schemas would take a minute.
func splitLargeMappings(n *yaml.Node) {
	for _, child := range n.Content {
		splitLargeMappings(child)
	}
	if n.Kind != yaml.MappingNode || len(n.Content) <= 2*maxMappingKeys {
		return
	}
	parts := sequence()
	for pairs := range slices.Chunk(n.Content, 2*maxMappingKeys) {
		part := mapping()
		part.Content = pairs
		parts.Content = append(parts.Content, part)
	}
	n.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!merge", Value: "<<"}, parts}
}
