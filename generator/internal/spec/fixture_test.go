package spec

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

const (
	version2  = "swagger: '2.0'\n"
	version30 = "openapi: 3.0.3\n"
	version31 = "openapi: 3.1.0\n"
)

// outcome is a loaded spec, or nil, with its diagnostics as they are printed.
type outcome struct {
	*Document
	t        *testing.T
	messages string
}

func outcomeOf(t *testing.T, load func(*diag.List) *Document) outcome {
	var report diag.List
	o := outcome{Document: load(&report), t: t}
	for _, d := range report.Grouped() {
		o.messages += filepath.ToSlash(d.Error()) + "\n"
	}
	return o
}

func parsed(t *testing.T, text string) outcome {
	return outcomeOf(t, func(report *diag.List) *Document { return Parse("api.yaml", []byte(text), Options{}, report) })
}

func loaded(t *testing.T, name string, opts Options) outcome {
	return outcomeOf(t, func(report *diag.List) *Document { return Load(name, opts, report) })
}

// inTempDir makes the working directory a new directory that holds the files.
func inTempDir(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// withSchemas is a spec with the given entries of components/schemas.
func withSchemas(entries string) string {
	return version31 + "components: {schemas: {" + entries + "}}"
}

// accepted checks that the spec loads with the warning, or with none for "".
func (o outcome) accepted(warning string) outcome {
	o.t.Helper()
	if o.Document == nil || !strings.Contains(o.messages, warning) || warning == "" && o.messages != "" {
		o.t.Fatalf("got %q, want a document and the warning %q", o.messages, warning)
	}
	return o
}

func (o outcome) rejected(message string) {
	o.t.Helper()
	if o.Document != nil || !strings.Contains(o.messages, message) {
		o.t.Errorf("got %.500q, want an error with %q", o.messages, message)
	}
}

// schema returns a named schema, or its target if the schema is only a $ref.
func (o outcome) schema(name string) *openapi3.Schema {
	o.t.Helper()
	for _, n := range o.Named {
		if n.Place.Name != name {
			continue
		}
		if o.PlaceOf(n.Schema.Extensions).Reference {
			return n.Schema.AllOf[0].Value
		}
		return n.Schema
	}
	o.t.Fatalf("no schema is named %s", name)
	return nil
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
