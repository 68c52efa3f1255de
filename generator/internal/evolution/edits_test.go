package evolution

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// An edit changes a spec in one way, given the lock of its present client.
type edit func(d *editableSpec, lock *naming.Lock)

var additions = []edit{
	func(d *editableSpec, _ *naming.Lock) { d.addOperation(d.newName()) },
	func(d *editableSpec, _ *naming.Lock) { d.addProperty(pick(d, d.objects), d.newName()) },
	func(d *editableSpec, _ *naming.Lock) { d.addParameter(pick(d, d.operations), d.newName()) },
	func(d *editableSpec, _ *naming.Lock) { d.addEnumValue(func(string) string { return d.newName() }) },

	// Names that collide with old ones, and would win against them without the lock.
	func(d *editableSpec, lock *naming.Lock) { d.addOperation(d.lockedName(lock, naming.Method)) },
	func(d *editableSpec, lock *naming.Lock) {
		d.addOperation(strings.TrimSuffix(d.lockedName(lock, naming.Type), "Params"))
	},
	func(d *editableSpec, _ *naming.Lock) {
		o := pick(d, d.objects)
		d.addProperty(o, otherSpelling(d.pickKey(objectAt(o, "properties"))))
	},
	func(d *editableSpec, _ *naming.Lock) {
		if op := pick(d, d.operations); len(list(op, "parameters")) > 0 {
			name, _ := pick(d, list(op, "parameters")).(object)["name"].(string)
			d.addParameter(op, otherSpelling(name))
		}
	},
	func(d *editableSpec, _ *naming.Lock) { d.addEnumValue(otherSpelling) },
	func(d *editableSpec, lock *naming.Lock) {
		// A schema with the name of an inline one, of a constant or of a descriptor.
		name := d.lockedName(lock, pick(d, []naming.Kind{naming.Type, naming.Type, naming.Const, naming.Var}))
		if d.schemas()[name] == nil {
			d.schemas()[name] = d.newSchema()
			objectAt(pick(d, d.objects), "properties")[d.newName()] = d.ref(name)
		}
	},
}

var otherEdits = []edit{
	func(d *editableSpec, _ *naming.Lock) { // remove an operation
		paths := objectAt(d.root, "paths")
		if path := d.pickKey(paths); !d.refersIntoPaths() && len(paths) > 1 {
			delete(paths, path)
		}
	},
	func(d *editableSpec, _ *naming.Lock) {
		d.editProperty(func(o object, name string) { delete(objectAt(o, "properties"), name) })
	},
	func(d *editableSpec, _ *naming.Lock) {
		d.editProperty(func(o object, name string) { objectAt(o, "properties")[name] = d.newSchema() })
	},
	func(d *editableSpec, _ *naming.Lock) {
		d.editProperty(func(o object, name string) {
			required := list(o, "required")
			if i := slices.Index(required, any(name)); i >= 0 {
				o["required"] = slices.Delete(required, i, i+1)
			} else {
				o["required"] = append(required, name)
			}
		})
	},
	func(d *editableSpec, _ *naming.Lock) { // make a parameter required or optional, or remove it
		if op := pick(d, d.operations); len(list(op, "parameters")) > 0 {
			i := d.IntN(len(list(op, "parameters")))
			p := list(op, "parameters")[i].(object)
			if p["required"] = p["required"] != true; d.IntN(3) == 0 && !d.refersIntoPaths() {
				op["parameters"] = slices.Delete(list(op, "parameters"), i, i+1)
			}
		}
	},
	func(d *editableSpec, _ *naming.Lock) {
		if len(d.enums) > 0 {
			e := pick(d, d.enums)
			e["enum"] = list(e, "enum")[min(1, len(list(e, "enum"))):]
		}
	},
	func(d *editableSpec, _ *naming.Lock) { // replace a 204 with a response that has a body
		for range 20 {
			if responses := objectAt(pick(d, d.operations), "responses"); responses["204"] != nil {
				delete(responses, "204")
				responses["200"] = d.response(d.newSchema())
				return
			}
		}
	},
	func(d *editableSpec, _ *naming.Lock) {
		objectAt(pick(d, d.operations), "responses")["203"] = d.response(d.newSchema())
	},
	func(d *editableSpec, _ *naming.Lock) {
		pick(d, d.objects)["additionalProperties"] = object{"type": "number"}
	},
	func(d *editableSpec, _ *naming.Lock) { pick(d, d.objects)["nullable"] = true },
}

func (d *editableSpec) refersIntoPaths() bool { return strings.Contains(fmt.Sprint(d.root), "#/paths") }

func (d *editableSpec) newName() string {
	return fmt.Sprintf("%c%cNew%d", 'a'+d.IntN(26), 'a'+d.IntN(26), d.IntN(1e6))
}

// otherSpelling returns a different name that maps to the same Go name.
func otherSpelling(name string) string {
	if name == "" {
		return "_"
	}
	if upper := strings.ToUpper(name[:1]) + name[1:]; upper != name {
		return upper
	}
	return strings.ToLower(name[:1]) + name[1:]
}

func (d *editableSpec) lockedName(lock *naming.Lock, kind naming.Kind) string {
	entries := slices.DeleteFunc(slices.Clone(lock.Entries), func(e naming.Entry) bool { return e.Kind != kind })
	if len(entries) == 0 {
		return d.newName()
	}
	return pick(d, entries).Name
}

func (d *editableSpec) newSchema() object {
	return pick(d, []object{
		{"type": "string"},
		{"type": "integer"},
		{"type": "string", "enum": []any{"on", "off"}},
		{"type": "array", "items": object{"type": "boolean"}},
		{"type": "object", "properties": object{d.newName(): object{"type": "string"}}},
	})
}

func (d *editableSpec) addOperation(id string) {
	// The path sorts first, so without the lock it would get its preferred name.
	objectAt(d.root, "paths", "/0"+d.newName())["get"] = object{"operationId": id, "responses": object{"200": d.response(d.newSchema())}}
}

func (d *editableSpec) addProperty(o object, name string) {
	// A name that is already in the spec may belong to a subtype or be required, so it is skipped.
	if !d.declares(name) {
		objectAt(o, "properties")[name] = d.newSchema()
	}
}

func (d *editableSpec) declares(name string) bool {
	return slices.ContainsFunc(d.objects, func(o object) bool {
		return objectAt(o, "properties")[name] != nil || slices.Contains(list(o, "required"), any(name))
	})
}

func (d *editableSpec) addParameter(op object, name string) {
	if slices.ContainsFunc(list(op, "parameters"), func(p any) bool { return p.(object)["name"] == name }) {
		return
	}
	p := object{"name": name, "in": "query", "type": "string"}
	if !d.swagger {
		p = object{"name": name, "in": "query", "schema": d.newSchema()}
	}
	op["parameters"] = append(list(op, "parameters"), p)
}

func (d *editableSpec) addEnumValue(from func(old string) string) {
	if len(d.enums) > 0 {
		e := pick(d, d.enums)
		old, _ := pick(d, list(e, "enum")).(string)
		e["enum"] = append(list(e, "enum"), from(old))
	}
}

func (d *editableSpec) editProperty(change func(o object, name string)) {
	// A property that a $ref points into cannot be changed or removed.
	if o := pick(d, d.objects); len(objectAt(o, "properties")) > 0 {
		if name := d.pickKey(objectAt(o, "properties")); !strings.Contains(fmt.Sprint(d.root), "/properties/"+name) {
			change(o, name)
		}
	}
}
