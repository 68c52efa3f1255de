package generator

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/emit"
	"github.com/sturdy/sturdy/generator/internal/lower"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// FuzzAnyBytesGiveFilesOrAnErrorWithAPosition starts from the golden inputs. Most changes
// to bytes only break the syntax, so the second argument changes the structure.
func FuzzAnyBytesGiveFilesOrAnErrorWithAPosition(f *testing.F) {
	seeds, _ := filepath.Glob("../golden/*/openapi.*")
	for i, name := range seeds {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data, []byte{byte(i), byte(3 * i), byte(5 * i), byte(7 * i), byte(11 * i), byte(13 * i)})
	}
	name := filepath.Join(f.TempDir(), "api.yaml") // a $ref can read only this empty directory
	f.Fuzz(func(t *testing.T, data, edits []byte) {
		runStages(t, name, data)
		if root := tree.Parse(name, data, &diag.List{}); root.Is(tree.Map) && len(data) < 8192 {
			runStages(t, name, []byte(withEdits(root, edits).JSON()))
		}
	})
}

func runStages(t *testing.T, name string, data []byte) {
	var report diag.List
	if doc := spec.Parse(name, data, spec.Options{}, &report); doc == nil {
		if !report.Failed() {
			t.Fatalf("rejected without an error:\n%s", data)
		}
	} else if client := lower.Client(doc, nil, nil, &report); !report.Failed() {
		client.Package = "api"
		err := naming.Assign(client)
		if err == nil {
			_, err = emit.Files(client)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, data)
		}
	}
	for _, d := range report.Grouped() {
		// "cannot read the spec" means that the grammar accepted something that kin-openapi cannot decode.
		if d.File == "" || strings.HasPrefix(d.Message, "cannot read the spec") {
			t.Fatalf("%v\n%s", d, data)
		}
	}
}

var (
	editKeys = strings.Fields(`$ref type format enum const required properties additionalProperties patternProperties
		items prefixItems minItems allOf oneOf anyOf nullable readOnly discriminator propertyName mapping xml title
		schema itemSchema contentSchema content encoding application/json multipart/form-data application/xml text/event-stream
		parameters name in style explode collectionFormat requestBody responses headers 200 2XX default get trace
		additionalOperations servers security consumes produces openapi x-go-name x-go-type x-sturdy-paging x-sturdy-error-field`)
	editValues = strings.Fields(`null true 0 -1 1e999 "" [] {} [{}] [null] [[]] "object" "array" "string" "integer" "binary" "2.0" "3.1"
		"body" "formData" "path" "header" "querystring" "deepObject" ["string","number","null"] {"$ref":"#"} {"propertyName":"kind"}`)
)

// withEdits reads each three bytes as a mapping, a key, and the value to set there: a
// constant, a copy of a mapping, or a reference to one, alone or in a list.
func withEdits(root *tree.Node, edits []byte) *tree.Node {
	parse := func(text string) *tree.Node {
		return tree.Parse("edit.json", []byte(`{"v":`+text+`}`), &diag.List{}).Get("v")
	}
	const most = 8
	for edit := range slices.Chunk(edits[:min(len(edits)/3, most)*3], 3) {
		// Aliases share nodes, and a copy does not.
		text := root.JSON()
		if len(text) > 16384 || parse(text) == nil {
			break
		}
		root = parse(text)
		nodes, pointers := mappings(root, "#")
		from := int(edit[2]/4) % len(nodes)
		ref := `{"$ref":` + tree.Quote(pointers[from]) + `}`
		values := [4]string{editValues[int(edit[2]/4)%len(editValues)], nodes[from].JSON(), ref, "[" + ref + "," + nodes[from].JSON() + "]"}
		nodes[int(edit[0])%len(nodes)].Set(editKeys[int(edit[1])%len(editKeys)], cmp.Or(parse(values[edit[2]%4]), parse("{}")))
	}
	return root
}

func mappings(n *tree.Node, pointer string) (nodes []*tree.Node, pointers []string) {
	if n.Is(tree.Map) {
		nodes, pointers = []*tree.Node{n}, []string{pointer}
	}
	descend := func(child *tree.Node, token string) {
		more, theirs := mappings(child, pointer+"/"+token)
		nodes, pointers = append(nodes, more...), append(pointers, theirs...)
	}
	for i, item := range n.Items {
		descend(item, strconv.Itoa(i))
	}
	for _, m := range n.Fields {
		descend(m.Value, strings.ReplaceAll(m.Key, "/", "~1"))
	}
	return nodes, pointers
}
