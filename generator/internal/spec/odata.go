package spec

import (
	"github.com/sturdy/sturdy/generator/internal/csdl"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// parseMain returns the tree of the main file, or nil after recording an error. The documents that
// OData's $metadata refers to are opened under the same rules as the files of any other spec.
func parseMain(name string, data []byte, opts Options, report *diag.List) *tree.Node {
	if !tree.IsXML(data) {
		return tree.Parse(name, data, report)
	}
	references := newFiles(tree.Unparsed(name, nil), len(data), opts, report)
	references.keepsText = true
	opened := map[string]*file{name: references.main}
	return csdl.Convert(name, data, func(from, uri string) (string, []byte, error) {
		f, err := references.open(opened[from], uri)
		if err != nil {
			return "", nil, err
		}
		opened[f.root.Position().File] = f
		return f.root.Position().File, []byte(f.root.Text), nil
	}, report)
}
