package spec

import (
	"os"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/config"
)

// site is never fetched, because these tests do not allow remote references.
const site = "https://example.invalid"

// mapped returns options that map each prefix under site to the directory after it.
func mapped(t *testing.T, pairs ...string) (opts Options) {
	for i := 0; i < len(pairs); i += 2 {
		mapping, err := config.NewRefMapping(site+pairs[i], pairs[i+1])
		if err != nil {
			t.Fatal(err)
		}
		opts.MapRefs = append(opts.MapRefs, mapping)
	}
	return opts
}

func TestAMappedURLIsReadFromTheDirectoryOfItsLongestPrefix(t *testing.T) {
	inTempDir(t, map[string]string{
		"spec/api.yaml":     referringTo(site + "/v1/a%20list.yaml"),
		"one/a list.yaml":   "items: {$ref: ../v10/unit.yaml}",
		"all/v10/unit.yaml": foundSchema,
	})
	doc := loaded(t, "spec/api.yaml", mapped(t, "/v1", "one", "/", "all")).accepted("")
	equal(t, doc.schema("A").Items.Value.Title, "found")
}

func TestAMappedURLCannotLeadOutOfItsDirectory(t *testing.T) {
	inTempDir(t, map[string]string{"secret.yaml": foundSchema, "copies/local.yaml": "items: {$ref: 'file:///secret.yaml'}"})
	cases := map[string]string{"../secret.yaml": "leads outside", "%2E%2E%2Fsecret.yaml": "leads outside", "local.yaml": "cannot be fetched"}
	if os.Symlink("../secret.yaml", "copies/link.yaml") == nil {
		cases["link.yaml"] = "leads outside"
	}
	for name, message := range cases {
		if err := os.WriteFile("api.yaml", []byte(referringTo(site+"/v1/"+name)), 0o600); err != nil {
			t.Fatal(err)
		}
		opts := mapped(t, "/v1/", "copies")
		opts.AllowOutsideRefs = true
		loaded(t, "api.yaml", opts).rejected(message)
	}
}

func TestRemoteReferencesGiveOneErrorForEachHostOrWrongDirectory(t *testing.T) {
	inTempDir(t, map[string]string{"wrong/v1/a.yaml": foundSchema, "partial/a.yaml": "{A: {}, B: {}}", "api.yaml": withSchemas(`
  A: {$ref: '` + site + `/s/v1/a.yaml#/A'}, B: {$ref: '` + site + `/s/v1/a.yaml#/B'}, C: {$ref: '` + site + `/s/v1/x/c.yaml'},
  D: {$ref: 'http://user:secret@other.invalid/d.yaml?key=secret'}`)})
	for message, opts := range map[string]Options{
		"3 references to 2 remote files under " + site + "/s/v1/; save copies": {},
		"/s/v1/: there is no directory gone; map":                              mapped(t, "/s/v1", "gone"),
		"; map " + site + "/s/v1 to the directory that holds the copies":       mapped(t, "/s/v1", "wrong"),
		`there is no file partial/x/c.yaml. To go on, run "sturdy init"`:       mapped(t, "/s/v1", "partial"),
	} {
		o := loaded(t, "api.yaml", opts)
		o.rejected(message)
		o.rejected("1 reference to 1 remote file under http://other.invalid/;")
		equal(t, strings.Count(o.messages, "\n"), 2)
		equal(t, strings.Contains(o.messages, "secret"), false)
	}
}
