package generator

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type fileSet map[string]string

// inTempDir makes the working directory a new directory that holds the files.
func inTempDir(t *testing.T, files fileSet) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "") // so that Init does not run the go command
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// initAndGenerate runs init on api.yaml, and generates from the files that it writes. It returns the
// client's lock, and what init says of its mends.
func initAndGenerate(t *testing.T, files fileSet) (lock, notes string) {
	t.Helper()
	inTempDir(t, files)
	scaffold, diagnostics := Init(Config{Spec: "api.yaml", Out: "client"}, false)
	if scaffold == nil {
		t.Fatalf("init: %v\n%s", diagnostics, files)
	}
	if err := scaffold.Write(); err != nil {
		t.Fatal(err)
	}
	result, diagnostics := generateFromConfigFile()
	if result == nil {
		t.Fatalf("generate: %v\n%s\n%s", diagnostics, files, scaffold.Files)
	}
	return string(result.Lock.Bytes()), fmt.Sprint(scaffold.Mends)
}

func generateFromConfigFile() (*Result, []*Diagnostic) {
	clients, diagnostics := LoadConfig(ConfigFile)
	if clients == nil {
		return nil, diagnostics
	}
	return Generate(clients[0])
}

// expectSameClient checks that the mended spec gives the same client as the spec that was meant.
func expectSameClient(t *testing.T, broken, meant fileSet, note string) {
	t.Helper()
	want, unneeded := initAndGenerate(t, meant)
	got, notes := initAndGenerate(t, broken)
	if got != want || !strings.Contains(notes, note) || unneeded != "[]" {
		t.Errorf("%s\ngot %s\n%s\nwant %q and no mends like %s\n%s", broken["api.yaml"], notes, got, note, unneeded, want)
	}
}

// specUsing returns a spec whose one response has the given schema.
func specUsing(schema string) fileSet {
	return fileSet{
		"api.yaml": `openapi: 3.1.0
paths:
  /it's a\b:
    get:
      responses:
        200:
          content:
            application/json:
              schema:
                ` + schema + `
components:
  responses:
    Fault: {content: {application/json: {schema: {properties: {code: {type: integer}}}}}}
  schemas:
    Tag: {properties: {id: {type: integer}}, $defs: {Inner: {properties: {a: {}}}, Twice: {type: string}}}
    Id: {type: string, $defs: {Twice: {type: boolean}}}
    Unit: {type: string}
    UNIT: {type: integer}
    a/b%: {properties: {c: {}}}
`,
		"Models/item.yml": "definitions: {Item: {properties: {b: {}}}}",
	}
}

func TestInitRepointsAReferenceWhoseTargetIsClear(t *testing.T) {
	const tag = "#/components/schemas/Tag"
	for broken, meant := range map[string]string{
		"#/components/schemas/tag":           tag,
		"#/components/schema/Tag":            tag,
		"#/componets/schemas/Tag ":           tag, //nolint:gocritic // the space is one of the mistakes
		"#/definitions/Tag":                  tag,
		"#/components/parameters/Tag":        tag,
		"#/components/schemas/v1/Tag":        tag,
		"#/Tag":                              tag,
		"components/schemas/Tag":             tag,
		"/components/schemas/Tag":            tag,
		"#/definitions/Unit":                 "#/components/schemas/Unit",
		"#/definitions/Tag/properties/ID":    tag + "/properties/id",
		"#/$defs/Inner":                      tag + "/$defs/Inner",
		"#/components/schemas/a/b%":          "#/components/schemas/a~1b%25",
		"#/components/schemas/Fault":         "#/components/responses/Fault",
		"models/Item.yaml#/definitions/Item": "Models/item.yml#/definitions/Item",
		"Models/item.yml#/Item":              "Models/item.yml#/definitions/Item",
	} {
		expectSameClient(t, specUsing("$ref: '"+broken+"'"), specUsing("$ref: '"+meant+"'"), fmt.Sprintf("It now points at %q", meant))
	}
	expectSameClient(t, specUsing("$ref: "+tag), specUsing("$ref: '"+tag+"'"), "$ref is empty")
}

