package corpus_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/sturdy/sturdy/internal/corpus"
)

const spec = `
openapi: 3.2.0
info: {title: Tags, version: "1"}
paths:
  x-note: {get: {}}
  /tags:
    parameters: []
    get: {responses: {"200": {description: Tags., content: {application/json: {schema: {type: array}}, text/csv: {}}}}}
    additionalOperations: {COPY: {}}
  /labels: {$ref: "#/components/pathItems/Labels"}
components:
  pathItems:
    Labels: {put: {}}
`

func TestOperationsCountOnceWhereverTheyAreDeclared(t *testing.T) {
	t.Chdir(t.TempDir())
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	files := fstest.MapFS{"plant/tags.yaml": {Data: []byte(spec)}, "plant/NOTICE": {}}
	if err := errors.Join(archive.AddFS(files), archive.Close(), compressed.Close(),
		os.WriteFile("plant.tar.gz", packed.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	all, err := corpus.Unpack(".", "plant")
	if err != nil || len(all) != 1 {
		t.Fatalf("got %v and %v, want one spec", all, err)
	}
	if declared, err := all[0].Declared(); declared != 3 || err != nil {
		t.Errorf("got %d declared and %v, want 3", declared, err)
	}
	client, _, err := all[0].Generate()
	if err != nil {
		t.Fatal(err)
	}
	generated := 0
	for _, op := range client.Operations {
		if _, first := corpus.DeclaredPath(op); first {
			generated++
		}
	}
	if generated != 3 || len(client.Operations) != 4 {
		t.Errorf("got %d operations in %d methods, want 3 in 4", generated, len(client.Operations))
	}
}

func TestOnlyAReadWithAListAndAPositionLooksPaged(t *testing.T) {
	const spec = `
paths:
  /paged: {get: &paged {parameters: [{name: page, in: query}], responses: {200: {schema: {$ref: "#/definitions/List"}}}}}
  /search: {post: *paged}
  /import: {post: *paged}
  /linked: {get: {responses: {200: {schema: {properties: {next_url: {}, data: {items: {}}}}}}}}
  /whole: {get: {responses: {200: {schema: {items: {}}}}}}
  /single: {get: {parameters: [{name: page, in: query}], responses: {200: {schema: {type: string}}}}}
definitions: {List: {allOf: [{items: {}}]}}
`
	s := corpus.Spec{File: filepath.Join(t.TempDir(), "spec.yaml")}
	if err := os.WriteFile(s.File, []byte(spec), 0o666); err != nil {
		t.Fatal(err)
	}
	want := map[string]bool{"GET /paged": true, "POST /search": true, "GET /linked": true}
	if got, err := s.LookPaged(); !maps.Equal(got, want) || err != nil {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
