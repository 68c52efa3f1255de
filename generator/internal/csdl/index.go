package csdl

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// maxDepth limits how many base types a type may have, one above the other.
const maxDepth = 100

// An index finds the elements of a service's documents by their qualified names.
type index struct {
	open   OpenFunc
	report *diag.List

	namespaces map[string]string   // by alias
	references map[string]*element // the Reference that includes a namespace, until it is opened
	opened     map[string]bool     // by file name
	byName     map[string]*element // types, associations and containers
	types      []*element
	containers []*element
	operations []*element // the functions and actions of version 4
	// annotations holds the Annotations elements, by their target with all aliases resolved.
	annotations map[string][]*element

	// parent and schemaOf are set for the children of schemas and their children.
	parent, schemaOf map[*element]*element
	lineages         map[*element][]*element
}

func newIndex(open OpenFunc, report *diag.List) *index {
	return &index{
		open: open, report: report, namespaces: map[string]string{}, references: map[string]*element{}, opened: map[string]bool{},
		byName: map[string]*element{}, annotations: map[string][]*element{},
		parent: map[*element]*element{}, schemaOf: map[*element]*element{}, lineages: map[*element][]*element{},
	}
}

// add indexes one document.
func (x *index) add(root *element) {
	x.opened[root.Position().File] = true
	schemas := root.Child("DataServices").All("Schema")
	for _, reference := range root.All("Reference") {
		for _, include := range reference.All("Include") {
			x.addAlias(include)
			x.references[include.Attr("Namespace")] = reference
		}
	}
	for _, schema := range schemas {
		x.addAlias(schema)
		for _, using := range schema.All("Using") {
			x.addAlias(using)
		}
	}
	for _, schema := range schemas {
		for _, e := range schema.Children {
			x.addElement(schema, e)
		}
	}
}

func (x *index) addAlias(e *element) {
	if alias := e.Attr("Alias"); alias != "" && x.namespaces[alias] == "" {
		x.namespaces[alias] = e.Attr("Namespace")
	}
}

func (x *index) addElement(schema, e *element) {
	if e.Name == "Annotations" {
		target := x.resolveAliases(e.Attr("Target"))
		x.annotations[target] = append(x.annotations[target], e)
		return
	}
	if !slices.Contains([]string{"EntityType", "ComplexType", "EnumType", "TypeDefinition", "Association", "EntityContainer", "Function", "Action"}, e.Name) {
		return
	}
	if e.Name != "EntityContainer" && x.lacksName(e) {
		return
	}
	x.schemaOf[e] = schema
	e.Children = slices.DeleteFunc(e.Children, func(child *element) bool { return slices.Contains(namedChildren, child.Name) && x.lacksName(child) })
	for _, child := range e.Children {
		x.parent[child], x.schemaOf[child] = e, schema
	}
	name := x.qualifiedName(e)
	switch first := x.byName[name]; {
	case e.Name == "Function" || e.Name == "Action":
		x.operations = append(x.operations, e)
		return
	case e.Name == "EntityContainer":
		x.containers = append(x.containers, e)
		x.byName[name] = cmp.Or(first, e)
		return
	case first != nil && first.Name != "EntityContainer":
		x.report.Warnf(e.Position(), "%s is declared twice; the first one is used", name)
		return
	case e.Name != "Association":
		x.types = append(x.types, e)
	}
	x.byName[name] = e
}

// namedChildren are the elements that mean nothing without a name.
var namedChildren = []string{"Property", "NavigationProperty", "EntitySet", "Singleton", "FunctionImport", "ActionImport", "Parameter", "Member"}

func (x *index) lacksName(e *element) bool {
	if e.Attr("Name") == "" {
		x.report.Warnf(e.Position(), "%s has no Name; it is ignored", e.Name)
	}
	return e.Attr("Name") == ""
}

// isIdentifier reports whether a name can be part of an expression without changing its meaning.
func isIdentifier(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`/\?#%&=,;:'"(){}[]<>@$*+`, r) })
}

// segment returns a name as it is written in a path, where no part of it may be read as syntax.
func segment(name string) string {
	if strings.Trim(name, ".") == "" {
		return "'" + name + "'" // no service has such a name, and it must not lead out of the service
	}
	return strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
}

