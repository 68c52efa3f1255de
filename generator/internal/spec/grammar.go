package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// The kinds of object in a spec. Their rules refer to each other, so init fills them in.
var (
	documentObject       = &object{noun: "the spec"}
	pathObject           = &object{noun: "a path"}
	operationObject      = &object{noun: "an operation"}
	parameterObject      = &object{noun: "a parameter", section: RoleSharedParameter}
	bodyObject           = &object{noun: "a request body", section: RoleSharedBody}
	responseObject       = &object{noun: "a response", section: RoleSharedResponse}
	headerObject         = &object{noun: "a header", section: RoleSharedHeader}
	mediaObject          = &object{noun: "a media type"}
	encodingObject       = &object{noun: "an encoding"}
	serverObject         = &object{noun: "a server"}
	variableObject       = &object{noun: "a server variable"}
	securitySchemeObject = &object{noun: "a security scheme"}
	schemaObject         = &object{noun: "a schema", section: RoleSchema}
	xmlObject            = &object{noun: "xml"}
	mapObject            = &object{noun: "a mapping"}
	// These two are schemas that a discriminator refers to.
	mappingValue   = &object{noun: "a schema"}
	defaultMapping = &object{noun: "a schema"}
)

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

func init() {
	servers := v3Only(listOf(part(serverObject)))
	security := listOf(mapOf(func(*normalizer, string, *tree.Node, *Place) *yaml.Node { return sequence() }))
	parameters := listOf(parameter)
	content := v3Only(orRef(mapOf(named(mediaObject, RoleMedia))))
	texts := listOf(text)
	schemes := orRef(mapOf(func(c *normalizer, key string, n *tree.Node, _ *Place) *yaml.Node {
		return c.read(securitySchemeObject, n, Place{Role: RoleScheme, Name: key})
	}))

	documentObject.keys = map[string]rule{
		"paths": mapOf(withoutExtensions(pathItem)), "security": security, "servers": servers,
		"components": v3Only(part(&object{noun: "components", keys: map[string]rule{"securitySchemes": schemes}})),

		"securityDefinitions": v2Only(schemes), "consumes": v2Only(texts), "produces": v2Only(texts),
		"host": v2Only(text), "basePath": v2Only(text), "schemes": v2Only(texts),
	}
	pathObject.keys = map[string]rule{"parameters": parameters, "servers": servers, "additionalOperations": mapOf(operation)}
	for _, method := range methods {
		pathObject.keys[method] = operation
	}
	operationObject.keys = map[string]rule{
		"operationId": text, "summary": text, "description": text, "deprecated": flag, "tags": texts,
		"parameters": parameters, "security": security, "servers": servers,
		"requestBody": v3Only(child(bodyObject, RoleBody)),
		"responses":   orRef(mapOf(withoutExtensions(response))),
		"consumes":    v2Only(texts), "produces": v2Only(texts),
	}
	parameterObject.keys = map[string]rule{
		"name": text, "in": text, "description": text, "required": flag, "schema": ownedSchema,
		"deprecated": v3Only(flag), "style": v3Only(text), "explode": v3Only(flag), "allowReserved": v3Only(flag), "content": content,
	}
	headerObject.keys = map[string]rule{"description": text, "schema": ownedSchema, "explode": v3Only(flag), "content": content}
	bodyObject.keys = map[string]rule{"description": text, "required": flag, "content": content}
	responseObject.keys = map[string]rule{
		"description": text, "headers": orRef(mapOf(named(headerObject, RoleHeader))), "content": content, "schema": v2Only(ownedSchema),
	}
	mediaObject.keys = map[string]rule{
		"schema": part(schemaObject), "itemSchema": child(schemaObject, RoleItems), "encoding": mapOf(part(encodingObject)),
	}
	encodingObject.keys = map[string]rule{"contentType": text, "style": text, "explode": flag, "allowReserved": flag}
	serverObject.keys = map[string]rule{"url": text, "description": text, "variables": mapOf(part(variableObject))}
	variableObject.keys = map[string]rule{"default": text, "description": text, "enum": texts}
	securitySchemeObject.keys = map[string]rule{"type": text, "description": text, "name": text, "in": text, "scheme": v3Only(text)}
	xmlObject.keys = map[string]rule{"name": text, "namespace": text, "prefix": text, "attribute": flag, "wrapped": flag}
	schemaObject.keys = schemaKeys()

	documentObject.repair = repairDocument
	pathObject.repair = repairPath
	operationObject.repair = repairOperation
	parameterObject.repair = repairParameter
	headerObject.repair = withSchema
	responseObject.repair = repairResponse
	mediaObject.repair = nullIsEmpty
	schemaObject.repair = repairSchema
}

