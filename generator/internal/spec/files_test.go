package spec

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	foundSchema = "title: found"
	outside     = "is outside the spec's module or directory"
)

func referringTo(ref string) string { return withSchemas(fmt.Sprintf("A: {$ref: %q}", ref)) }

func TestARefMayNameAFileInSeveralWays(t *testing.T) {
	inTempDir(t, map[string]string{"lab data/unit.yaml": foundSchema, "50%/unit.yaml": foundSchema})
	abs, _ := filepath.Abs("lab data/unit.yaml")
	for _, ref := range []string{
		"lab data/unit.yaml", "./lab%20data/unit.yaml#", `lab data\unit.yaml`, "x/../lab data/unit.yaml", "50%/unit.yaml",
		abs, "file:///" + strings.TrimPrefix(filepath.ToSlash(abs), "/"),
	} {
		equal(t, parsed(t, referringTo(ref)).accepted("").schema("A").Title, "found")
	}
}

func TestWholeSectionsMayBeInOtherFiles(t *testing.T) {
	const paths = "paths: {$ref: paths.yaml}\n"
	inTempDir(t, map[string]string{
		"schemas.yaml":    "A: {$ref: a.yaml}",
		"a.yaml":          foundSchema,
		"components.yaml": "schemas: {$ref: schemas.yaml}",
		"paths.yaml":      "/a: {get: {responses: {$ref: responses.yaml, 404: {}}}}",
		"responses.yaml":  "200: {content: {application/json: {schema: {$ref: 'api.yaml#/components/schemas/A'}}}}",
	})
	for _, components := range []string{"components: {schemas: {$ref: schemas.yaml}}", "components: {$ref: components.yaml}"} {
		if err := os.WriteFile("api.yaml", []byte(version30+paths+components), 0o600); err != nil {
			t.Fatal(err)
		}
		doc := loaded(t, "api.yaml", Options{}).accepted("")
		responses := doc.Paths.Value("/a").Get.Responses
		equal(t, responses.Len(), 2)
		equal(t, doc.schema("A").Title, "found")
		equal(t, responses.Value("200").Value.Content["application/json"].Schema.Value, doc.schema("A"))
	}
}

func TestARefStaysInsideTheModuleOrElseTheDirectory(t *testing.T) {
	inTempDir(t, map[string]string{
		"unit.yaml":             foundSchema,
		"plain/api.yaml":        referringTo("../unit.yaml"),
		"plain/sibling.yaml":    referringTo("../plain2/unit.yaml"),
		"plain2/unit.yaml":      foundSchema,
		"module/go.mod":         "module m",
		"module/unit.yaml":      foundSchema,
		"module/specs/in.yaml":  referringTo("../unit.yaml"),
		"module/specs/out.yaml": referringTo("%2E%2E/../unit.yaml"),
	})
	loaded(t, "module/specs/in.yaml", Options{}).accepted("")
	for _, name := range []string{"plain/api.yaml", "plain/sibling.yaml", "module/specs/out.yaml"} {
		loaded(t, name, Options{AllowRemoteRefs: true}).rejected(outside)
		equal(t, loaded(t, name, Options{AllowOutsideRefs: true}).accepted("").schema("A").Title, "found")
	}
}

func TestTheBoundaryCheckFollowsSymbolicLinks(t *testing.T) {
	inTempDir(t, map[string]string{
		"secret/unit.yaml": foundSchema,
		"specs/unit.yaml":  foundSchema,
		"specs/file.yaml":  referringTo("link.yaml"),
		"specs/dir.yaml":   referringTo("linked/unit.yaml"),
		"specs/guess.yaml": referringTo("linked/units.yaml"),
		"specs/own.yaml":   referringTo("unit.yaml"),
	})
	for link, to := range map[string]string{"specs/link.yaml": "../secret/unit.yaml", "specs/linked": "../secret", "alias": "specs"} {
		if err := os.Symlink(filepath.FromSlash(to), link); err != nil {
			t.Skip(err)
		}
	}
	for _, name := range []string{"specs/file.yaml", "specs/dir.yaml", "specs/guess.yaml"} {
		loaded(t, name, Options{}).rejected(outside)
	}
	loaded(t, "alias/own.yaml", Options{}).accepted("")
}

func TestAnErrorDoesNotRevealTheNamesOfOutsideFiles(t *testing.T) {
	inTempDir(t, map[string]string{"secret.yaml": foundSchema, "specs/api.yaml": referringTo("../secrat.yaml")})
	o := loaded(t, "specs/api.yaml", Options{})
	o.rejected(outside)
	equal(t, strings.Contains(o.messages, "secret"), false)
}

