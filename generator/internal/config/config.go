// Package config reads, checks and edits sturdy.yaml. Later stages check that each selector
// matches something. Of the generator's packages, it imports only tree and diag.
package config

import (
	_ "embed" // for Schema
	"path/filepath"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// FileName is the file that is read when no spec is named.
const FileName = "sturdy.yaml"

// Schema is the JSON Schema of sturdy.yaml, for editors.
//
//go:embed sturdy.schema.json
var Schema string

// Client says what to generate. Only Spec and Out are required.
type Client struct {
	// Spec is the spec's main file, and Out is the client's directory.
	Spec, Out string
	// Package defaults to the package of the Go files in Out, or else to Out's name.
	Package string
	// AllowOutsideRefs lets a $ref read files outside the spec's Go module or, if there is no
	// module, outside its directory.
	AllowOutsideRefs bool
	// AllowRemoteRefs lets a $ref fetch http and https URLs.
	AllowRemoteRefs bool
	// MapRefs lists the URLs that are read from local directories.
	MapRefs []RefMapping

	// Overlays are OpenAPI Overlay files, applied in order.
	Overlays []string
	// UnsavedOverlays holds the content of those Overlays that are not on disk yet, by name.
	UnsavedOverlays  map[string][]byte
	Include, Exclude []*Selector
	// Extensions are the x-sturdy extensions to set at the root of the spec.
	Extensions []tree.Field
	// Operations is sorted from the least to the most specific selector, so later entries win.
	Operations []OperationSettings
	// Names, Types and Relax hold the entries of the settings with those names.
	Names, Types, Relax []tree.Field
	// These hold the params, operations and skip under probe.
	ProbeParams                []tree.Field
	ProbeOperations, ProbeSkip []string
}

// WithRefSettings returns c with the settings of flags that say which files a $ref may read.
func (c Client) WithRefSettings(flags Client) Client {
	c.AllowOutsideRefs = c.AllowOutsideRefs || flags.AllowOutsideRefs
	c.AllowRemoteRefs = c.AllowRemoteRefs || flags.AllowRemoteRefs
	c.MapRefs = slices.Concat(c.MapRefs, flags.MapRefs)
	return c
}

// OperationSettings holds the x-sturdy extensions to set on the operations that a selector matches.
type OperationSettings struct {
	*Selector
	Extensions []tree.Field
}

// The known keys. Each key of an operation sets the extension "x-sturdy-" + key.
var (
	clientKeys = []string{
		"spec", "out", "package", "allow-outside-refs", "allow-remote-refs", "map-refs", "overlays", "include", "exclude",
		"connection", "classify", "error-field", "operations", "names", "types", "relax", "probe",
	}
	selectorKeys  = []string{ByTag, ByOperation, ByPath}
	operationKeys = []string{"health-check", "idempotent", "paging", "classify", "error-field"}
)

// Load reads the clients that a file lists, or returns nil after recording an error. Paths in the
// file are relative to the file.
func Load(name string, report *diag.List) []Client {
	data, err := tree.ReadFile(name)
	if err != nil {
		report.Errorf(diag.Position{File: name}, `cannot read the configuration: %v; name a spec, or run "sturdy init SPEC"`, err)
		return nil
	}
	var parsing diag.List
	root := tree.Parse(name, data, &parsing)
	for _, d := range parsing.Grouped() {
		// A repeated key is only a warning in a vendor's spec, but the user can fix this file.
		report.Errorf(d.Position, "%s", d.Message)
	}
	if root == nil {
		return nil
	}
	r := reader{dir: filepath.Dir(name), report: report}
	nodes := []*tree.Node{root}
	if list := root.Get("clients"); list != nil {
		r.checkKeys(root, "a file with clients", []string{"clients"})
		if nodes = list.Items; len(nodes) == 0 {
			report.Errorf(list.Position(), "clients must be a list of at least one client")
		}
	}
	var clients []Client
	for _, n := range nodes {
		c := r.client(n)
		if slices.ContainsFunc(clients, func(other Client) bool { return other.Out == c.Out }) {
			report.Errorf(n.Position(), "another client is written to %s too; give each its own out", c.Out)
		}
		clients = append(clients, c)
	}
	if report.Failed() {
		return nil
	}
	return clients
}

func (r reader) client(n *tree.Node) Client {
	r.checkKeys(n, "a client", clientKeys)
	c := Client{
		Spec: r.path(r.text(n, "spec")), Out: r.path(r.text(n, "out")), Package: r.text(n, "package"),
		AllowOutsideRefs: r.flag(n, "allow-outside-refs"), AllowRemoteRefs: r.flag(n, "allow-remote-refs"),
		Include: r.selectors(n, "include"), Exclude: r.selectors(n, "exclude"),
		Extensions: extensions(n, "connection", "classify", "error-field"),
		Names:      r.stringMap(n, "names"), Types: r.stringMap(n, "types"), Relax: r.stringMap(n, "relax"),
	}
	r.checkKeys(n.Get("probe"), "probe", []string{"params", "operations", "skip"})
	c.ProbeParams = r.mapping(n.Get("probe"), "params")
	for _, name := range r.stringList(n.Get("probe"), "operations") {
		c.ProbeOperations = append(c.ProbeOperations, name.Text)
	}
	for _, name := range r.stringList(n.Get("probe"), "skip") {
		c.ProbeSkip = append(c.ProbeSkip, name.Text)
	}
	if c.Out == "" {
		c.Out = r.dir
	}
	for _, field := range r.stringMap(n, "map-refs") {
		mapping, err := NewRefMapping(field.Key, r.path(field.Value.String()))
		if err != nil {
			r.report.Errorf(field.Position(), "map-refs: %v", err)
		}
		c.MapRefs = append(c.MapRefs, mapping)
	}
	for _, overlay := range r.stringList(n, "overlays") {
		c.Overlays = append(c.Overlays, r.path(overlay.Text))
	}
	for _, field := range r.mapping(n, "operations") {
		r.checkKeys(field.Value, "an operation", operationKeys)
		selector := NewSelector(ByOperation, field.Key, field.Position())
		c.Operations = append(c.Operations, OperationSettings{selector, extensions(field.Value, operationKeys...)})
	}
	slices.SortStableFunc(c.Operations, func(a, b OperationSettings) int { return a.specificity() - b.specificity() })
	if n.Kind == tree.Map && n.Get("spec").String() == "" && !r.report.Failed() {
		r.report.Errorf(n.Position(), "spec is missing; set it to the spec's main file")
	}
	return c
}

func (r reader) selectors(owner *tree.Node, key string) []*Selector {
	n := owner.Get(key)
	if n == nil {
		return nil
	}
	r.checkKeys(n, key, selectorKeys)
	var selectors []*Selector
	for _, by := range selectorKeys {
		for _, pattern := range r.stringList(n, by) {
			selectors = append(selectors, NewSelector(by, pattern.Text, pattern.Position()))
		}
	}
	if selectors == nil && key == "include" && !r.report.Failed() {
		r.report.Errorf(n.Position(), "include lists nothing; add tags, operations or paths, or remove it")
	}
	return selectors
}

// extensions returns the fields of n with the given keys, renamed to x-sturdy- extensions.
func extensions(n *tree.Node, keys ...string) (out []tree.Field) {
	for _, field := range n.Entries() {
		if slices.Contains(keys, field.Key) && field.Value.Kind != tree.Null {
			field.Key = "x-sturdy-" + field.Key
			out = append(out, field)
		}
	}
	return out
}
