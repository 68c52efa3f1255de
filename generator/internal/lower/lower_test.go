package lower_test

import (
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/emit"
	"github.com/sturdy/sturdy/generator/internal/lower"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// example is a fragment of a spec and fragments of the Go code that it must produce. In the spec,
// "@Name" stands for a $ref to the schema Name.
type example struct {
	name string
	// schemas holds the entries of components/schemas, post those of POST /x, and paths further
	// paths.
	schemas, post, paths string
	want                 []string
}

func (e example) lower(t *testing.T) (*model.Client, []*diag.Diagnostic) {
	t.Helper()
	text := "openapi: 3.2.0\ninfo: {title: t, version: v}\ncomponents: {schemas: {" + e.schemas + "}}\n"
	if e.post != "" {
		e.paths = "/x: {post: {" + e.post + "}}, " + e.paths
	}
	text += "paths: {" + e.paths + "}\n"
	text = strings.NewReplacer("@", "$ref: ./api.yaml#/components/schemas/", "\t", " ").Replace(text)
	var report diag.List
	doc := spec.Parse("api.yaml", []byte(text), spec.Options{}, &report)
	if doc == nil {
		t.Fatal(report.Grouped())
	}
	return lower.Client(doc, nil, nil, &report), report.Grouped()
}

// check compares generated code without its comments, and treats any white space as one space.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			client, _ := e.lower(t)
			if err := naming.Assign(client); err != nil {
				t.Fatal(err)
			}
			client.Package = "api"
			files, err := emit.Files(client)
			if err != nil {
				t.Fatal(err)
			}
			var words []string
			for _, f := range files {
				for line := range strings.Lines(string(f.Content)) {
					if line = strings.TrimSpace(line); !strings.HasPrefix(line, "//") && !strings.Contains(line, "arshalJSON") {
						words = append(words, strings.Fields(strings.ReplaceAll(line, "`", ""))...)
					}
				}
			}
			code := strings.Join(words, " ")
			for _, want := range e.want {
				if !strings.Contains(code, want) {
					t.Errorf("no %s in:\n%s", want, code)
				}
			}
		})
	}
}
