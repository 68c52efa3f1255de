package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

func TestSchemaHasTheKeysThatAreRead(t *testing.T) {
	definitions := tree.Parse("schema.json", []byte(Schema), &diag.List{}).Get("$defs")
	for name, keys := range map[string][]string{"client": clientKeys, "selectors": selectorKeys, "operation": operationKeys} {
		if got := definitions.Get(name).Get("properties").Keys(); !slices.Equal(got, slices.Sorted(slices.Values(keys))) {
			t.Errorf("the schema of %s has %v, want %v", name, got, keys)
		}
	}
}

func TestSchemaAcceptsTheDocsAndRejectsATypo(t *testing.T) {
	value := func(text string) any {
		v, err := jsonschema.UnmarshalJSON(strings.NewReader(tree.Parse("file", []byte(text), &diag.List{}).JSON()))
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", value(Schema)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	for _, page := range []string{"reference/sturdy-yaml.md", "how-to/read-lists.md", "reference/paging.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1) {
			if err := schema.Validate(value("spec: a.yaml\n" + string(block[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if schema.Validate(value("clients: [{spec: a.yaml, operations: {a: {healthcheck: true}}}]")) == nil {
		t.Error("a misspelt key is accepted")
	}
}
