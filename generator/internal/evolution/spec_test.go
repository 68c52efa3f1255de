package evolution

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

type object = map[string]any

// editableSpec is a spec as plain maps, with lists of the objects that the tests can edit.
type editableSpec struct {
	*rand.Rand
	root    object
	swagger bool
	// hasRefByIndex means that a $ref points into a list, so the order of that list matters.
	hasRefByIndex bool

	objects, enums, operations []object
}

func readSpec(t *testing.T, name string, r *rand.Rand) *editableSpec {
	t.Helper()
	return readSpecWith(t, name, r, func(object) {})
}

// readSpecWith lets prepare change the spec before its editable objects are collected.
func readSpecWith(t *testing.T, name string, r *rand.Rand, prepare func(root object)) *editableSpec {
	t.Helper()
	data, err := tree.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	d := &editableSpec{Rand: r, hasRefByIndex: regexp.MustCompile(`#/.*/(parameters|oneOf|anyOf)/\d`).Match(data)}
	decoder := json.NewDecoder(strings.NewReader(tree.Parse(name, data, &diag.List{}).JSON()))
	decoder.UseNumber()
	if err := decoder.Decode(&d.root); err != nil {
		t.Fatal(err)
	}
	prepare(d.root)
	d.swagger = d.root["swagger"] != nil
	if len(objectAt(d.root, "paths")) == 0 {
		d.addOperation("first")
	}
	d.schemas()["EditableByTheTest"] = object{"properties": object{"name": object{"type": "string"}}}
	d.collectSchemas(d.root["paths"], "")
	d.collectSchemas(d.schemas(), "properties")
	for _, item := range sorted(objectAt(d.root, "paths")) {
		for _, method := range []string{"get", "put", "post", "patch", "delete"} {
			if op, ok := item.(object)[method].(object); ok {
				delete(op, "x-sturdy-paging") // editing a field that the rule names would correctly be an error
				d.operations = append(d.operations, op)
			}
		}
	}
	return d
}

// collectSchemas finds the schemas with properties or an enum under v, which is the value of key.
func (d *editableSpec) collectSchemas(v any, key string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			d.collectSchemas(item, "")
		}
	case object:
		isMap := key == "properties"
		if properties, _ := v["properties"].(object); len(properties) > 0 && !isMap {
			d.objects = append(d.objects, v)
		}
		if values, _ := v["enum"].([]any); len(values) > 0 && v["type"] == "string" && !isMap {
			d.enums = append(d.enums, v)
		}
		for name, child := range sorted(v) {
			if isMap {
				d.collectSchemas(child, "")
			} else if !strings.HasPrefix(name, "example") && !strings.HasPrefix(name, "x-") {
				d.collectSchemas(child, name)
			}
		}
	}
}

func sorted(o object) func(func(string, any) bool) {
	return func(yield func(string, any) bool) {
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if !yield(key, o[key]) {
				return
			}
		}
	}
}

// objectAt returns the object at a path, and creates any object that is missing.
func objectAt(o object, path ...string) object {
	for _, key := range path {
		if _, ok := o[key].(object); !ok {
			o[key] = object{}
		}
		o = o[key].(object)
	}
	return o
}

func list(o object, key string) []any {
	items, _ := o[key].([]any)
	return items
}

func (d *editableSpec) schemas() object {
	if d.swagger {
		return objectAt(d.root, "definitions")
	}
	return objectAt(d.root, "components", "schemas")
}

func (d *editableSpec) ref(name string) object {
	if d.swagger {
		return object{"$ref": "#/definitions/" + name}
	}
	return object{"$ref": "#/components/schemas/" + name}
}

func (d *editableSpec) response(schema object) object {
	if d.swagger {
		return object{"description": "", "schema": schema}
	}
	return object{"description": "", "content": object{"application/json": object{"schema": schema}}}
}

func pick[T any](d *editableSpec, from []T) T { return from[d.IntN(len(from))] }

func (d *editableSpec) pickKey(o object) string { return pick(d, slices.Sorted(maps.Keys(o))) }

// unordered are the lists whose order has no meaning.
var unordered = []string{"parameters", "required", "enum", "oneOf", "anyOf"}

// shuffled returns the spec as JSON, with its keys and its unordered lists in random order.
func (d *editableSpec) shuffled() []byte {
	return d.appendShuffled(nil, d.root, false)
}

func (d *editableSpec) appendShuffled(out []byte, v any, shuffle bool) []byte {
	switch v := v.(type) {
	case object:
		keys := slices.Sorted(maps.Keys(v))
		d.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		out = append(out, '{')
		for _, key := range keys {
			// The names of enum values are matched to the values by index.
			free := !d.hasRefByIndex && slices.Contains(unordered, key) && v["x-enum-varnames"] == nil && v["x-enumNames"] == nil
			out = append(d.appendShuffled(append(out, tree.Quote(key)+":"...), v[key], free), ',')
		}
		return closeBracket(out, '}')
	case []any:
		if v = slices.Clone(v); shuffle {
			d.Shuffle(len(v), func(i, j int) { v[i], v[j] = v[j], v[i] })
		}
		out = append(out, '[')
		for _, item := range v {
			out = append(d.appendShuffled(out, item, false), ',')
		}
		return closeBracket(out, ']')
	}
	text, _ := json.Marshal(v) // it came from JSON
	return append(out, text...)
}

func closeBracket(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}
