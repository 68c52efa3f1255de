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

// description is a document open to edits, with the places where they can be made.
type description struct {
	*rand.Rand
	root    object
	swagger bool
	// indexed says that a $ref goes by position in a list, whose order then matters.
	indexed bool

	objects, enums, operations []object
}

func read(t *testing.T, name string, r *rand.Rand) *description {
	t.Helper()
	data, err := tree.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	d := &description{Rand: r, indexed: regexp.MustCompile(`#/.*/(parameters|oneOf|anyOf)/\d`).Match(data)}
	decoder := json.NewDecoder(strings.NewReader(tree.Parse(name, data, &diag.List{}).JSON()))
	decoder.UseNumber()
	if err := decoder.Decode(&d.root); err != nil {
		t.Fatal(err)
	}
	d.swagger = d.root["swagger"] != nil
	if len(at(d.root, "paths")) == 0 {
		d.addOperation("first")
	}
	d.schemas()["EditableByTheTest"] = object{"properties": object{"name": object{"type": "string"}}}
	d.survey(d.root["paths"], "")
	d.survey(d.schemas(), "properties")
	for _, item := range sorted(at(d.root, "paths")) {
		for _, method := range []string{"get", "put", "post", "patch", "delete"} {
			if op, ok := item.(object)[method].(object); ok {
				delete(op, "x-sturdy-paging") // an edit to what it names is rightly an error
				d.operations = append(d.operations, op)
			}
		}
	}
	return d
}

// survey finds the schemas with properties or an enum below v, which stands under key.
func (d *description) survey(v any, key string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			d.survey(item, "")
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
				d.survey(child, "")
			} else if !strings.HasPrefix(name, "example") && !strings.HasPrefix(name, "x-") {
				d.survey(child, name)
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

// at returns the object at a path, making what is missing.
func at(o object, path ...string) object {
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

func (d *description) schemas() object {
	if d.swagger {
		return at(d.root, "definitions")
	}
	return at(d.root, "components", "schemas")
}

func (d *description) ref(name string) object {
	if d.swagger {
		return object{"$ref": "#/definitions/" + name}
	}
	return object{"$ref": "#/components/schemas/" + name}
}

func (d *description) response(schema object) object {
	if d.swagger {
		return object{"description": "", "schema": schema}
	}
	return object{"description": "", "content": object{"application/json": object{"schema": schema}}}
}

func pick[T any](d *description, from []T) T { return from[d.IntN(len(from))] }

func (d *description) pickKey(o object) string { return pick(d, slices.Sorted(maps.Keys(o))) }

// unordered are the lists whose order has no meaning.
var unordered = []string{"parameters", "required", "enum", "oneOf", "anyOf"}

// shuffled writes the document as JSON with its keys, and such lists, in random order.
func (d *description) shuffled() []byte {
	return d.appendShuffled(nil, d.root, false)
}

func (d *description) appendShuffled(out []byte, v any, shuffle bool) []byte {
	switch v := v.(type) {
	case object:
		keys := slices.Sorted(maps.Keys(v))
		d.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		out = append(out, '{')
		for _, key := range keys {
			// Names for an enum's values go by position.
			free := !d.indexed && slices.Contains(unordered, key) && v["x-enum-varnames"] == nil && v["x-enumNames"] == nil
			out = append(d.appendShuffled(append(out, tree.Quote(key)+":"...), v[key], free), ',')
		}
		return closed(out, '}')
	case []any:
		if v = slices.Clone(v); shuffle {
			d.Shuffle(len(v), func(i, j int) { v[i], v[j] = v[j], v[i] })
		}
		out = append(out, '[')
		for _, item := range v {
			out = append(d.appendShuffled(out, item, false), ',')
		}
		return closed(out, ']')
	}
	text, _ := json.Marshal(v) // it came from JSON
	return append(out, text...)
}

func closed(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}
