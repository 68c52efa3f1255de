package spec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// schemaKeys returns the rules for the keywords that affect a Go type. Keywords that only validate,
// such as pattern and maximum, are left to the server.
func schemaKeys() map[string]rule {
	return map[string]rule{
		"title": text, "description": text, "format": text, "contentEncoding": text, "contentMediaType": text,
		"nullable": flag, "readOnly": flag, "writeOnly": flag, "deprecated": flag, "minItems": count,
		"type":                 listOf(text),
		"required":             listOf(text),
		"xml":                  part(xmlObject),
		"discriminator":        discriminator,
		"allOf":                listOf(part(schemaObject)),
		"oneOf":                variants,
		"anyOf":                variants,
		"properties":           mapOf(named(schemaObject, RoleProperty)),
		"patternProperties":    mapOf(named(schemaObject, RoleValues)),
		"additionalProperties": additionalProperties,
		"items":                child(schemaObject, RoleItems),
		"prefixItems":          prefixItems,
		"contentSchema":        child(schemaObject, RoleContent),
	}
}

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}

// typeAliases maps type names from programming languages to a JSON type and a format.
var typeAliases = map[string][2]string{
	"int": {"integer"}, "long": {"integer"}, "int32": {"integer", "int32"}, "int64": {"integer"},
	"float": {"number"}, "double": {"number"}, "decimal": {"number", "decimal"},
	"bool": {"boolean"}, "list": {"array"}, "dict": {"object"}, "map": {"object"},
	"str": {"string"}, "text": {"string"}, "uuid": {"string"},
	"date": {"string", "date"}, "datetime": {"string", "date-time"}, "date-time": {"string", "date-time"},
	"file": {"string", "binary"}, "binary": {"string", "binary"},
}

func repairSchema(c *normalizer, n *tree.Node, at *Place) *tree.Node {
	at.Reference = n.Get("$ref").Is(tree.String)
	if n.Kind != tree.Map {
		// true and false are valid schemas, but they say nothing about the type of a value.
		if n.Kind != tree.Bool {
			c.expect(tree.Map, "a schema", n)
		}
		return n.NewMap()
	}
	n = repairType(c, repairRefSiblings(c, n))
	return repairSynonyms(repairTuple(c, repairRequired(c, n)))
}

// annotations are the keywords next to a $ref that apply in every version. Before OpenAPI 3.1 the
// standard ignores them, but their authors clearly expect them to apply.
var annotations = []string{"description", "nullable", "x-nullable", "readOnly", "writeOnly", "deprecated", "xml", "x-go-name", "x-go-type"}

// repairRefSiblings turns a $ref with other keywords into an allOf with them.
func repairRefSiblings(c *normalizer, n *tree.Node) *tree.Node {
	ref := n.Get("$ref")
	if !ref.Is(tree.String) {
		return n
	}
	out := n.Without("$ref")
	if c.version < openapi31 {
		out.Fields = slices.DeleteFunc(out.Fields, func(field tree.Field) bool { return !slices.Contains(annotations, field.Key) })
	}
	return out.With("allOf", n.NewList(append([]*tree.Node{ref.NestedIn("$ref")}, out.Get("allOf").Elements()...)...))
}

func repairType(c *normalizer, n *tree.Node) *tree.Node {
	declared := n.Get("type")
	if declared == nil || declared.Kind == tree.String && slices.Contains(jsonTypes, declared.Text) {
		return n
	}
	items := declared.Items
	if declared.Kind != tree.List {
		items = []*tree.Node{declared}
	}
	n = n.Copy()
	types := declared.NewList()
	for _, item := range items {
		name := strings.ToLower(item.String())
		if item.Kind == tree.Null {
			name = "null" // "type: null", without quotes
		}
		if alias, ok := typeAliases[name]; ok {
			if name != "file" {
				c.report.Warnf(item.Position(), "type %q is read as %q", item.Text, alias[0])
			}
			if name = alias[0]; alias[1] != "" {
				n.Set("format", item.NewString(alias[1]))
			}
		}
		if !slices.Contains(jsonTypes, name) {
			c.report.Warnf(item.Position(), "type %q is not a JSON type; it is ignored", item.String())
			return n.Without("type")
		}
		types.Items = append(types.Items, item.NewString(name))
	}
	n.Set("type", types)
	return n
}

