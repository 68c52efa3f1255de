// Package spec reads an API description into one resolved OpenAPI 3 document.
//
// A third of real descriptions are invalid, so validation cannot be the gate.
// The files are first read as plain trees and copied, under a grammar of what a
// client needs, into a clean tree: what has one sensible meaning is repaired with
// a warning, and every $ref is checked and its target brought in, whichever
// file holds it. kin-openapi then reads the clean tree and converts Swagger 2.0.
// With lower, this is the only package that imports it.
package spec

import (
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/overlay"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// Options are the client's configuration, of which this package uses what a
// description may refer to, the overlays, the selectors and the facts.
type Options = config.Client

// Document is a description as OpenAPI 3, with every reference linked.
type Document struct {
	*openapi3.T
	// Root is the main file as it was read.
	Root *tree.Node
	// Options are those that it was read with.
	Options Options
	// Named are the schemas that the main file names, in the order of their names.
	Named []Named

	places []*Place
	files  *files
}

// Named is a schema under components/schemas or definitions.
type Named struct {
	// Place differs from the schema's own where a YAML alias gives it two names.
	Place  *Place
	Schema *openapi3.Schema
}

// PlaceOf tells where an object of the document came from, given its extensions.
func (d *Document) PlaceOf(extensions map[string]any) *Place {
	text, _ := extensions[placeKey].(string)
	i, err := strconv.Atoi(text)
	if err != nil {
		return nil
	}
	return d.places[i]
}

// Size is the number of objects in the document.
func (d *Document) Size() int { return len(d.places) }

// Load reads the description in the named file. It returns nil after recording
// an error.
func Load(name string, opts Options, report *diag.List) *Document {
	data, err := tree.ReadFile(name)
	if err != nil {
		report.Errorf(diag.Position{File: name}, "cannot read the description: %v", err)
		return nil
	}
	return Parse(name, data, opts, report)
}

// Parse is Load for a file that has been read.
func Parse(name string, data []byte, opts Options, report *diag.List) *Document {
	root := tree.Parse(name, data, report)
	if root != nil && len(opts.Overlays) > 0 {
		root = overlay.Apply(root, opts.Overlays, report)
	}
	if root == nil {
		return nil
	}
	v, ok := versionOf(root, report)
	if !ok {
		return nil
	}
	setFacts(root, opts.Facts)
	c := newCleaner(v, newFiles(root, len(data), opts, report), report)
	c.selection = &selection{Client: opts}
	clean, named := c.document(root)
	schemas := c.components()
	c.selection.check(report)
	if report.Failed() {
		return nil
	}
	doc := &Document{Root: root, Options: opts, places: c.places, files: c.files}
	if err := doc.decode(v, clean, schemas, report); err != nil {
		report.Errorf(root.Position(), "cannot read the description: %v", err)
		return nil
	}
	for _, n := range named {
		doc.Named = append(doc.Named, Named{n.place, doc.Components.Schemas[n.key].Value})
	}
	return doc
}

type version int

const (
	swagger2 version = iota
	openapi30
	openapi31 // and later, whose schemas are JSON Schema 2020-12
)

func versionOf(root *tree.Node, report *diag.List) (version, bool) {
	declared := root.Get("openapi")
	if declared == nil {
		declared = root.Get("swagger")
	}
	if declared == nil {
		report.Errorf(root.Position(), `not an API description: it has no "openapi" or "swagger" key at the top`)
		return 0, false
	}
	major, rest, _ := strings.Cut(declared.String(), ".")
	switch minor, _, _ := strings.Cut(rest, "."); {
	case major == "2":
		return swagger2, true
	case major == "3" && (minor == "0" || minor == ""):
		return openapi30, true
	case major == "3":
		return openapi31, true
	}
	report.Errorf(declared.Position(), "version %q is not supported; sturdy reads Swagger 2.0 and OpenAPI 3.0 to 3.2", declared.String())
	return 0, false
}