func TestInitAcceptsAnyValueRatherThanGuessATarget(t *testing.T) {
	for _, ref := range []string{
		"#/components/schemas/Tags",               // a similar name
		"#/components/schemas/unit",               // two letter cases
		"#/$defs/Twice",                           // two different schemas
		"#/components/schemas/Gone/properties/Id", // a property, not the schema Id
		"#/components/schemas/Tag/Id",
		"gone.yaml#/components/schemas/Tag", // the missing file may have another Tag
		"#/openapi", "urn:plant:tag", "Models",
	} {
		expectSameClient(t, specUsing("$ref: '"+ref+"'"), specUsing("{}"), "the schema accepts any value")
	}
	expectSameClient(t, specUsing("$ref:"), specUsing("{}"), "the schema accepts any value")
}

func TestInitReplacesEachKindOfObjectWithTheEmptiestOne(t *testing.T) {
	const anyJSON, gone = "{content: {application/json: {}}}", "{$ref: '#/gone'}"
	for _, c := range [][2]string{
		{"get: {responses: {200: %s, 404: %[1]s}}", anyJSON},
		{"get: {responses: {200: {content: %s}}}", "{application/json: {}}"},
		{"get: {responses: {200: {content: {application/json: %s}}}}", "{}"},
		{"get: {responses: {200: {headers: {ETag: %s}}}}", "{}"},
		{"get: {responses: %s}", "{default: " + anyJSON + "}"},
		{"put: {requestBody: %s}", anyJSON},
		{"get: {parameters: [%s, {name: a, in: query, schema: %[1]s}]}", "{}"},
		{"get: {servers: [%s]}", "null"},
		{"get: {}}, /b: %s, /c: {get: {}", "{}"},
	} {
		spec := func(object string) fileSet {
			return fileSet{"api.yaml": "openapi: 3.2.0\npaths: {/a: {" + fmt.Sprintf(c[0], object) + "}}"}
		}
		expectSameClient(t, spec(gone), spec(c[1]), "mended")
	}
}

func TestInitMendsSwagger2InJSON(t *testing.T) {
	spec := func(refs ...any) fileSet {
		return fileSet{"api.yaml": fmt.Sprintf(`{"swagger": "2.0", "paths": {"/a": {"post": {
			"parameters": [%s, {"in": "body", "name": "b", "schema": %s}], "responses": {"200": %s}}}},
			"parameters": {"limit": {"in": "query", "name": "limit", "type": "integer"}},
			"definitions": {"limit": {"type": "string"}, "Tag": {"properties": {"next": %[2]s}}}}`, refs...)}
	}
	expectSameClient(t,
		spec(`{"$ref": "#/components/parameters/limit"}`, `{"$ref": "#/components/schemas/Tag"}`, `{"$ref": "#/responses/Gone"}`),
		spec(`{"$ref": "#/parameters/limit"}`, `{"$ref": "#/definitions/Tag"}`, `{"schema": {}}`), "any JSON")
}

func TestInitMendsADiscriminator(t *testing.T) {
	spec := func(ref, fallback string) fileSet {
		return specUsing(fmt.Sprintf("{oneOf: [{$ref: %q}, {$ref: 'Models/item.yml#/definitions/Item'}], "+
			"discriminator: {propertyName: kind, mapping: {t: %[1]q}%s}}", ref, fallback))
	}
	expectSameClient(t, spec("#/definitions/Tag", ", defaultMapping: Gone"), spec("#/components/schemas/Tag", ""), "defaultMapping")
}

func TestInitMendsManyReferencesAndEachUseOfAnAlias(t *testing.T) {
	spec := func(section string, gone func(int) string) fileSet {
		var text strings.Builder
		text.WriteString("openapi: 3.0.3\ncomponents:\n  schemas:\n")
		for i := range 30 {
			fmt.Fprintf(&text, "    S%d: {properties: {a: &a%[1]d {$ref: '#/%s/S%d'}, b: *a%[1]d, c: {items: *a%[1]d}, d: {allOf: [*a%[1]d]}, e: %[4]s}}\n",
				i, section, (i+1)%30, gone(i%3))
		}
		return fileSet{"api.yaml": text.String()}
	}
	expectSameClient(t, spec("definitions", func(i int) string { return fmt.Sprintf("{$ref: '#/definitions/Gone%d'}", i) }),
		spec("components/schemas", func(int) string { return "{}" }), "and 9 more like it")
}