func repairRequired(c *normalizer, n *tree.Node) *tree.Node {
	required := n.Get("required")
	if !required.Is(tree.Bool) {
		return n
	}
	if required.True() {
		c.report.Warnf(required.Position(), `"required: true" does nothing in a schema; list the property under its object's required`)
	}
	return n.Without("required")
}

// repairTuple rewrites the tuples of older JSON Schema drafts with prefixItems.
func repairTuple(c *normalizer, n *tree.Node) *tree.Node {
	items := n.Get("items")
	if !items.Is(tree.List) {
		return n
	}
	n = n.Without("items")
	switch rest := n.Get("additionalItems"); {
	case len(items.Items) == 1 && rest == nil:
		c.report.Warnf(items.Position(), "items is a list of one schema; it is read as the schema of every item")
		n.Set("items", items.Items[0])
	case rest != nil:
		n.Set("items", rest)
		fallthrough
	default:
		n.Set("prefixItems", items)
	}
	return n
}

// repairSynonyms rewrites keywords that have two spellings to the spelling in schemaKeys.
func repairSynonyms(n *tree.Node) *tree.Node {
	for _, pair := range [...][2]string{{"x-nullable", "nullable"}, {"unevaluatedProperties", "additionalProperties"}} {
		if value := n.Get(pair[0]); value != nil && n.Get(pair[1]) == nil {
			n = n.With(pair[1], value)
		}
	}
	if d := n.Get("discriminator"); d.Is(tree.String) { // Swagger 2.0
		n = n.With("discriminator", d.NestedIn("propertyName"))
	}
	return n
}

func additionalProperties(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
	if n.Scalar() {
		return flag(c, key, n, at)
	}
	return c.read(schemaObject, n, Place{Parent: at, Role: RoleValues})
}

func prefixItems(c *normalizer, _ string, n *tree.Node, at *Place) *yaml.Node {
	out := sequence()
	for i, item := range n.Items {
		out.Content = append(out.Content, c.read(schemaObject, item, Place{Parent: at, Role: RoleItems, Name: strconv.Itoa(i)}))
	}
	return out
}

// variants reads the branches of oneOf or anyOf. Each branch is identified by its content and not
// by its index, so reordering the branches renames nothing.
func variants(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
	if !c.expect(tree.List, key, n) {
		return nil
	}
	labels, out := variantLabels(n.Items), sequence()
	for i, item := range n.Items {
		out.Content = append(out.Content, c.read(schemaObject, item, Place{Parent: at, Role: RoleVariant, Name: labels[i]}))
	}
	return out
}

func discriminator(c *normalizer, key string, n *tree.Node, _ *Place) *yaml.Node {
	property := n.Get("propertyName")
	if !c.expect(tree.Map, key, n) || !property.Scalar() {
		return nil
	}
	targets := mapping()
	for _, field := range n.Get("mapping").Entries() {
		target, err := c.mappedSchema(field.Value)
		if err != nil {
			c.report.Warnf(field.Value.Position(), "discriminator value %q is left unmapped: %v", field.Key, err)
			c.addBrokenRef(mappingValue, field.Value, err)
		}
		put(targets, field.Key, target)
	}
	out := put(put(mapping(), "propertyName", str(property.Text)), "mapping", targets)
	if ref := n.Get("defaultMapping"); ref.Scalar() {
		target, err := c.mappedSchema(ref)
		if err != nil {
			c.addBrokenRef(defaultMapping, ref, fmt.Errorf("defaultMapping: %w", err))
		}
		put(out, DefaultMappingKey, target)
	}
	return out
}

// DefaultMappingKey is the extension that holds a discriminator's defaultMapping, for which
// kin-openapi has no field. Like the values of the mapping, it is the key of a component.
const DefaultMappingKey = "x-sturdy-default-mapping"

// mappedSchema returns the key of the component that a discriminator refers to.
func (c *normalizer) mappedSchema(ref *tree.Node) (*yaml.Node, error) {
	t, err := c.files.find(ref)
	if err != nil {
		return nil, err
	}
	if ref.String() == "" || t.node.Kind != tree.Map {
		return nil, errors.New("it does not refer to a schema")
	}
	return str(c.addComponent(t.node, t.place(RoleSchema))), nil
}
