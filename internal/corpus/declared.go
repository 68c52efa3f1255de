package corpus

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"go.yaml.in/yaml/v4"
)

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

// Declared counts the operations under a spec's paths. It shares no code with the generator, so an
// operation that the generator drops shows up as a difference.
func (s Spec) Declared() (int, error) {
	root, err := s.read()
	if err != nil {
		return 0, err
	}
	count := 0
	paths, _ := root["paths"].(map[string]any)
	for path, item := range paths {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		declared := map[string]bool{}
		if err := addMethods(declared, root, item); err != nil {
			return 0, fmt.Errorf("path %s: %w", path, err)
		}
		count += len(declared)
	}
	return count, nil
}

// addMethods notes the methods of a path item, and of the one that it refers to.
func addMethods(declared map[string]bool, root, value any) error {
	item, _ := value.(map[string]any)
	for key := range item {
		if slices.Contains(methods, key) {
			declared[key] = true
		}
	}
	additional, _ := item["additionalOperations"].(map[string]any)
	for key := range additional {
		declared[key] = true
	}
	ref, ok := item["$ref"].(string)
	if !ok {
		return nil
	}
	delete(item, "$ref") // ends a cycle
	defer func() { item["$ref"] = ref }()
	pointer, err := jsonpointer.New(strings.NewReplacer("#", "", "%7B", "{", "%7D", "}").Replace(ref))
	if err != nil {
		return err
	}
	target, _, err := pointer.Get(root)
	if err != nil {
		return err
	}
	return addMethods(declared, root, target)
}

func (s Spec) read() (root map[string]any, err error) {
	data, err := os.ReadFile(s.File)
	if err == nil && json.Unmarshal(data, &root) != nil {
		err = yaml.Unmarshal(data, &root)
	}
	return root, err
}
