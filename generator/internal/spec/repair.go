package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// nullIsEmpty reads a key with nothing after it, such as "204:", as an empty object.
func nullIsEmpty(_ *normalizer, n *tree.Node, _ *Place) *tree.Node {
	if n.Kind == tree.Null {
		return n.NewMap()
	}
	return n
}

func repairDocument(c *normalizer, n *tree.Node, _ *Place) *tree.Node {
	paths := n.Get("paths")
	if paths.Get("$ref").Is(tree.String) {
		paths = c.resolvedCopy(mapObject, paths)
		n = n.With("paths", paths)
	}
	if paths != nil && paths.Kind != tree.Map && paths.Kind != tree.Null {
		c.report.Errorf(paths.Position(), "paths must be a mapping from each path to its operations, not %s", paths.Kind)
		return nil
	}
	// Microsoft's Swagger 2.0 specs use x-ms-paths for paths that differ only in their query.
	if more := n.Get("x-ms-paths"); more.Is(tree.Map) {
		n = n.With("paths", cmp.Or(paths, more).MergedWith(more))
	}
	if host := n.Get("host"); strings.Contains(host.String(), "/") {
		c.report.Warnf(host.Position(), "host %q is more than a host name; only the name is used", host.Text)
		withoutScheme := strings.SplitN(host.Text, "://", 2)
		name, _, _ := strings.Cut(withoutScheme[len(withoutScheme)-1], "/")
		n = n.With("host", host.NewString(name))
	}
	return n
}

func repairPath(c *normalizer, n *tree.Node, _ *Place) *tree.Node {
	out := n
	for _, field := range n.Fields {
		isOperation := field.Value.Get("responses") != nil || field.Value.Get("operationId") != nil
		switch lower := strings.ToLower(field.Key); {
		case field.Key != lower && isMethod(field.Key) && out.Get(lower) == nil:
			c.report.Warnf(field.Position(), "method %q is read as %q", field.Key, lower)
			out = out.Without(field.Key).With(lower, field.Value)
		case pathObject.keys[field.Key] == nil && isOperation && !strings.HasPrefix(field.Key, "x-"):
			c.addBadMethod(field, fmt.Errorf("%q looks like an operation but is not an OpenAPI method; "+
				"correct it, or move it under additionalOperations", field.Key))
		}
	}
	for _, field := range n.Get("additionalOperations").Entries() {
		if isMethod(field.Key) && out.Get(strings.ToLower(field.Key)) != nil {
			c.addBadMethod(field, fmt.Errorf("the path has two %s operations; remove one", field.Key))
		}
	}
	return out
}

// repairOperation handles a request body that is written in the style of the other OpenAPI version.
func repairOperation(c *normalizer, n *tree.Node, at *Place) *tree.Node {
	n = nullIsEmpty(c, n, nil)
	c.grow(c.inheritedValues(n, at.Parent.Node), n)
	if body := n.Get("requestBody"); body.Is(tree.Map) && c.version == swagger2 {
		return withBodyParameter(c, n, body)
	}
	if c.version == swagger2 || n.Get("requestBody") != nil {
		return n
	}
	for _, p := range n.Get("parameters").Elements() {
		if schema := p.Get("schema"); p.Get("in").String() == "body" && schema != nil {
			c.report.Warnf(p.Position(), `"in: body" belongs to Swagger 2.0; it is read as a JSON requestBody`)
			rest := slices.DeleteFunc(slices.Clone(n.Get("parameters").Items), func(q *tree.Node) bool { return q == p })
			body := p.With("content", schema.NestedIn("application/json", "schema"))
			return n.With("requestBody", body).With("parameters", p.NewList(rest...))
		}
	}
	return n
}

