// Package spec reads a Swagger 2.0 or OpenAPI 3 spec, or the $metadata of an OData service, into
// one resolved OpenAPI 3 document.
//
// A third of real specs are invalid, so the package does not validate them. It copies the parts that
// a client needs (grammar.go) into a normalized tree. On the way, it repairs mistakes that have one
// sensible meaning, with a warning, and resolves every $ref, whichever file holds the target.
// kin-openapi then decodes the normalized tree and converts Swagger 2.0.
//
// Of the generator's packages, it imports only tree, diag, config, overlay and csdl.
package spec

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/overlay"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// Options is the client's configuration. This package uses the overlays, the selectors, the
// extensions, and the settings for $ref.
type Options = config.Client

// Document is a spec in the form of OpenAPI 3, with every reference linked to its target.
type Document struct {
	*openapi3.T
	// Root is the main file, with overlays applied but without repairs.
	Root    *tree.Node
	Options Options
	// Named lists the schemas that the main file names, sorted by name.
	Named []Named

	places []*Place
	files  *files
}

// Named is a schema under components/schemas or definitions.
type Named struct {
	// Place differs from the schema's own place if a YAML alias gives the schema two names.
	Place  *Place
	Schema *openapi3.Schema
	key    string // the schema's key among the components of the normalized tree
}

// PlaceOf returns the place of the kin-openapi object that has the given extensions, or nil.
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

// Load reads the spec in the named file. It returns nil after recording an error.
func Load(name string, opts Options, report *diag.List) *Document {
	data, ok := readMain(name, report)
	if !ok {
		return nil
	}
	return Parse(name, data, opts, report)
}

func readMain(name string, report *diag.List) ([]byte, bool) {
	data, err := tree.ReadFile(name)
	switch {
	case err != nil && (strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://")):
		name, _, _ = strings.Cut(name, "//") // the rest may hold credentials
		report.Errorf(diag.Position{File: name + "//…"}, "cannot read a spec from a URL; save it as a file in your module, and name that file")
	case err != nil:
		report.Errorf(diag.Position{File: name}, "cannot read the spec: %v", err)
	default:
		return data, true
	}
	return nil, false
}

// newNormalizer parses the main file and applies the overlays. It returns nil after recording an error.
func newNormalizer(name string, data []byte, opts Options, report *diag.List) *normalizer {
	root := parseMain(name, data, opts, report)
	if root == nil {
		return nil
	}
	mainEdits, otherEdits := overlay.Read(opts.Overlays, opts.UnsavedOverlays, report)
	if root = mainEdits.Apply(root, report); root == nil {
		return nil
	}
	v, ok := versionOf(root, report)
	if !ok {
		return nil
	}
	setRootExtensions(root, opts.Extensions)
	files := newFiles(root, len(data), opts, report)
	for _, edits := range otherEdits {
		if !files.edit(edits) {
			return nil
		}
	}
	return &normalizer{
		version: v, files: files, report: report, selection: &selection{Client: opts},
		done: map[nodeAs]normalizedNode{}, keys: map[*tree.Node]string{},
	}
}

// Parse is like Load for a file that has already been read.
func Parse(name string, data []byte, opts Options, report *diag.List) *Document {
	c := newNormalizer(name, data, opts, report)
	if c == nil {
		return nil
	}
	root := c.files.main.root
	normalized, named := c.document(root)
	schemas := c.components()
	if c.reportFaults(c.relevantFaults(), initAdvice); !report.Failed() {
		c.checkChains()
	}
	c.selection.check(report)
	if report.Failed() {
		return nil
	}
	doc := &Document{Root: root, Options: opts, Named: named, places: c.places, files: c.files}
	if err := doc.decode(c.version, normalized, schemas, report); err != nil {
		report.Errorf(root.Position(), "cannot read the spec: %v", err)
		return nil
	}
	for i, n := range named {
		named[i].Schema = doc.Components.Schemas[n.key].Value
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
	declared := cmp.Or(root.Get("openapi"), root.Get("swagger"))
	if declared == nil && (root.Get("$Version") != nil || root.Get("@odata.context") != nil || root.Get("d").Get("EntitySets") != nil) {
		report.Errorf(root.Position(), "this is JSON from an OData service; save the XML at the service's root URL followed by /$metadata")
		return 0, false
	}
	if declared == nil {
		report.Errorf(root.Position(), `not an OpenAPI spec: it has no "openapi" or "swagger" key at the top`)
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
	report.Errorf(declared.Position(), "version %q is not supported; sturdy reads Swagger 2.0 and OpenAPI 3.0 to 3.2", declared)
	return 0, false
}
