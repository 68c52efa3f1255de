// Package csdl converts the $metadata of an OData service, which is CSDL XML of version 2 or 4, to
// the tree of an OpenAPI 3.2 spec. Each node has the position of the element that it came from.
//
// The paths follow OASIS's mapping of OData to OpenAPI. What OpenAPI cannot say is in extensions
// that start with x-edm, which package lower reads. The package imports only diag and tree.
package csdl

import (
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

type element = tree.Element

// OpenFunc returns the name and content of the document at a URI, which is relative to the named file.
type OpenFunc func(from, uri string) (name string, data []byte, err error)

// A converter holds the state of one call of [Convert].
type converter struct {
	*index
	v2 bool

	derived         map[*element][]*element // all types below each type
	nameCounts      map[string]int          // of types, without their namespaces
	sets            map[*element][]*element // by entity type
	setsByName      map[string]*element
	associationSets map[string][]*element // by association
	overloads       map[string][]*element // by qualified name
	bound           map[binding][]*element
	called          map[*element]bool // the functions and actions that have an operation

	// schemas are the components so far, and pending the types whose components are still to be made.
	schemas    map[string]*tree.Node
	keys       map[*element]string
	pending    []*element
	properties int // of all components so far

	paths map[string]fields // by path, then by method
	ids   map[string]int    // how often each operationId was wanted
	// nested holds the resources below others whose own navigation properties are still to be visited.
	nested []resource
}

// Convert reads the document in data, which came from the named file. It calls open only for a
// referenced document that it needs a type from. It returns nil after recording an error.
func Convert(name string, data []byte, open OpenFunc, report *diag.List) *tree.Node {
	root := parse(name, data, report)
	if root == nil {
		return nil
	}
	c := &converter{
		index: newIndex(open, report), schemas: map[string]*tree.Node{}, keys: map[*element]string{},
		paths: map[string]fields{}, ids: map[string]int{}, derived: map[*element][]*element{}, nameCounts: map[string]int{},
		sets: map[*element][]*element{}, setsByName: map[string]*element{}, associationSets: map[string][]*element{},
		overloads: map[string][]*element{}, bound: map[binding][]*element{}, called: map[*element]bool{},
	}
	if !c.readVersion(root) {
		return nil
	}
	c.add(root)
	containers := c.containers
	if containers == nil {
		report.Errorf(root.Position(), "the document has no EntityContainer, so it describes no service; "+
			"it may be a vocabulary or an annotation file, so save the service's $metadata instead")
		return nil
	}
	c.indexSets()
	c.indexOperations()
	if c.nameTypes(); report.Failed() {
		return nil
	}
	main := containers[max(slices.IndexFunc(containers, func(e *element) bool { return isTrue(e.Attr("IsDefaultEntityContainer")) }), 0)]
	for _, container := range containers {
		c.container(container, container != main && c.v2)
	}
	c.visitNested()
	c.reportUnreachableOperations()
	for i := 0; i < len(c.pending); i++ {
		c.schemas[c.keys[c.pending[i]]] = c.component(c.pending[i])
	}
	if report.Failed() {
		return nil
	}
	return c.document(root, main)
}

func parse(name string, data []byte, report *diag.List) *element {
	root := tree.ParseXML(name, data, "Edmx", report)
	switch {
	case root == nil || root.Name == "Edmx":
		return root
	case root.Name == "service", root.Name == "feed", root.Name == "entry":
		report.Errorf(root.Position(), "this is a response of an OData service, and not its description; "+
			"save what the service returns for its root URL followed by /$metadata")
	case root.Name == "error":
		report.Errorf(root.Position(), "this is the error with which a service refused a request; read it, and download $metadata again")
	default:
		report.Errorf(diag.Position{File: name}, "neither an OpenAPI spec nor OData $metadata: it is HTML or other XML; "+
			"if it is a login page, download the file again with credentials; "+
			"if it is a page of documentation, save the JSON or YAML file that the page loads")
	}
	return nil
}

func (c *converter) readVersion(root *element) bool {
	switch major, _, _ := strings.Cut(root.Attr("Version"), "."); major {
	case "4":
	case "1", "2", "3":
		c.v2 = true
		if services := root.Child("DataServices"); strings.HasPrefix(services.Attr("DataServiceVersion"), "3") {
			c.report.Warnf(services.Position(), "the service uses OData 3; the client speaks version 2 to it")
		}
	default:
		c.report.Errorf(root.Position(), "Edmx has the Version %q; sturdy reads 1.0, which is OData 2, and 4.0 and 4.01", root.Attr("Version"))
		return false
	}
	return true
}

func (c *converter) document(root, container *element) *tree.Node {
	version := "4.0"
	if c.v2 {
		version = "2.0"
	}
	paths, schemas := fields{}, fields{}
	for path, methods := range c.paths {
		paths[path] = methods
	}
	for key, schema := range c.schemas {
		schemas[key] = schema
	}
	namespace := c.schemaOf[container].Attr("Namespace")
	return node(root, fields{
		"openapi": "3.2.0", "x-odata-version": version, "x-odata-metadata": true,
		"info":  fields{"title": namespace, "description": c.describe(container), "version": "1"},
		"paths": paths,
		"components": fields{
			"schemas": schemas, "parameters": c.sharedParameters(),
			// $metadata does not say how to sign in. These are the usual ways, and no operation demands one.
			"securitySchemes": fields{
				"basic":  fields{"type": "http", "scheme": "basic"},
				"oauth2": fields{"type": "oauth2", "flows": fields{"clientCredentials": fields{"scopes": fields{}}}},
			},
		},
	})
}

// fields is a JSON object in the making. A value is a string, a bool, a *tree.Node, fields or a
// list. Empty strings, nil values and empty lists are left out.
type fields map[string]any

type list []any

// node returns the tree of a value, at the position of an element.
func node(at *element, value any) *tree.Node {
	switch value := value.(type) {
	case *tree.Node:
		return value
	case string:
		if value != "" {
			return at.NewNode(tree.String, value)
		}
	case bool:
		return at.NewNode(tree.Bool, map[bool]string{true: "true", false: "false"}[value])
	case []string:
		items := make(list, len(value))
		for i, text := range value {
			items[i] = text
		}
		return node(at, items)
	case list:
		n := at.NewNode(tree.List, "")
		for _, item := range value {
			if child := node(at, item); child != nil {
				n.Items = append(n.Items, child)
			}
		}
		if n.Items != nil {
			return n
		}
	case fields:
		n := at.NewNode(tree.Map, "")
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if child := node(at, value[key]); child != nil {
				n.Set(key, child)
			}
		}
		return n
	}
	return nil
}

func isTrue(text string) bool  { return strings.EqualFold(text, "true") || text == "1" }
func isFalse(text string) bool { return strings.EqualFold(text, "false") || text == "0" }

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func simpleName(qualified string) string { return qualified[strings.LastIndexByte(qualified, '.')+1:] }
