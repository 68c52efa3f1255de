package csdl

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// primitives holds the schema of each primitive type. A type that is not here, such as a
// geographic one, can hold any JSON.
var primitives = map[string]fields{
	"String":         {"type": "string"},
	"Boolean":        {"type": "boolean"},
	"Byte":           {"type": "integer", "format": "uint8"},
	"SByte":          {"type": "integer", "format": "int8"},
	"Int16":          {"type": "integer", "format": "int16"},
	"Int32":          {"type": "integer", "format": "int32"},
	"Int64":          {"type": "string", "format": "int64"},
	"Decimal":        {"type": "string", "format": "decimal"},
	"Double":         {"type": "number", "format": "double"},
	"Single":         {"type": "number", "format": "float"},
	"Binary":         {"type": "string", "format": "byte"},
	"Date":           {"type": "string", "format": "date"},
	"DateTime":       {"type": "string", "format": "date-time"},
	"DateTimeOffset": {"type": "string", "format": "date-time"},
	"Guid":           {"type": "string", "x-go-type": "odata.GUID"},
	"Time":           {"type": "string", "x-go-type": "odata.Duration"},
	"Duration":       {"type": "string", "x-go-type": "odata.Duration"},
	"TimeOfDay":      {"type": "string", "x-go-type": "odata.TimeOfDay"},
}

// The values of x-edm-type for what is not primitive, and for JSON of any shape.
const (
	entityType  = "Entity"
	complexType = "Complex"
	untyped     = "Untyped"
)

// A typeRef is the type of a property, a parameter or a result.
type typeRef struct {
	// edm is the value of x-edm-type: a primitive type with its facets, an enum's name, or a constant above.
	edm string
	// declared is the element of an enum or a structured type.
	declared *element
	many     bool
}

func (t typeRef) primitive() string {
	name, _, _ := strings.Cut(t.edm, ":")
	return name
}

func (t typeRef) isStructured() bool { return t.edm == entityType || t.edm == complexType }

// hasLiteral reports whether a value of the type can be written in a path.
func (t typeRef) hasLiteral() bool {
	return !t.many && (primitives[t.primitive()] != nil || t.declared != nil && !t.isStructured())
}

// typeOf resolves the type that an element with facets names.
func (c *converter) typeOf(e *element, name string) (t typeRef) {
	name, t.many = itemType(name)
	precision := e.Attr("Precision")
	if !strings.HasPrefix(name, "Edm.") && primitives[name] == nil {
		switch t.declared = c.find(name); {
		case t.declared == nil || t.declared.Name == "Association" || t.declared.Name == "EntityContainer":
			c.report.Warnf(e.Position(), "the type %q is not declared; its values are read as raw JSON (wire.Value)", name)
			return typeRef{edm: untyped, many: t.many}
		case t.declared.Name == "EnumType":
			if t.edm = c.qualifiedName(t.declared); !isIdentifier(t.edm) {
				t.edm = "String"
			}
			return t
		case t.declared.Name != "TypeDefinition":
			t.edm = strings.TrimSuffix(t.declared.Name, "Type")
			return t
		}
		if name = t.declared.Attr("UnderlyingType"); precision == "" {
			precision = t.declared.Attr("Precision")
		}
		t.declared = nil
	}
	t.edm = strings.Replace(strings.TrimPrefix(name, "Edm."), "Float", "Single", 1) // SAP's own name for it
	switch digits, err := strconv.ParseUint(precision, 10, 4); {
	case t.edm == "Stream":
	case primitives[t.edm] == nil:
		t.edm = untyped
	case t.edm == "DateTime" && e.Attr("display-format") == "Date":
		t.edm += ":date"
	case strings.HasPrefix(t.edm, "DateTime") && err == nil:
		t.edm += ":" + strconv.FormatUint(digits, 10)
	}
	return t
}

// targetOf returns the type of a navigation property.
func (c *converter) targetOf(navigation *element) typeRef {
	name, many := c.target(navigation)
	t := c.typeOf(navigation, name)
	t.many = many
	return t
}

// schema returns the schema of a type. In a collection, nullable applies to the items.
func (c *converter) schema(t typeRef, nullable bool) fields {
	s := maps.Clone(primitives[t.primitive()])
	switch {
	case t.declared != nil && nullable:
		s = fields{"anyOf": list{c.ref(t.declared), fields{"type": "null"}}}
	case t.declared != nil:
		s = c.ref(t.declared)
	case s == nil:
		s = fields{}
	case nullable:
		s["type"] = list{s["type"], "null"}
	}
	if t.many {
		return fields{"type": "array", "items": s}
	}
	return s
}

// nameTypes gives the main document's types their components, whether an operation uses them or not.
func (c *converter) nameTypes() {
	// Resolving the base types first opens the documents whose types could have the same names.
	for i := 0; i < len(c.types); i++ {
		for _, base := range c.lineage(c.types[i])[1:] {
			c.derived[base] = append(c.derived[base], c.types[i])
		}
		c.nameCounts[c.types[i].Attr("Name")]++
	}
	for _, t := range c.types {
		if t.Name != "TypeDefinition" && t.Position().File == c.containers[0].Position().File {
			c.keyOf(t)
		}
	}
}

