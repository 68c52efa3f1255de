package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// IsPatch reports whether a body describes a change, in which a field that is left
// out keeps its value. MERGE is the PATCH of OData version 2.
func IsPatch(method, media string) bool {
	return strings.EqualFold(method, "PATCH") || strings.EqualFold(method, "MERGE") || isMergePatch(media)
}

func isMergePatch(media string) bool { return strings.Contains(strings.ToLower(media), "merge-patch") }

// Usage tells how the operations of a spec use its schemas. It is read from the files
// as they are written, so it covers the operations that a selection leaves out.
type Usage struct {
	files *files
	// shared holds what a response, or a request other than a patch, reaches.
	shared map[*tree.Node]bool
	// mergePatched holds what a body with a merge-patch media type reaches.
	mergePatched map[*tree.Node]bool
	// properties holds those of the shared objects, by the names that they require.
	properties map[string]map[string]bool
}

// Usage walks all operations. The given schemas count as shared in any case.
func (d *Document) Usage(shared []*Place) *Usage {
	u := &Usage{files: d.files, shared: map[*tree.Node]bool{}, mergePatched: map[*tree.Node]bool{}, properties: map[string]map[string]bool{}}
	// A fault in a file that only unselected operations refer to must not fail the client.
	d.files.report = &diag.List{}
	for _, at := range shared {
		u.mark(u.shared, at.source)
	}
	for _, path := range slices.Concat(u.entries(d.Root.Get("paths")), d.Root.Get("x-ms-paths").Entries()) {
		item := u.entries(path.Value)
		var inherited []*tree.Node
		var operations []tree.Field
		for _, m := range item {
			switch {
			case m.Key == "parameters":
				inherited = append(inherited, m.Value.Elements()...)
			case m.Key == "additionalOperations":
				operations = append(operations, m.Value.Entries()...)
			case isMethod(m.Key):
				operations = append(operations, m)
			}
		}
		for _, op := range operations {
			u.operation(op.Key, u.resolved(op.Value), inherited)
		}
	}
	for n := range u.shared {
		var required []string
		for _, name := range n.Get("required").Elements() {
			required = append(required, name.String())
		}
		u.addObject(required, n.Get("properties").Keys())
	}
	return u
}

// IsShared reports whether anything but the body of a patch reaches a schema.
func (u *Usage) IsShared(at *Place) bool { return u.shared[at.source] }

// IsMergePatched reports whether a body with a merge-patch media type reaches a schema.
func (u *Usage) IsMergePatched(at *Place) bool { return u.mergePatched[at.source] }

// HasSharedLookalike reports whether shared objects require just the same names and
// have most of the properties, as they do where a tool has written out every $ref.
func (u *Usage) HasSharedLookalike(required, properties []string) bool {
	theirs, common := u.properties[nameSet(required)], 0
	for _, name := range properties {
		if theirs[name] {
			common++
		}
	}
	return theirs != nil && 2*common >= len(properties)
}

func (u *Usage) addObject(required, properties []string) {
	if len(required) == 0 {
		return
	}
	key := nameSet(required)
	if u.properties[key] == nil {
		u.properties[key] = map[string]bool{}
	}
	for _, name := range properties {
		u.properties[key][name] = true
	}
}

func nameSet(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "\x00")
}

func (u *Usage) operation(method string, op *tree.Node, inherited []*tree.Node) {
	body := func(media string, n *tree.Node) {
		if !IsPatch(method, media) {
			u.mark(u.shared, n)
		} else if isMergePatch(media) {
			u.mark(u.mergePatched, n)
		}
	}
	for _, response := range u.entries(op.Get("responses")) {
		u.mark(u.shared, response.Value)
	}
	for _, media := range u.entries(u.resolved(op.Get("requestBody")).Get("content")) {
		body(media.Key, media.Value)
	}
	if n := u.resolved(op.Get("requestBody")); n != nil && n.Get("content") == nil {
		body("", n) // a $ref to a schema, which is read as the JSON body
	}

	var form, required []string // of Swagger 2.0's formData
	for _, p := range slices.Concat(op.Get("parameters").Elements(), inherited) {
		switch p = u.resolved(p); strings.ToLower(p.Get("in").String()) {
		case "body":
			consumes := cmp.Or(op.Get("consumes"), u.files.main.root.Get("consumes"))
			if len(consumes.Elements()) == 0 {
				body(consumes.String(), p)
			}
			for _, media := range consumes.Elements() {
				body(media.String(), p)
			}
		case "formdata":
			if form = append(form, p.Get("name").String()); p.Get("required").True() {
				required = append(required, p.Get("name").String())
			}
		default:
			u.mark(u.shared, p)
		}
	}
	if !IsPatch(method, "") {
		u.addObject(required, form)
	}
}

// mark adds n, and all that its keywords lead to, to a set.
func (u *Usage) mark(set map[*tree.Node]bool, n *tree.Node) {
	for stack := []*tree.Node{n}; len(stack) > 0; {
		n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if n == nil || set[n] {
			continue
		}
		set[n] = true
		stack = append(stack, n.Items...)
		for _, m := range n.Fields {
			switch m.Key {
			case "$ref", "defaultMapping":
				stack = append(stack, u.target(m.Value))
			case "mapping":
				for _, value := range m.Value.Entries() {
					stack = append(stack, u.target(value.Value))
				}
			case "properties", "patternProperties", "content", "headers":
				for _, entry := range u.entries(m.Value) {
					stack = append(stack, entry.Value)
				}
			case "schema", "itemSchema", "allOf", "oneOf", "anyOf", "discriminator",
				"items", "prefixItems", "additionalItems", "additionalProperties", "unevaluatedProperties":
				stack = append(stack, m.Value)
			}
		}
	}
}

// target returns nil for a reference that leads nowhere.
func (u *Usage) target(ref *tree.Node) *tree.Node {
	if !ref.Is(tree.String) {
		return nil
	}
	t, err := u.files.find(ref, ref.Text)
	if err != nil {
		return nil
	}
	return t.node
}

// resolved returns the object at the end of a chain of references.
func (u *Usage) resolved(n *tree.Node) *tree.Node {
	for range maxChain {
		next := u.target(n.Get("$ref"))
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// entries returns those of a mapping, and of the one that it refers to.
func (u *Usage) entries(n *tree.Node) []tree.Field {
	if target := u.resolved(n); target != n {
		return slices.Concat(n.Entries(), target.Entries())
	}
	return n.Entries()
}
