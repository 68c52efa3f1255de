package oracle

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
)

var (
	errNeedsRepair = errors.New("the loader rejects the spec")
	errUnreadable  = errors.New("the loader rejects the spec even after repairs")
)

// eachObject visits the objects of a JSON value, each with the keys that lead to it.
func eachObject(keys []string, v any, visit func(keys []string, object map[string]any)) {
	switch v := v.(type) {
	case map[string]any:
		visit(keys, v)
		for key, inner := range v {
			eachObject(append(keys, key), inner, visit)
		}
	case []any:
		for _, inner := range v {
			eachObject(append(keys, ""), inner, visit)
		}
	}
}

// repaired removes what makes kin-openapi reject a whole JSON spec, so that the rest can be checked:
// a pattern that is not a string, a dangling $ref, and a $ref that confuses a response with a
// schema. A $ref to a place outside the components is replaced by a copy of its target.
func repaired(data []byte) []byte {
	root, err := decode(data)
	if err != nil {
		return data
	}
	var copies []func() // made after the walk, because a copy may create a cycle
	eachObject(nil, root, func(keys []string, object map[string]any) {
		if _, isNumber := object["pattern"].(json.Number); isNumber {
			delete(object, "pattern")
		}
		ref, ok := object["$ref"].(string)
		if !ok {
			return
		}
		target, isResponse := resolve(root, ref), len(keys) == 5 && keys[0] == "paths" && keys[3] == "responses"
		switch section := path.Dir(ref); {
		case target == nil || strings.HasSuffix(section, "/responses") != isResponse:
			delete(object, "$ref")
		case !slices.Contains([]string{"#/definitions", "#/parameters", "#/responses"}, section) && path.Dir(section) != "#/components":
			copies = append(copies, func() {
				delete(object, "$ref")
				maps.Copy(object, target)
			})
		}
	})
	for _, copyIn := range copies {
		copyIn()
	}
	return encode(root)
}

func resolve(root any, ref string) map[string]any {
	pointer, err := jsonpointer.New(unescaped(strings.TrimPrefix(ref, "#")))
	if err != nil {
		return nil
	}
	target, _, _ := pointer.Get(root) // nil if there is none
	object, _ := target.(map[string]any)
	return object
}

// readOnlyRefs finds the properties with readOnly beside a $ref, which the loader drops before 3.1.
func readOnlyRefs(data []byte) map[string]bool {
	names := map[string]bool{}
	root, _ := decode(data) // nil for YAML
	eachObject(nil, root, func(keys []string, object map[string]any) {
		if object["$ref"] != nil && object["readOnly"] == true {
			names[keys[len(keys)-1]] = true
		}
	})
	return names
}