func v2Only(r rule) rule { return onlyIf(true, r) }
func v3Only(r rule) rule { return onlyIf(false, r) }

func onlyIf(swagger bool, r rule) rule {
	return func(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
		if (c.version == swagger2) != swagger {
			return nil
		}
		return r(c, key, n, at)
	}
}

func pathItem(c *normalizer, key string, n *tree.Node, _ *Place) *yaml.Node {
	known := len(c.faults)
	// Several paths may refer to one path item, and each path needs its own places.
	n = c.resolvedCopy(pathObject, n)
	out := c.normalize(pathObject, n, Place{Role: RolePath, Name: key})
	for i := known; i < len(c.faults); i++ {
		if c.faults[i].as == pathObject {
			c.faults[i].path = key
			c.selection.seen = append(c.selection.seen, config.Operation{Path: key}) // so that the path can be excluded
		}
	}
	return out
}

func operation(c *normalizer, key string, source *tree.Node, at *Place) *yaml.Node {
	n := c.resolvedCopy(operationObject, source)
	op, selected := c.selection.keep(at.Name, key, n)
	if !selected {
		return nil
	}
	c.operations = append(c.operations, selectedOperation{op, source, at.Node.Get("parameters")})
	if n.Kind != tree.Map && n.Kind != tree.Null {
		err := fmt.Errorf("an operation must be a mapping, not %s", n.Kind)
		c.faults = append(c.faults, fault{node: source, as: operationObject, position: source.Position(), err: err})
		return nil
	}
	return c.normalize(operationObject, n, Place{Parent: at, Role: RoleOperation, Name: key})
}

// ownedSchema reads the schema of a parameter, a header or a Swagger 2.0 response. openapi2conv
// drops the keywords that 2.0 specs borrow from later versions, such as oneOf and nullable, so in
// such a spec the schema is moved out of its reach, and a $ref is left in its place.
func ownedSchema(c *normalizer, _ string, n *tree.Node, at *Place) *yaml.Node {
	if c.version == swagger2 {
		return refTo(c.addComponent(n, at.part()))
	}
	return c.read(schemaObject, n, at.part())
}

func parameter(c *normalizer, _ string, n *tree.Node, at *Place) *yaml.Node {
	in := strings.ToLower(n.Get("in").String())
	if in == "body" {
		return c.read(parameterObject, n, Place{Parent: at, Role: RoleBody})
	}
	return c.read(parameterObject, n, Place{Parent: at, Role: RoleParameter, Name: in + ":" + n.Get("name").String()})
}

var statusKey = regexp.MustCompile(`^([1-5]([0-9][0-9]|[xX][xX])|(?i:default))$`)

func response(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
	if !statusKey.MatchString(key) {
		c.report.Warnf(n.Position(), "response %q is not an HTTP status, a range such as 4XX, or default; it is ignored", key)
		return nil
	}
	return c.read(responseObject, n, Place{Parent: at, Role: RoleResponse, Name: key})
}

func isMethod(key string) bool { return slices.Contains(methods, strings.ToLower(key)) }