// keyOf returns the name of a type's component. It has no namespace unless it needs one, because
// SAP puts the version of a service into the namespace.
func (c *converter) keyOf(t *element) string {
	if c.keys[t] == "" {
		key := t.Attr("Name")
		if _, taken := c.schemas[key]; taken || c.nameCounts[key] > 1 {
			key = c.qualifiedName(t)
		}
		c.keys[t], c.schemas[key], c.pending = key, nil, append(c.pending, t)
	}
	return c.keys[t]
}

func (c *converter) ref(t *element) fields { return schemaRef(c.keyOf(t)) }

func schemaRef(key string) fields {
	return fields{"$ref": "#/components/schemas/" + url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(key))}
}

func (c *converter) component(t *element) *tree.Node {
	if t.Name == "EnumType" {
		return c.enum(t)
	}
	properties := c.controlProperties(t)
	for _, p := range c.members(t, "Property") {
		if of := c.typeOf(p, p.Attr("Type")); of.edm != "Stream" {
			isKey := slices.ContainsFunc(c.keyRefs(t), func(ref *element) bool { return ref.Attr("Name") == p.Attr("Name") })
			properties[p.Attr("Name")] = c.property(p, of, !isFalse(p.Attr("Nullable")) && !isKey)
		}
	}
	for _, p := range c.members(t, "NavigationProperty") {
		properties[p.Attr("Name")] = c.property(p, c.targetOf(p), false)
	}
	if c.properties += len(properties); c.properties > maxProperties {
		if !c.report.Failed() {
			c.report.Errorf(t.Position(), "the types have over %d properties in all, counting inherited ones, which is the limit", maxProperties)
		}
		c.pending = nil
	}
	var names []string
	if len(c.lineage(t)) > 1 || c.derived[t] != nil {
		for _, each := range append([]*element{t}, c.derived[t]...) {
			names = append(names, c.qualifiedName(each))
		}
	}
	// No property is required, because $select may leave any out and an update sends only some.
	return node(t, fields{
		"type": "object", "description": c.describe(t), "properties": properties, "additionalProperties": true,
		"x-edm-structure": c.qualifiedName(t), "x-edm-types": names,
	})
}

// maxProperties keeps a long line of derived types from turning a small file into a huge tree.
const maxProperties = 1_000_000

func (c *converter) property(p *element, of typeRef, nullable bool) *tree.Node {
	s := c.schema(of, nullable)
	if s["$ref"] != nil { // a $ref has no keywords beside it
		s = fields{"allOf": list{s}}
	}
	if s["description"] = c.describe(p); isIdentifier(p.Attr("Name")) {
		s["x-edm-type"] = of.edm
	}
	if strings.HasSuffix(of.edm, ":date") {
		s["description"] = paragraphs(c.describe(p), "A date, as midnight in UTC.")
	}
	return node(p, s)
}

// controlProperties returns the fields in which a value has its ETag and its type. A request fills
// in the type of a derived value, which the service would otherwise take for one of the base type.
func (c *converter) controlProperties(t *element) fields {
	isDerived := len(c.lineage(t)) > 1
	hasRelatives, properties := isDerived || c.derived[t] != nil, fields{}
	if c.v2 {
		metadata := fields{"x-go-name": "Metadata", "x-go-type": "odata.Metadata", "type": "object"}
		if isDerived {
			metadata["x-edm-default"] = fields{"type": c.qualifiedName(t)}
		}
		if t.Name == "EntityType" || hasRelatives {
			properties["__metadata"] = metadata
		}
		return properties
	}
	if t.Name == "EntityType" {
		properties["@odata.etag"] = fields{"x-go-name": "ODataETag", "type": "string", "readOnly": true}
	}
	if typeName := (fields{"x-go-name": "ODataType", "type": "string"}); hasRelatives {
		if properties["@odata.type"] = typeName; isDerived {
			typeName["x-edm-default"] = "#" + c.qualifiedName(t)
		}
	}
	return properties
}

func (c *converter) enum(t *element) *tree.Node {
	var names []string
	for _, member := range t.All("Member") {
		names = append(names, member.Attr("Name"))
	}
	description := c.describe(t)
	if isTrue(t.Attr("IsFlags")) {
		description = paragraphs(description, "A value may list several of the constants, separated by commas.")
	}
	return node(t, fields{"type": "string", "enum": names, "description": description})
}

// page returns a reference to the response that holds a collection of a type.
func (c *converter) page(at *element, of typeRef) fields {
	of.many = true
	name := of.primitive()
	if of.declared != nil {
		name = c.keyOf(of.declared)
	}
	key := name + "(page)"
	if c.schemas[key] == nil {
		items, next, count := "value", "@odata.nextLink", "@odata.count"
		if c.v2 {
			items, next, count = "results", "__next", "__count"
		}
		c.schemas[key] = node(at, fields{"type": "object", "required": list{items}, "properties": fields{
			items: with(c.schema(of, false), "x-go-name", "Items"),
			next:  fields{"x-go-name": "NextLink", "type": "string", "description": "Set if the service has more items than this page."},
			count: fields{"x-go-name": "Count", "type": "integer", "description": "The total number of items that match, if it was asked for."},
		}})
	}
	return schemaRef(key)
}

func with(f fields, key string, value any) fields {
	f[key] = value
	return f
}

// keyRefs returns the PropertyRef elements of an entity type's key.
func (c *converter) keyRefs(t *element) []*element {
	for _, owner := range c.lineage(t) {
		if refs := owner.Child("Key").All("PropertyRef"); refs != nil {
			return refs
		}
	}
	return nil
}
