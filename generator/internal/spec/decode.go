package spec

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// decode has kin-openapi read the clean tree and the schemas that it refers to.
func (d *Document) decode(v version, clean, schemas *yaml.Node, report *diag.List) error {
	var err error
	if v == swagger2 {
		err = d.convert(clean, report)
	} else {
		err = d.decode3(clean)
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

func (d *Document) decode3(clean *yaml.Node) error {
	paths, rest := mapping(), mapping()
	for pair := range slices.Chunk(clean.Content, 2) {
		if pair[0].Value == "paths" {
			paths = pair[1]
		} else {
			rest.Content = append(rest.Content, pair...)
		}
	}
	batch(rest)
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

// decodeEntries reads the values of a mapping on every core.
func decodeEntries[T any](m *yaml.Node) (map[string]*T, error) {
	pairs := slices.Collect(slices.Chunk(m.Content, 2))
	for _, pair := range pairs {
		batch(pair[1]) // values share nodes, so none may change once decoding has begun
	}
	values, errs := make([]T, len(pairs)), make([]error, len(pairs))
	var taken atomic.Int64
	var group sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(pairs)); i = taken.Add(1) - 1 {
				errs[i] = pairs[i][1].Decode(&values[i])
			}
		})
	}
	group.Wait()
	entries := make(map[string]*T, len(pairs))
	for i, pair := range pairs {
		entries[pair[0].Value] = &values[i]
	}
	return entries, cmp.Or(errs...)
}