func TestInitMendsReferencesInOtherFiles(t *testing.T) {
	spec := func(refs ...any) fileSet {
		return fileSet{
			"api.yaml":         "openapi: 3.0.3\npaths: {$ref: 'a%23b/paths.yaml'}\ncomponents: {schemas: {Unit: {type: integer}}}",
			"a#b/paths.yaml":   fmt.Sprintf("/a: {get: {responses: {200: {content: {application/json: {schema: {$ref: %q}}}}}}}", refs[0]),
			"a#b/sub/tag.yaml": fmt.Sprintf("Tag: {properties: {unit: {$ref: %q}, next: {$ref: %q}, other: %s}}", refs[1:]...),
		}
	}
	expectSameClient(t, spec("sub/Tag.yaml#/Tag", "../../api.yaml#/definitions/Unit", "#/tag", "{$ref: gone.yaml}"),
		spec("sub/tag.yaml#/Tag", "../../api.yaml#/components/schemas/Unit", "#/Tag", "{}"), "there is no file")
}

func TestInitExcludesOnlyTheWritesThatLoseAParameter(t *testing.T) {
	expectSameClient(t, fileSet{"api.yaml": `openapi: 3.0.3
paths:
  /tasks: {parameters: [{$ref: '#/components/parameters/filter'}], get: {}, delete: {}}
  /tasks/{task_id}: {put: {parameters: [{$ref: '#/components/parameters/taskId'}]}}
  /jobs: {get: {}, post: {parameters: [{$ref: '#/components/parameters/loop'}]}, put: text}
components: {parameters: {loop: {$ref: '#/components/parameters/loop'}}}
`}, fileSet{"api.yaml": "openapi: 3.0.3\npaths: {/tasks: {get: {}}, '/tasks/{task_id}': {put: {}}, /jobs: {get: {}}}"},
		"these operations are excluded: DELETE /tasks.")
}

func TestInitMendsAnOperationUnderAnUnknownMethod(t *testing.T) {
	expectSameClient(t, fileSet{"api.yaml": "openapi: 3.0.3\npaths: {/a: {copy: {operationId: c}, gett: {operationId: g}}}"},
		fileSet{"api.yaml": "openapi: 3.0.3\npaths: {/a: {additionalOperations: {COPY: {operationId: c}}}}"}, "The operation is left out")
}

func TestInitRefusesWhatOnlyTheUserCanSupply(t *testing.T) {
	for text, message := range map[string]string{
		"paths: {$ref: gone.yaml}":                                        "would leave no operation",
		"paths: {/a: {delete: {parameters: [{$ref: '#/gone'}]}}}":         "would leave no operation",
		"components: {schemas: {A: {$ref: '../a.yaml'}}}":                 "pass --allow-outside-refs",
		"components: {schemas: {A: {$ref: 'http://127.0.0.1:0/a.yaml'}}}": "pass --map-refs http://127.0.0.1:0/=DIR",
	} {
		inTempDir(t, fileSet{"api.yaml": "openapi: 3.0.3\n" + text})
		scaffold, diagnostics := Init(Config{Spec: "api.yaml"}, false)
		if got := fmt.Sprint(diagnostics); scaffold != nil || !strings.Contains(got, message) || strings.Contains(got, "sturdy init") {
			t.Errorf("%s: got %s, want %q", text, got, message)
		}
	}
}

func TestAMendDoesNotHideTheVendorsCorrection(t *testing.T) {
	broken := specUsing("$ref: '#/components/schemas/Gone'")
	for _, corrected := range []string{specUsing("$ref: '#/components/schemas/Tag'")["api.yaml"], broken["api.yaml"] + "    Gone: {}\n"} {
		initAndGenerate(t, broken)
		if err := os.WriteFile("api.yaml", []byte(corrected), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, diagnostics := generateFromConfigFile(); !strings.Contains(fmt.Sprint(diagnostics), "matches nothing") {
			t.Errorf("got %v, want an action that matches nothing", diagnostics)
		}
	}
}

func TestAFailedWriteLeavesNoFileOrDirectory(t *testing.T) {
	files := specUsing("$ref: '#/gone'")
	files[ConfigFile] = "spec: other.yaml"
	inTempDir(t, files)
	scaffold, diagnostics := Init(Config{Spec: "api.yaml", Out: "new/client"}, false)
	if err := os.Remove(ConfigFile); scaffold == nil || err != nil {
		t.Fatal(diagnostics, err)
	}
	if err := scaffold.Write(); err == nil || exists("new") || exists("api.overlay.yaml") {
		t.Errorf("got %v, want an error and no new files", err)
	}
}
