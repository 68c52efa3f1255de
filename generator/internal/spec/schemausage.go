package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// IsPatch reports whether a request body is a partial update, in which an omitted field keeps its
// value. MERGE is the PATCH of OData version 2.
func IsPatch(method, media string) bool {
	return strings.EqualFold(method, "PATCH") || strings.EqualFold(method, "MERGE") || isMergePatch(media)
}

func isMergePatch(media string) bool { return strings.Contains(strings.ToLower(media), "merge-patch") }

// Usage tells which schemas are used only in patch bodies. It is computed from the files as they
// are written, so it also covers the operations that include and exclude leave out.
type Usage struct {
	files *files
	// shared holds the nodes that are reachable from anything other than the body of a patch.
	shared nodeSet
	// mergePatched holds the nodes that are reachable from a body with a merge-patch media type.
	mergePatched nodeSet
	// properties holds the property names of the shared objects, keyed by their required names.
	properties map[string]map[string]bool
}

type nodeSet map[*tree.Node]bool

// Usage walks all operations. The given schemas always count as shared.
func (d *Document) Usage(shared []*Place) *Usage {
	u := &Usage{files: d.files, shared: nodeSet{}, mergePatched: nodeSet{}, properties: map[string]map[string]bool{}}
	// An error in a file that only unselected operations refer to must not fail generation.
	d.files.report = &diag.List{}
	for _, at := range shared {
		u.mark(u.shared, at.source)
	}
	for _, path := range slices.Concat(u.entries(d.Root.Get("paths")), d.Root.Get("x-ms-paths").Entries()) {
		var inherited []*tree.Node
		var operations []tree.Field
		for _, field := range u.entries(path.Value) {
			switch {
			case field.Key == "parameters":
				inherited = append(inherited, field.Value.Elements()...)
			case field.Key == "additionalOperations":
				operations = append(operations, field.Value.Entries()...)
			case isMethod(field.Key):
				operations = append(operations, field)
			}
		}
		for _, op := range operations {
			u.operation(op.Key, u.resolved(op.Value), inherited)
		}
	}
	for n := range u.shared {
		u.addObject(n.Get("required").Strings(), n.Get("properties").Keys())
	}
	return u
}

// IsShared reports whether a schema is used anywhere other than in the body of a patch.
func (u *Usage) IsShared(at *Place) bool { return u.shared[at.source] }

// IsMergePatched reports whether a schema is used in a body with a merge-patch media type.
func (u *Usage) IsMergePatched(at *Place) bool { return u.mergePatched[at.source] }

// HasSharedLookalike reports whether shared objects require exactly the same names and have at
// least half of the properties. That happens when a tool has inlined every $ref of a spec.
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
	requestBody := u.resolved(op.Get("requestBody"))
	for _, media := range u.entries(requestBody.Get("content")) {
		body(media.Key, media.Value)
	}
	if requestBody.Get("content") == nil {
		body("", requestBody) // a $ref to a schema, which is read as the JSON body
	}

	var form, required []string // the names of Swagger 2.0 formData parameters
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

// mark adds n, and every node that its keywords lead to, to a set.
func (u *Usage) mark(set nodeSet, n *tree.Node) {
	for stack := []*tree.Node{n}; len(stack) > 0; {
		n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if n == nil || set[n] {
			continue
		}
		set[n] = true
		stack = append(stack, n.Items...)
		for _, field := range n.Fields {
			switch field.Key {
			case "$ref", "defaultMapping":
				stack = append(stack, u.files.referent(field.Value))
			case "mapping":
				for _, value := range field.Value.Entries() {
					stack = append(stack, u.files.referent(value.Value))
				}
			case "properties", "patternProperties", "content", "headers":
				for _, entry := range u.entries(field.Value) {
					stack = append(stack, entry.Value)
				}
			case "schema", "itemSchema", "allOf", "oneOf", "anyOf", "discriminator",
				"items", "prefixItems", "additionalItems", "additionalProperties", "unevaluatedProperties":
				stack = append(stack, field.Value)
			}
		}
	}
}

// resolved returns the object at the end of a chain of references.
func (u *Usage) resolved(n *tree.Node) *tree.Node {
	for range maxChain {
		next := u.files.referent(n.Get("$ref"))
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// entries returns the fields of a mapping, followed by the fields of its $ref's target.
func (u *Usage) entries(n *tree.Node) []tree.Field {
	if target := u.resolved(n); target != n {
		return slices.Concat(n.Entries(), target.Entries())
	}
	return n.Entries()
}
