// Package config reads sturdy.yaml. It checks the file's form; whether a selector
// matches anything is for the stage that uses it. It imports only tree and diag.
package config

import (
	"path/filepath"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// FileName is the file that is read when no description is named.
const FileName = "sturdy.yaml"

// Client says what to generate. Spec and Out are all that it needs.
type Client struct {
	// Spec is the description's main file, and Out the client's folder.
	Spec, Out string
	// Package defaults to that of the Go files in Out, or else to Out's name.
	Package string
	// AllowOutsideRefs lets a $ref read files outside the description's Go module,
	// or outside its folder where there is no module.
	AllowOutsideRefs bool
	// AllowRemoteRefs lets a $ref fetch http and https URLs.
	AllowRemoteRefs bool

	// Overlays are OpenAPI Overlay files, applied in order.
	Overlays         []string
	Include, Exclude []*Selector
	// Facts holds the x-sturdy extensions to set at the description's root.
	Facts []tree.Field
	// Operations set extensions on operations.
	Operations []Facts
	// Names, Types and Relax adjust what stands at the place in each key.
	Names, Types, Relax []tree.Field
}

// Facts are extensions for the operations that a selector matches.
type Facts struct {
	*Selector
	Extensions []tree.Field
}

// The keys of a client, of a list of selectors, and of an operation's facts. Each
// fact stands for the extension of its name after "x-sturdy-".
var (
	clientKeys = []string{
		"spec", "out", "package", "allow-outside-refs", "allow-remote-refs", "overlays", "include", "exclude",
		"connection", "classify", "error-field", "operations", "names", "types", "relax",
	}
	selectorKeys = []string{string(ByTag), string(ByOperation), string(ByPath)}
	factKeys     = []string{"health-check", "idempotent", "paging", "classify", "error-field"}
)

// Load reads the clients that a file lists. Its paths are relative to the file. It
// returns nil after recording an error.
func Load(name string, report *diag.List) []Client {
	data, err := tree.ReadFile(name)
	if err != nil {
		report.Errorf(diag.Position{File: name}, "cannot read the configuration: %v; name a description, or write the file with \"sturdy init SPEC\"", err)
		return nil
	}
	var parsing diag.List
	root := tree.Parse(name, data, &parsing)
	for _, d := range parsing.Grouped() {
		// A repeated key may be the vendor's to fix in a description, but not here.
		report.Errorf(d.Position, "%s", d.Message)
	}
	if root == nil {
		return nil
	}
	r := reader{dir: filepath.Dir(name), report: report}
	nodes := []*tree.Node{root}
	if list := root.Get("clients"); list != nil {
		r.keys(root, "a file with clients", []string{"clients"})
		if nodes = list.Items; len(nodes) == 0 {
			report.Errorf(list.Position(), "clients must be a list with one client or more")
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
	r.keys(n, "a client", clientKeys)
	c := Client{
		Spec: r.path(r.text(n, "spec")), Out: r.path(r.text(n, "out")), Package: r.text(n, "package"),
		AllowOutsideRefs: r.flag(n, "allow-outside-refs"), AllowRemoteRefs: r.flag(n, "allow-remote-refs"),
		Include: r.selectors(n, "include"), Exclude: r.selectors(n, "exclude"),
		Facts: extensions(n, "connection", "classify", "error-field"),
		Names: r.texts(n, "names"), Types: r.texts(n, "types"), Relax: r.texts(n, "relax"),
	}
	if c.Out == "" {
		c.Out = r.dir
	}
	for _, overlay := range r.list(n, "overlays") {
		c.Overlays = append(c.Overlays, r.path(overlay.Text))
	}
	for _, m := range r.mapping(n, "operations") {
		r.keys(m.Value, "an operation", factKeys)
		c.Operations = append(c.Operations, Facts{newSelector(ByOperation, m.Key, m.Position()), extensions(m.Value, factKeys...)})
	}
	if n.Kind == tree.Map && n.Get("spec").String() == "" && !r.report.Failed() {
		r.report.Errorf(n.Position(), "spec is missing; set it to the description's file")
	}
	return c
}

func (r reader) selectors(owner *tree.Node, key string) []*Selector {
	n := owner.Get(key)
	if n == nil {
		return nil
	}
	r.keys(n, key, selectorKeys)
	var selectors []*Selector
	for _, by := range selectorKeys {
		for _, pattern := range r.list(n, by) {
			selectors = append(selectors, newSelector(By(by), pattern.Text, pattern.Position()))
		}
	}
	if selectors == nil && key == "include" && !r.report.Failed() {
		r.report.Errorf(n.Position(), "include lists nothing; add tags, operations or paths, or remove it")
	}
	return selectors
}

func extensions(n *tree.Node, keys ...string) []tree.Field {
	var out []tree.Field
	for _, m := range n.Entries() {
		if slices.Contains(keys, m.Key) && m.Value.Kind != tree.Null {
			m.Key = "x-sturdy-" + m.Key
			out = append(out, m)
		}
	}
	return out
}