func TestARefToAnUnreadableFileIsRejected(t *testing.T) {
	inTempDir(t, map[string]string{"dir/broken.yaml": "a: 1\nb: ["})
	for ref, message := range map[string]string{
		"dir":                        "dir is not a file",
		"dir/broken.yaml":            "broken YAML",
		`\\127.0.0.1\share\a.yaml`:   "on another machine",
		"file://127.0.0.1/s/a.yaml":  "on another machine",
		"urn:plant:unit":             "no schema has this $id",
		strings.Repeat("a/", 10_000): "which is the limit",
	} {
		parsed(t, referringTo(ref)).rejected(message)
	}
}

// serve returns the URL of a server on loopback, and the count of its requests.
func serve(t *testing.T, handler http.HandlerFunc) (string, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, &requests
}

func TestARemoteRefIsFetchedOnlyWithItsFlag(t *testing.T) {
	base, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/latest.yaml" {
			http.Redirect(w, r, "/v2/list.yaml", http.StatusFound)
			return
		}
		fmt.Fprint(w, map[string]string{"/v2/list.yaml": "items: {$ref: unit.yaml}", "/v2/unit.yaml": foundSchema}[r.URL.Path])
	})
	inTempDir(t, map[string]string{"api.yaml": referringTo(base + "/latest.yaml")})
	loaded(t, "api.yaml", Options{AllowOutsideRefs: true}).rejected("pass --allow-remote-refs")
	equal(t, requests.Load(), 0)
	equal(t, loaded(t, "api.yaml", Options{AllowRemoteRefs: true}).accepted("").schema("A").Items.Value.Title, "found")
}

func TestARemoteFileCannotReadALocalOne(t *testing.T) {
	local := filepath.Join(t.TempDir(), "unit.yaml")
	if err := os.WriteFile(local, []byte(foundSchema), 0o600); err != nil {
		t.Fatal(err)
	}
	base, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "items: {$ref: %q}", "file://"+filepath.ToSlash(local))
	})
	inTempDir(t, map[string]string{"api.yaml": referringTo(base)})
	loaded(t, "api.yaml", Options{AllowRemoteRefs: true, AllowOutsideRefs: true}).rejected("cannot be fetched")
}

func TestAFailedFetchIsNotRepeated(t *testing.T) {
	base, requests := serve(t, http.NotFound)
	inTempDir(t, map[string]string{"api.yaml": withSchemas(fmt.Sprintf("A: {$ref: '%s#/A'}, B: {$ref: '%[1]s#/B'}", base))})
	loaded(t, "api.yaml", Options{AllowRemoteRefs: true}).rejected("404 Not Found")
	equal(t, requests.Load(), 1)
}

func TestEndlessRemoteFilesAreRejected(t *testing.T) {
	var next atomic.Int32
	base, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "properties: {next: {$ref: /%d.yaml}}", next.Add(1))
	})
	inTempDir(t, map[string]string{"api.yaml": referringTo(base)})
	loaded(t, "api.yaml", Options{AllowRemoteRefs: true}).rejected("more than 1000 remote files")
	equal(t, requests.Load(), maxFetches)
}

func TestARefThatAnOverlayAddsOrMovesIsRelativeToTheMainFile(t *testing.T) {
	inTempDir(t, map[string]string{
		"spec/api.yaml": withSchemas("A: {items: {}}, B: {allOf: [{type: object}, {$ref: tag.yaml}]}, C: {title: found}"),
		"spec/tag.yaml": foundSchema,
		"fix.yaml": `{overlay: 1.0.0, info: {title: t, version: "1"}, actions: [
			{target: $.components.schemas.A.items, update: {$ref: '#/components/schemas/C'}},
			{target: '$.components.schemas.B.allOf[0]', remove: true},
			{target: $.components.schemas, update: {D: {}, E: {items: {$ref: tag.yaml}}}},
			{target: $.components.schemas.D, copy: $.components.schemas.B}]}`,
	})
	doc := loaded(t, "spec/api.yaml", Options{Overlays: []string{"fix.yaml"}}).accepted("")
	equal(t, doc.schema("A").Items.Value.Title, "found")
	equal(t, doc.schema("B").AllOf[0].Value.Title, "found")
	equal(t, doc.schema("D").AllOf[0].Value.Title, "found")
	equal(t, doc.schema("E").Items.Value.Title, "found")
}
