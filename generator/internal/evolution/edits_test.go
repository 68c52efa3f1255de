package evolution

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// An edit changes a description in one way, given the lock of its present client.
type edit func(d *description, lock *naming.Lock)

var additions = []edit{
	func(d *description, _ *naming.Lock) { d.addOperation(d.fresh()) },
	func(d *description, _ *naming.Lock) { d.addProperty(pick(d, d.objects), d.fresh()) },
	func(d *description, _ *naming.Lock) { d.addParameter(pick(d, d.operations), d.fresh()) },
	func(d *description, _ *naming.Lock) { d.addEnumValue(func(string) string { return d.fresh() }) },

	// Names that collide with old ones, and would win against them without the lock.
	func(d *description, lock *naming.Lock) { d.addOperation(d.locked(lock, naming.Method)) },
	func(d *description, lock *naming.Lock) {
		d.addOperation(strings.TrimSuffix(d.locked(lock, naming.Type), "Params"))
	},
	func(d *description, _ *naming.Lock) {
		o := pick(d, d.objects)
		d.addProperty(o, lookalike(d.pickKey(at(o, "properties"))))
	},
	func(d *description, _ *naming.Lock) {
		if op := pick(d, d.operations); len(list(op, "parameters")) > 0 {
			name, _ := pick(d, list(op, "parameters")).(object)["name"].(string)
			d.addParameter(op, lookalike(name))
		}
	},
	func(d *description, _ *naming.Lock) { d.addEnumValue(lookalike) },
	func(d *description, lock *naming.Lock) {
		// A schema with the name of an inline one, of a constant or of a descriptor.
		name := d.locked(lock, pick(d, []naming.Kind{naming.Type, naming.Type, naming.Const, naming.Var}))
		if d.schemas()[name] == nil {
			d.schemas()[name] = d.newSchema()
			at(pick(d, d.objects), "properties")[d.fresh()] = d.ref(name)
		}
	},
}

var otherEdits = []edit{
	func(d *description, _ *naming.Lock) { // an operation goes
		paths := at(d.root, "paths")
		if path := d.pickKey(paths); !d.refersIntoPaths() && len(paths) > 1 {
			delete(paths, path)
		}
	},
	func(d *description, _ *naming.Lock) {
		d.editProperty(func(o object, name string) { delete(at(o, "properties"), name) })
	},
	func(d *description, _ *naming.Lock) {
		d.editProperty(func(o object, name string) { at(o, "properties")[name] = d.newSchema() })
	},
	func(d *description, _ *naming.Lock) {
		d.editProperty(func(o object, name string) {
			required := list(o, "required")
			if i := slices.Index(required, any(name)); i >= 0 {
				o["required"] = slices.Delete(required, i, i+1)
			} else {
				o["required"] = append(required, name)
			}
		})
	},
	func(d *description, _ *naming.Lock) { // an input becomes required, or optional, or goes
		if op := pick(d, d.operations); len(list(op, "parameters")) > 0 {
			i := d.IntN(len(list(op, "parameters")))
			p := list(op, "parameters")[i].(object)
			if p["required"] = p["required"] != true; d.IntN(3) == 0 && !d.refersIntoPaths() {
				op["parameters"] = slices.Delete(list(op, "parameters"), i, i+1)
			}
		}
	},
	func(d *description, _ *naming.Lock) {
		if len(d.enums) > 0 {
			e := pick(d, d.enums)
			e["enum"] = list(e, "enum")[min(1, len(list(e, "enum"))):]
		}
	},
	func(d *description, _ *naming.Lock) { // a 204 gains a body
		for range 20 {
			if responses := at(pick(d, d.operations), "responses"); responses["204"] != nil {
				delete(responses, "204")
				responses["200"] = d.response(d.newSchema())
				return
			}
		}
	},
	func(d *description, _ *naming.Lock) {
		at(pick(d, d.operations), "responses")["203"] = d.response(d.newSchema())
	},
	func(d *description, _ *naming.Lock) {
		pick(d, d.objects)["additionalProperties"] = object{"type": "number"}
	},
	func(d *description, _ *naming.Lock) { pick(d, d.objects)["nullable"] = true },
}

func (d *description) refersIntoPaths() bool { return strings.Contains(fmt.Sprint(d.root), "#/paths") }

func (d *description) fresh() string {
	return fmt.Sprintf("%c%cNew%d", 'a'+d.IntN(26), 'a'+d.IntN(26), d.IntN(1e6))
}

// lookalike returns another spelling with the same Go name.
func lookalike(name string) string {
	if name == "" {
		return "_"
	}
	if upper := strings.ToUpper(name[:1]) + name[1:]; upper != name {
		return upper
	}
	return strings.ToLower(name[:1]) + name[1:]
}

func (d *description) locked(lock *naming.Lock, kind naming.Kind) string {
	entries := slices.DeleteFunc(slices.Clone(lock.Entries), func(e naming.Entry) bool { return e.Kind != kind })
	if len(entries) == 0 {
		return d.fresh()
	}
	return pick(d, entries).Name
}

func (d *description) newSchema() object {
	return pick(d, []object{
		{"type": "string"},
		{"type": "integer"},
		{"type": "string", "enum": []any{"on", "off"}},
		{"type": "array", "items": object{"type": "boolean"}},
		{"type": "object", "properties": object{d.fresh(): object{"type": "string"}}},
	})
}

func (d *description) addOperation(id string) {
	// The path sorts first, so that it would have first pick of a name.
	at(d.root, "paths", "/0"+d.fresh())["get"] = object{"operationId": id, "responses": object{"200": d.response(d.newSchema())}}
}

func (d *description) addProperty(o object, name string) {
	// A name that the description knows already may be a subtype's, or a required one.
	if !d.declares(name) {
		at(o, "properties")[name] = d.newSchema()
	}
}

func (d *description) declares(name string) bool {
	return slices.ContainsFunc(d.objects, func(o object) bool {
		return at(o, "properties")[name] != nil || slices.Contains(list(o, "required"), any(name))
	})
}

func (d *description) addParameter(op object, name string) {
	if slices.ContainsFunc(list(op, "parameters"), func(p any) bool { return p.(object)["name"] == name }) {
		return
	}
	p := object{"name": name, "in": "query", "type": "string"}
	if !d.swagger {
		p = object{"name": name, "in": "query", "schema": d.newSchema()}
	}
	op["parameters"] = append(list(op, "parameters"), p)
}

func (d *description) addEnumValue(from func(old string) string) {
	if len(d.enums) > 0 {
		e := pick(d, d.enums)
		old, _ := pick(d, list(e, "enum")).(string)
		e["enum"] = append(list(e, "enum"), from(old))
	}
}

func (d *description) editProperty(change func(o object, name string)) {
	// A property that a $ref points into cannot simply go.
	if o := pick(d, d.objects); len(at(o, "properties")) > 0 {
		if name := d.pickKey(at(o, "properties")); !strings.Contains(fmt.Sprint(d.root), "/properties/"+name) {
			change(o, name)
		}
	}
}
