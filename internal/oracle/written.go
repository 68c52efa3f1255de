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
	errRefused = errors.New("the loader refuses the description")
	errUnread  = errors.New("the loader refuses it without its faults too")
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

// withoutFaults drops from a description in JSON what kin-openapi refuses the whole
// file for, so that the rest can be checked: a pattern that is no string, a $ref to
// nothing, and one between a response and a schema. A $ref to a place outside the
// components gives way to a copy of what stands there.
func withoutFaults(data []byte) []byte {
	root, err := decode(data)
	if err != nil {
		return data
	}
	var copies []func() // made last, as one may close a cycle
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

// readOnlyRefs finds what the loader drops from a description in JSON before 3.1.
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
