//go:build corpus

package evolution

import (
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// contractEdits change what goes over the wire, often without changing a Go type.
var contractEdits = []edit{
	func(d *editableSpec, _ *naming.Lock) { // add a required property
		o, name := pick(d, d.objects), d.newName()
		d.addProperty(o, name)
		o["required"] = append(list(o, "required"), name)
	},
	func(d *editableSpec, _ *naming.Lock) {
		d.editProperty(func(o object, name string) {
			properties := objectAt(o, "properties")
			properties[otherSpelling(name)] = properties[name]
			delete(properties, name)
			if i := slices.Index(list(o, "required"), any(name)); i >= 0 {
				list(o, "required")[i] = otherSpelling(name)
			}
		})
	},
	editScalar("string", object{"nullable": true, "x-nullable": true}),
	editScalar("string", object{"readOnly": true}),
	editScalar("string", object{"maxLength": 3, "pattern": "^a"}),
	editScalar("string", object{"format": "date-time"}),
	editScalar("string", object{"enum": []any{"a", "b"}}),
	editScalar("integer", object{"type": "number", "format": "double"}),
	editScalar("integer", object{"maximum": 7}),
	editScalar("array", object{"nullable": true, "x-nullable": true}),

	editParameter(func(_ *editableSpec, p, _ object) { p["name"] = otherSpelling(p["name"].(string)) }),
	editParameter(func(_ *editableSpec, p, _ object) { p["in"] = "header"; delete(p, "style") }),
	editParameter(func(_ *editableSpec, p, _ object) { p["required"] = p["required"] != true }),
	editParameter(func(_ *editableSpec, _, schema object) { schema["minLength"], schema["minimum"] = 2, 2 }),
	editParameter(func(_ *editableSpec, _, schema object) {
		delete(schema, "default")
		delete(schema, "enum")
		delete(schema, "$ref")
		schema["type"], schema["items"] = "array", object{"type": "integer"}
	}),
	func(d *editableSpec, _ *naming.Lock) {
		op := pick(d, d.operations)
		d.addParameter(op, d.newName())
		list(op, "parameters")[len(list(op, "parameters"))-1].(object)["required"] = true
	},

	func(d *editableSpec, _ *naming.Lock) { // move a path
		paths := objectAt(d.root, "paths")
		if path := d.pickKey(paths); !d.refersIntoPaths() {
			paths["/v9"+path] = paths[path]
			delete(paths, path)
		}
	},
	editResponse(func(_ *editableSpec, responses object) {
		responses["201"] = responses["200"]
		delete(responses, "200")
	}),
	editResponse(func(_ *editableSpec, responses object) { responses["204"] = object{"description": "Nothing."} }),
	editResponse(func(_ *editableSpec, responses object) { changeMediaType(objectAt(responses, "200")) }),
	editResponse(func(d *editableSpec, responses object) {
		header := object{"required": true, "schema": object{"type": "string"}}
		if d.swagger {
			header = object{"type": "string"}
		}
		objectAt(responses, "200", "headers")["X-New"] = header
	}),
	editBody(changeMediaType),
	editBody(func(body object) { body["required"] = body["required"] != true }),
	func(d *editableSpec, _ *naming.Lock) {
		schemes := []string{"components", "securitySchemes"}
		if d.swagger {
			schemes = []string{"securityDefinitions"}
		}
		objectAt(d.root, schemes...)["new"] = object{"type": "apiKey", "in": "header", "name": "X-New-Key"}
		pick(d, d.operations)["security"] = []any{object{"new": []any{}}}
	},
}

// editOne changes one of the candidates, if there are any.
func editOne(d *editableSpec, candidates []object, change func(object)) {
	if len(candidates) > 0 {
		change(pick(d, candidates))
	}
}

// editScalar sets keywords in a property of the given type.
func editScalar(jsonType string, keywords object) edit {
	return func(d *editableSpec, _ *naming.Lock) {
		// If two parts of an allOf declare a property, sturdy allows null if either does, and oasdiff
		// only if both do. So a name that is nullable anywhere is left alone.
		var candidates []object
		byName, nullable := map[string][]object{}, map[string]bool{}
		for _, o := range d.objects {
			for name, property := range sorted(objectAt(o, "properties")) {
				if schema, _ := property.(object); schema["type"] == jsonType {
					byName[name], nullable[name] = append(byName[name], schema), nullable[name] || schema["nullable"] == true
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if !nullable[name] || keywords["nullable"] == nil {
				candidates = append(candidates, byName[name]...)
			}
		}
		editOne(d, candidates, func(schema object) { maps.Copy(schema, keywords) })
	}
}

// editParameter changes a query parameter or its schema.
func editParameter(change func(d *editableSpec, p, schema object)) edit {
	return func(d *editableSpec, _ *naming.Lock) {
		var all []any
		for _, op := range d.operations {
			all = append(all, list(op, "parameters")...)
		}
		if !d.swagger {
			for _, p := range sorted(objectAt(d.root, "components", "parameters")) {
				all = append(all, p)
			}
		}
		var candidates []object
		for _, p := range all {
			if p := p.(object); p["in"] == "query" {
				candidates = append(candidates, p)
			}
		}
		editOne(d, candidates, func(p object) {
			if d.swagger {
				change(d, p, p)
			} else {
				change(d, p, objectAt(p, "schema"))
			}
		})
	}
}

// editResponse changes the responses of an operation that declares its own 200.
func editResponse(change func(d *editableSpec, responses object)) edit {
	return func(d *editableSpec, _ *naming.Lock) {
		candidates := slices.DeleteFunc(slices.Clone(d.operations), func(op object) bool {
			success, _ := objectAt(op, "responses")["200"].(object)
			return success == nil || success["$ref"] != nil || d.refersIntoPaths()
		})
		editOne(d, candidates, func(op object) { change(d, objectAt(op, "responses")) })
	}
}

func editBody(change func(body object)) edit {
	return func(d *editableSpec, _ *naming.Lock) {
		var candidates []object
		for _, op := range d.operations {
			if body, _ := op["requestBody"].(object); body["content"] != nil {
				candidates = append(candidates, body)
			}
		}
		editOne(d, candidates, change)
	}
}

func changeMediaType(owner object) {
	if content, _ := owner["content"].(object); content["application/json"] != nil {
		content["application/vnd.new+json"] = content["application/json"]
		delete(content, "application/json")
	}
}

// makeValid removes the mistakes that sturdy repairs but that make oasdiff reject a spec, and the
// references that lead nowhere. Meilisearch's spec has each of them.
func makeValid(root object) {
	var visit func(v any, key string) any
	visit = func(v any, key string) any {
		switch v := v.(type) {
		case []any:
			v = slices.DeleteFunc(v, func(item any) bool { return isParameterReference(item) && resolve(root, item) == nil })
			for i := range v {
				v[i] = visit(v[i], key)
			}
			return v
		case object:
			if ref, _ := v["$ref"].(string); key == "schema" && strings.HasPrefix(ref, "#/components/responses/") {
				return visit(objectAt(resolve(root, v), "content", "application/json", "schema"), key)
			} else if ref != "" {
				v["$ref"] = strings.Replace(ref, "/schema/summarizedTask", "/schemas/summarizedTask", 1)
			}
			for name, child := range v {
				_, isObject := child.(object)
				_, isFlag := child.(bool)
				switch {
				case key == "properties" && isObject:
					v[name] = visit(child, "schema")
				case key == "properties", name == "example", name == "examples", name == "required" && isFlag && v["type"] != nil && v["in"] == nil:
					delete(v, name)
				default:
					v[name] = visit(child, name)
				}
			}
		}
		return v
	}
	visit(root, "")
}

func isParameterReference(v any) bool {
	o, _ := v.(object)
	ref, _ := o["$ref"].(string)
	return strings.HasPrefix(ref, "#/components/parameters/")
}

func resolve(root object, reference any) object {
	for key := range strings.SplitSeq(strings.TrimPrefix(reference.(object)["$ref"].(string), "#/"), "/") {
		root, _ = root[key].(object)
	}
	return root
}