// withBodyParameter turns the requestBody of a Swagger 2.0 operation into a parameter. If the
// operation also has a body parameter, that one comes first, and so is the one that is used.
func withBodyParameter(c *normalizer, operation, body *tree.Node) *tree.Node {
	c.report.Warnf(body.Position(), `Swagger 2.0 has no requestBody; it is read as a parameter with "in: body"`)
	body = c.resolvedCopy(bodyObject, body)
	p := body.Without("content").With("in", body.NewString("body")).With("name", body.NewString("body"))
	content, parameters := body.Get("content"), operation.Get("parameters").Elements()
	hasBody := slices.ContainsFunc(parameters, func(other *tree.Node) bool {
		in := cmp.Or(c.files.referent(other.Get("$ref")), other).Get("in").String()
		return strings.EqualFold(in, "body") || strings.EqualFold(in, "formData")
	})
	if mediaTypes := content.Keys(); mediaTypes != nil && !hasBody {
		media := mediaTypes[max(0, slices.Index(mediaTypes, "application/json"))]
		p.Set("schema", cmp.Or(content.Get(media).Get("schema"), body.NewMap()))
		operation = operation.With("consumes", body.NewList(body.NewString(media)))
	}
	return operation.With("parameters", body.NewList(append(slices.Clone(parameters), p)...))
}

func repairParameter(c *normalizer, n *tree.Node, at *Place) *tree.Node {
	if n.Kind != tree.Map {
		return n
	}
	known := []string{"path", "query", "header", "cookie", "querystring"}
	if c.version == swagger2 {
		known = []string{"path", "query", "header", "cookie", "body", "formData"}
	}
	in, name := n.Get("in").String(), n.Get("name").String()
	i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, in) })
	switch {
	case i < 0:
		c.report.Warnf(n.Position(), `parameter %q has "in: %s", which is not one of %s; it is left out`,
			name, in, strings.Join(known, ", "))
		return nil
	case name == "" && known[i] != "body" && known[i] != "querystring":
		c.report.Warnf(n.Position(), "a parameter has no name; it is left out")
		return nil
	case known[i] != in:
		n = n.With("in", n.NewString(known[i]))
	}
	if content := n.Get("content"); content != nil && n.Get("schema") != nil {
		c.report.Warnf(content.Position(), "parameter %q has both schema and content; its schema is used", name)
		n = n.Without("content")
	}
	if content := n.Get("content"); content != nil && c.version == swagger2 {
		c.report.Warnf(content.Position(), "Swagger 2.0 has no content in a parameter; the schema inside it is used, if there is one")
		schema := schemaIn(n)
		if n = n.Without("content"); schema != nil {
			n.Set("schema", schema)
		}
	}
	return withSchema(c, n, at)
}

// withSchema builds the schema of a parameter or header from keywords, such as type, that are
// written directly on it. That is correct in Swagger 2.0, and a common mistake in OpenAPI 3.
func withSchema(_ *normalizer, n *tree.Node, _ *Place) *tree.Node {
	if n.Kind != tree.Map || n.Get("schema") != nil || n.Get("content") != nil {
		return n
	}
	return n.With("schema", n.Without("required", "description", "deprecated", "x-go-name"))
}

func repairResponse(c *normalizer, n *tree.Node, _ *Place) *tree.Node {
	n = nullIsEmpty(c, n, nil)
	schema, content := n.Get("schema"), n.Get("content")
	switch {
	case c.version != swagger2 && schema != nil && content == nil:
		c.report.Warnf(schema.Position(), "a response's schema belongs under content; it is read as JSON")
		n = n.With("content", schema.NestedIn("application/json", "schema"))
	case c.version == swagger2 && schema == nil && schemaIn(n) != nil:
		c.report.Warnf(content.Position(), "Swagger 2.0 has no content in a response; its schema is used")
		n = n.With("schema", schemaIn(n))
	}
	return n
}

// schemaIn finds the schema of a parameter, header, body or response.
func schemaIn(n *tree.Node) *tree.Node {
	content := n.Get("content")
	if schema := cmp.Or(n.Get("schema"), content.Get("application/json").Get("schema")); schema != nil {
		return schema
	}
	for _, field := range content.Entries() {
		if schema := field.Value.Get("schema"); schema != nil {
			return schema
		}
	}
	return nil
}