// qualifiedName returns the name of a schema's child with its namespace.
func (x *index) qualifiedName(e *element) string {
	return x.schemaOf[e].Attr("Namespace") + "." + e.Attr("Name")
}

var qualifier = regexp.MustCompile(`[^/(),]+\.`)

// resolveAliases replaces the aliases in a name or a path by their namespaces.
func (x *index) resolveAliases(text string) string {
	return qualifier.ReplaceAllStringFunc(text, func(prefix string) string {
		return cmp.Or(x.namespaces[prefix[:len(prefix)-1]], prefix[:len(prefix)-1]) + "."
	})
}

// find returns the element with a qualified name, or nil. It opens the document that the name's
// namespace comes from.
func (x *index) find(name string) *element {
	if e := x.byName[name]; e != nil {
		return e
	}
	name = x.resolveAliases(name)
	namespace := strings.TrimSuffix(name, "."+simpleName(name))
	if reference := x.references[namespace]; reference != nil && x.byName[name] == nil {
		delete(x.references, namespace)
		x.openReference(reference, namespace)
	}
	return x.byName[name]
}

func (x *index) openReference(reference *element, namespace string) {
	name, data, err := x.open(reference.Position().File, reference.Attr("Uri"))
	if err != nil {
		x.report.Warnf(reference.Position(), "cannot read the document with the types of %s: %v", namespace, err)
		return
	}
	if x.opened[name] {
		return
	}
	if root := parse(name, data, x.report); root != nil {
		// Another document contributes types. Its service is not this one.
		containers, operations := x.containers, x.operations
		x.add(root)
		x.containers, x.operations = containers, operations
	}
}

// lineage returns a structured type, followed by its base types.
func (x *index) lineage(t *element) []*element {
	if known, ok := x.lineages[t]; ok || t == nil {
		return known
	}
	all := []*element{t}
	for last := t; last.Attr("BaseType") != ""; last = all[len(all)-1] {
		base := x.find(last.Attr("BaseType"))
		if base == nil || base.Name != t.Name {
			x.report.Warnf(last.Position(), "the base type %s is not declared; its properties will be in Extra", last.Attr("BaseType"))
			break
		}
		if slices.Contains(all, base) || len(all) > maxDepth {
			x.report.Errorf(last.Position(), "%s is derived from itself, or from more than %d types, which is the limit", x.qualifiedName(t), maxDepth)
			break
		}
		all = append(all, base)
	}
	x.lineages[t] = all
	return all
}

// members returns the own and inherited children of a type that have the given element name. A
// derived type's member replaces its base's.
func (x *index) members(t *element, kind string) (members []*element) {
	seen := map[string]bool{}
	for _, owner := range x.lineage(t) {
		for _, member := range owner.All(kind) {
			if name := member.Attr("Name"); !seen[name] {
				seen[name], members = true, append(members, member)
			}
		}
	}
	return members
}

func (x *index) member(t *element, kind, name string) *element {
	for _, owner := range x.lineage(t) {
		for _, child := range owner.Children {
			if child.Name == kind && child.Attr("Name") == name {
				return child
			}
		}
	}
	return nil
}

// inherited returns an attribute of a type or of the nearest base type that has it.
func (x *index) inherited(t *element, attribute string) string {
	for _, owner := range x.lineage(t) {
		if value := owner.Attr(attribute); value != "" {
			return value
		}
	}
	return ""
}

// itemType returns T and true for Collection(T), and otherwise the name as it is.
func itemType(name string) (string, bool) {
	item, isCollection := strings.CutPrefix(strings.TrimSpace(name), "Collection(")
	return strings.TrimSuffix(item, ")"), isCollection
}

// target returns the type that a navigation property leads to, and whether it leads to many.
func (x *index) target(navigation *element) (name string, many bool) {
	if navigation.Attr("Relationship") == "" {
		return itemType(navigation.Attr("Type"))
	}
	for _, end := range x.find(navigation.Attr("Relationship")).All("End") {
		if end.Attr("Role") == navigation.Attr("ToRole") {
			return end.Attr("Type"), end.Attr("Multiplicity") == "*"
		}
	}
	return navigation.Attr("Relationship") + "/" + navigation.Attr("ToRole"), false
}
