package generator_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

const probeSpec = `openapi: 3.0.3
info: {title: Plant, version: "1"}
servers: [{url: "https://vendor.example/api"}]
security: [{key: []}]
paths:
  /tags:
    get:
      operationId: listTags
      parameters:
        - {name: offset, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer}}
      responses: {200: {description: ok, content: {application/json: {schema: {$ref: '#/components/schemas/TagPage'}}}}}
    post:
      operationId: createTag
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Tag'}}}}
      responses: {204: {description: ok}}
  /tags/{tagId}:
    get:
      operationId: getTag
      parameters: [{name: tagId, in: path, required: true, schema: {type: string}}]
      responses:
        200: {description: ok, content: {application/json: {schema: {$ref: '#/components/schemas/Tag'}}}}
        404: {description: no, content: {application/json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /units:
    get:
      operationId: listUnits
      responses: {200: {description: ok, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Unit'}}}}}}
  /sites/{site}/areas:
    get:
      operationId: listAreas
      parameters: [{name: site, in: path, required: true, schema: {type: string}}]
      responses: {200: {description: ok, content: {application/json: {schema: {type: array, items: {type: string}}}}}}
  /feed:
    get:
      operationId: feed
      responses: {200: {description: ok, content: {application/x-ndjson: {schema: {$ref: '#/components/schemas/Unit'}}}}}
  /logout:
    get: {operationId: logout, responses: {204: {description: ok}}}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  schemas:
    TagPage:
      required: [items, total]
      properties: {items: {type: array, items: {$ref: '#/components/schemas/Tag'}}, total: {type: integer}}
    Tag:
      required: [id]
      properties:
        id: {type: string}
        count: {type: integer}
        at: {type: string, format: date-time}
        day: {type: string, format: date}
        unit: {$ref: '#/components/schemas/Unit'}
        limits: {type: array, items: {type: number}}
        parent: {$ref: '#/components/schemas/Tag'}
        note: {type: string}
        byArea: {type: object, additionalProperties: {type: array, items: {$ref: '#/components/schemas/Unit'}}}
        shape: {oneOf: [{$ref: '#/components/schemas/Unit'}, {type: integer}]}
    Unit: {required: [name, scale], properties: {name: {type: string}, scale: {type: integer}}}
    Problem: {required: [code], properties: {code: {type: integer}}}
`

// A probeDir is a directory with probeSpec and a sturdy.yaml.
type probeDir struct {
	testing.TB
	dir string
}

func newProbeDir(t testing.TB, config string) probeDir {
	d := probeDir{t, t.TempDir()}
	d.write("api.yaml", probeSpec)
	d.write("sturdy.yaml", "# Our plant.\nspec: api.yaml\npackage: api\n"+config)
	return d
}

func (d probeDir) write(name, text string) string {
	expect.NoError(d, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o666))
	return filepath.Join(d.dir, name)
}

func (d probeDir) config() generator.Config {
	clients, diagnostics := generator.LoadConfig(filepath.Join(d.dir, "sturdy.yaml"))
	if clients == nil {
		d.Fatal(diagnostics)
	}
	return clients[0]
}

func (d probeDir) probe(o generator.ProbeOptions) *generator.ProbeReport {
	d.Helper()
	report, diagnostics, err := generator.Probe(d.Context(), d.config(), o)
	if report == nil {
		d.Fatal(diagnostics, err)
	}
	return report
}

// recording takes responses such as "/tags/a 200 {}".
func (d probeDir) recording(responses ...string) generator.ProbeOptions {
	var entries []string
	for _, r := range responses {
		parts := append(strings.SplitN(r, " ", 3), "")
		body, _ := json.Marshal(parts[2])
		entries = append(entries, fmt.Sprintf(`{"request":{"method":"GET","url":"https://plant.test/v9%s"},`+
			`"response":{"status":%s,"content":{"mimeType":"application/json","text":%s}}}`, parts[0], parts[1], body))
	}
	return generator.ProbeOptions{HAR: []string{d.write("traffic.har", `{"log":{"entries":[`+strings.Join(entries, ",")+`]}}`)}}
}

// correct writes a probe's corrections, checks that a second probe agrees with what the first has
// promised, and returns the corrections.
func (d probeDir) correct(o generator.ProbeOptions) (*generator.ProbeReport, string) {
	d.Helper()
	report := d.probe(o)
	expect.NoError(d, generator.WriteCorrections(filepath.Join(d.dir, "sturdy.yaml"), 0, report))
	lostAll := strings.Contains(fmt.Sprint(report.Mismatches), "loses its All method") // which only the first probe can tell
	if again := d.probe(o); len(again.Corrections) > 0 || again.Fails(false) != report.Fails(true) && !lostAll {
		d.Errorf("the first probe found %+v\nand the second %+v", report, again)
	}
	var lines []string
	for _, c := range report.Corrections {
		lines = append(lines, c.Key+": "+c.Value)
	}
	return report, strings.Join(lines, ", ")
}

func TestProbeWritesTheSmallestCorrectionThatFits(t *testing.T) {
	tag := func(fields string) string { return `/tags/a 200 {"id":"a",` + fields + `}` }
	const unit = `{"name":"m","scale":1}`
	for want, responses := range map[string][]string{
		"":                                       {tag(`"count":"7","unit":null,"other":1`)},
		"Tag.ID: optional, Unit.Scale: optional": {`/tags/a 200 {"id":null,"unit":{"name":"m"}}`},
		"Unit.Scale: optional":                   {tag(`"parent":{"id":"b","byArea":{"x":[{"name":"m","scale":""}]}}`)},
		"Tag.ByArea: named by_area, Tag.ID: named ID, Unit.Scale: named Scale float64": {`/tags/a 200 {"ID":"a","by_area":{"x":[{"name":"m","Scale":0.5}]}}`},
		"Tag.ID: optional":                            {`/tags/a 200 {"ID":"a","note":"x"}`, tag(`"note":"x"`)},
		"Tag.Count: float64":                          {tag(`"count":1.5`)},
		"Tag.Count: wire.Decimal":                     {tag(`"count":123456789012345678901234567890`)},
		"Tag.Count: string":                           {tag(`"count":true`), tag(`"count":5`)},
		"Tag.At: int64, Tag.Day: time.Time":           {tag(`"at":1700000000,"day":"2026-01-01T10:00:00Z"`)},
		"Tag.At: string":                              {tag(`"at":"2026-01-01T10:00:00"`)},
		"Tag.Limits: []*float64":                      {tag(`"limits":[1,null]`)},
		"Tag.Limits: float64":                         {tag(`"limits":5`)},
		"Tag.Note: Unit":                              {tag(`"note":` + unit)},
		"Tag.Note: map[string]wire.Value":             {tag(`"note":{"secret-key":1}`)},
		"Tag.Unit: []Unit, Unit.Scale: float64":       {tag(`"unit":[{"name":"m","scale":0.5}]`)},
		"Tag.Unit: raw":                               {tag(`"unit":[]`)},
		"Tag.Note: raw":                               {tag(`"note":"a"`), tag(`"note":[1]`)},
		"ListUnits: Unit":                             {`/units 200 ` + unit},
		"ListUnits: map[string]Unit":                  {`/units 200 {"a":` + unit + `}`},
		"ListUnits: []*Unit, Unit.Name: optional":     {`/units 200 [null,{"scale":1}]`},
		"GetTag: optional":                            {`/tags/a 200 null`, `/tags/b 204`, `/tags/c 200`},
		"Problem.Code: string":                        {tag(`"note":"a"`), `/tags/b 404 {"code":"gone"}`},
		"GetTag.404: []Problem":                       {tag(`"note":"a"`), `/tags/b 404 [{"code":1}]`},
		"Feed: []Unit":                                {`/feed 200 [` + unit + `]`},
		"TagPage.Items: raw, TagPage.Total: optional": {`/tags 200 {"items":""}`},
	} {
		d := newProbeDir(t, "")
		report, got := d.correct(d.recording(responses...))
		if got != want || report.Fails(true) || report.Fails(false) != (want != "" && !strings.Contains(responses[len(responses)-1], " 404 ")) {
			t.Errorf("%q:\n got %s\nwant %s\n%+v", responses, got, want, report.Mismatches)
		}
		if result, diagnostics := generator.Generate(d.config()); result == nil {
			t.Errorf("%s: %v", got, diagnostics)
		}
	}
}

func TestProbeAddsToTheUsersOwnEntries(t *testing.T) {
	d := newProbeDir(t, "relax:\n  Unit.Scale: optional # since 2.1\n  Unit.Name: int64\n")
	_, got := d.correct(d.recording(`/units 200 [{"scale":0.5},{"name":1}]`))
	expect.Equal(t, "corrections", got, "Unit.Name: optional int64, Unit.Scale: optional float64")
}

func TestProbeDoesNotTurnAnErrorIntoData(t *testing.T) {
	for _, body := range []string{`{"message":"licence expired"}`, `{"error":"licence expired"}`, `<html><body>Log in`, `{"id":"a",`, `"Service is starting"`} {
		d := newProbeDir(t, "")
		if report, got := d.correct(d.recording(`/tags/a 200 ` + body)); got != "" || !report.Fails(true) {
			t.Errorf("%s: got %q, and %+v", body, got, report.Mismatches)
		}
	}
	d := newProbeDir(t, "")
	if report, got := d.correct(d.recording(`/units 200 [{"name":"m","scale":1},{"error":"denied"}]`)); got != "" || !report.Fails(true) {
		t.Errorf("got %q, and %+v", got, report.Mismatches)
	}
}

func TestCorrectedListStaysPagedOrTheProbeSaysSo(t *testing.T) {
	for body, want := range map[string]bool{`[{"id":"a"}]`: true, `{"Items":[{"id":"a"}],"Total":1}`: true, `{"rows":[],"a":1,"b":2}`: false} {
		d := newProbeDir(t, "")
		report := d.probe(d.recording("/tags 200 " + body))
		expect.NoError(t, generator.WriteCorrections(filepath.Join(d.dir, "sturdy.yaml"), 0, report))
		result, _ := generator.Generate(d.config())
		isPaged := slices.ContainsFunc(result.Client.Operations, func(op *generator.Operation) bool { return op.Paging != nil })
		if isPaged != want || report.Fails(true) == want {
			t.Errorf("%s: paged is %t after %+v", body, isPaged, report)
		}
	}
}

func TestLiveProbeLeavesAloneAGetThatSoundsLikeAnAction(t *testing.T) {
	safe := []string{"/deleted-items", "/open-orders", "/runs", "/settings/stop-words", "/tokens"}
	risky := strings.Fields(`/deleteAll /delete/1 /restartServer /factory-reset /Logout.aspx /CancelOrder /system/shutdown/now /valve/open
		/sign-out /runners/registration-token /cgi?do=reboot`)
	spec := `openapi: 3.0.3
info: {title: Plant, version: "1"}
paths:
  /tags/1: {get: {operationId: deleteTag, responses: {204: {description: ok}}}}
  /pump: {get: {summary: Starts the pump, responses: {204: {description: ok}}}}
  /device: {get: {parameters: [{name: what, in: query, required: true, schema: {enum: [reboot]}}], responses: {204: {description: ok}}}}
`
	for _, path := range slices.Concat(safe, risky) {
		spec += "  '" + path + "': {get: {responses: {204: {description: ok}}}}\n" //nolint:modernize // a few lines
	}
	d := newProbeDir(t, "")
	d.write("api.yaml", spec)
	o, requests := plantServer(t, false)
	o.Getenv = func(name string) string { return map[string]string{"STURDY_HEADER": "X-Key: the-key-1234"}[name] }
	d.probe(o)
	expect.Equal(t, "requests", strings.Join(requests(), ""), "GET /plant"+strings.Join(safe, "GET /plant"))
}

func TestProbeReportsWhatIsUndeclaredAndWhatMatchesNoOperation(t *testing.T) {
	d := newProbeDir(t, "")
	report := d.probe(d.recording(`/tags/a 201 {"id":"a","shape":true,"parent":{"id":"b","colour":1}}`, `/tags/b 409`, `/favicon.ico 200 x`))
	expect.Equal(t, "fails", report.Fails(false), false)
	expect.Equal(t, "undeclared", fmt.Sprint(report.Undeclared), `[{GetTag the status 201} {GetTag the status 409} `+
		`{Tag the field "colour", kept in Extra} {TagShape a value that matches no variant, kept in Unknown}]`)
	expect.Equal(t, "unchecked", fmt.Sprint(report.Unchecked), `[{traffic.har 1 of its 3 requests match no operation}]`)
}

// plantServer has five tags, and differs from probeSpec only in an empty list and in a tag's details.
func plantServer(t *testing.T, ignoreOffset bool) (o generator.ProbeOptions, requests func() []string) {
	var mu sync.Mutex
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.Method+" "+r.URL.Path)
		mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		offset, _ := strconv.Atoi(r.FormValue("offset"))
		limit, _ := strconv.Atoi(cmp.Or(r.FormValue("limit"), "3"))
		if ignoreOffset {
			offset = 0
		}
		switch path := strings.TrimPrefix(r.URL.Path, "/plant"); {
		case r.Header.Get("X-Key") != "the-key-1234":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodPost:
			w.WriteHeader(http.StatusNoContent)
		case path == "/tags" && (offset >= 5 || limit == 0):
			fmt.Fprint(w, `{"items":[],"total":null}`)
		case path == "/tags":
			tags := []string{`{"id":"TT-0"}`, `{"id":"TT-1"}`, `{"id":"TT-2"}`, `{"id":"TT-3"}`, `{"id":"TT-4"}`}
			fmt.Fprintf(w, `{"items":[%s],"total":5}`, strings.Join(tags[offset:min(5, offset+limit)], ","))
		case strings.HasPrefix(path, "/tags/TT-"):
			fmt.Fprint(w, `{"id":"TT","count":"Pump 7 of Northfield"}`)
		case path == "/feed":
			fmt.Fprint(w, `{"name":"m"}`+"\n")
		default:
			fmt.Fprint(w, `[]`)
		}
	}))
	t.Cleanup(server.Close)
	o = generator.ProbeOptions{Connection: source.Config{BaseURL: server.URL + "/plant"}}
	o.Getenv = func(name string) string { return map[string]string{"STURDY_API_KEY": "the-key-1234"}[name] }
	return o, func() []string { return slices.Compact(slices.Sorted(slices.Values(seen))) }
}

func TestLiveProbeOnlyReadsAndFindsWhatAnEmptyListShows(t *testing.T) {
	d := newProbeDir(t, "")
	o, requests := plantServer(t, false)
	report, got := d.correct(o)
	expect.Equal(t, "corrections", got, "Tag.Count: string, TagPage.Total: optional, Unit.Scale: optional")
	expect.Equal(t, "requests", strings.Join(requests(), ", "),
		"GET /plant/feed, GET /plant/tags, GET /plant/tags/TT-0, GET /plant/tags/TT-1, GET /plant/tags/TT-2, GET /plant/units")
	expect.Equal(t, "paging", fmt.Sprint(report.Paging), "[{ListTags confirmed over 3 pages}]")
	expect.ErrorSays(t, fmt.Errorf("%v", report.Unchecked), "ListAreas there is no value for site", "Logout the word \"logout\" suggests", "not a GET or a HEAD")
	config, _ := os.ReadFile(filepath.Join(d.dir, "sturdy.yaml"))
	if !strings.HasPrefix(string(config), "# Our plant.\n") || strings.Contains(string(config), "Northfield") || strings.Contains(string(config), "TT") {
		t.Errorf("sturdy.yaml has lost a comment, or holds data:\n%s", config)
	}
}

func TestLiveProbeLimitsAnODataListAndDoesNotTakeTopForAPageSize(t *testing.T) {
	d := newProbeDir(t, "")
	d.write("sturdy.yaml", "spec: metadata.xml\npackage: api\n")
	d.write("metadata.xml", `<Edmx Version="4.0"><DataServices><Schema Namespace="plant"><EntityType Name="Tag"/>
		<EntityContainer Name="All"><EntitySet Name="Tags" EntityType="plant.Tag"/></EntityContainer></Schema></DataServices></Edmx>`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch top, err := strconv.Atoi(r.FormValue("$top")); {
		case r.URL.Path != "/Tags", len(r.Form) == 0: // the whole table would be too much
			w.WriteHeader(http.StatusBadRequest)
		case r.Form.Has("$skip"), err == nil && top == 0:
			fmt.Fprint(w, `{"value":[]}`)
		case top == 2:
			fmt.Fprint(w, `{"value":[{"n":1},{"n":2}]}`)
		case r.Form.Has("$skiptoken"):
			fmt.Fprint(w, `{"value":[{"n":4}]}`)
		default:
			fmt.Fprint(w, `{"value":[{"n":1},{"n":2},{"n":3}],"@odata.nextLink":"Tags?$skiptoken=3"}`)
		}
	}))
	defer server.Close()
	report := d.probe(generator.ProbeOptions{Connection: source.Config{BaseURL: server.URL}, Getenv: func(string) string { return "" }})
	expect.Equal(t, "mismatches and paging", fmt.Sprint(report.Mismatches, report.Paging), "[] [{ListTags confirmed over 2 pages}]")
}

func TestLiveProbeSendsWhatTheUserNames(t *testing.T) {
	d := newProbeDir(t, "probe:\n  params: {site: north/1, createTag.body: {id: new}}\n  operations: [createTag]\n  skip: [ListUnits]\n")
	o, requests := plantServer(t, false)
	o.Params = map[string]string{"GetTag.tagId": "TT-9"}
	d.probe(o)
	expect.Equal(t, "requests", strings.Join(requests(), ", "),
		"GET /plant/feed, GET /plant/sites/north/1/areas, GET /plant/tags, GET /plant/tags/TT-9, POST /plant/tags")

	o.Params, o.Operations = map[string]string{"tagid": "x"}, []string{"CreateTags"}
	_, _, err := generator.Probe(t.Context(), d.config(), o)
	expect.ErrorSays(t, err, `did you mean "tagId"`, `did you mean "CreateTag"`)
}

func TestLiveProbeFailsOnAPagingRuleThatTheServerIgnores(t *testing.T) {
	o, _ := plantServer(t, true)
	report := newProbeDir(t, "").probe(o)
	expect.Equal(t, "fails after correcting", report.Fails(true), true)
	expect.ErrorSays(t, fmt.Errorf("%v", report.Mismatches), "ListTags its paging rule fails")
}

func TestLiveProbeStopsAtAWrongKey(t *testing.T) {
	o, requests := plantServer(t, false)
	o.Getenv = func(name string) string { return map[string]string{"STURDY_API_KEY": "wrong"}[name] }
	_, _, err := generator.Probe(t.Context(), newProbeDir(t, "").config(), o)
	expect.Equal(t, "rejected", errors.Is(err, source.ErrRejected), true)
	expect.Equal(t, "paths requested", len(requests()), 1)
}

func TestRelaxTakesWildcardsAndTypes(t *testing.T) {
	d := newProbeDir(t, "relax: {'Unit.*': optional, '*.Count': string, 'T*.Co*t': float64, Tag.Note: '*Unit', TagPage.Items: raw}\n")
	result, diagnostics := generator.Generate(d.config())
	if result == nil {
		t.Fatal(diagnostics)
	}
	var code strings.Builder
	for _, f := range result.Files {
		code.WriteString(string(f.Content))
	}
	expect.ErrorSays(t, errors.New(code.String()), "Scale *int64", "Name *string", "Count *string", "Note *Unit", "iter.Seq2[wire.Value, error]")

	for entry, want := range map[string]string{
		"Tag.Count: flaot64": `did you mean "float64"`, "'Nothing.*': raw": "is not a field", "Tag.Extra: string": "must stay a map",
		"Tag.Note: '*[]string'": "needs no pointer", "Tag.Note: GetTagParams": "there is no type", "Logout: optional": "is not a field",
	} {
		_, diagnostics := generator.Generate(newProbeDir(t, "relax: {"+entry+"}").config())
		expect.ErrorSays(t, fmt.Errorf("%v", diagnostics), want)
	}
}

// correctsInOneRound checks that one round keeps its promise, and that sturdy.yaml gets no text
// from the responses, which is marked with "zq".
func correctsInOneRound(t *testing.T, a, b string) {
	d := newProbeDir(t, "")
	d.correct(d.recording("/tags/a 200 "+a, "/tags/b 200 "+b, "/tags 200 "+b, "/units 200 "+a, "/tags/c 404 "+b))
	if config, _ := os.ReadFile(filepath.Join(d.dir, "sturdy.yaml")); t.Failed() || strings.Contains(string(config), "zq") {
		t.Fatalf("for %s and %s, sturdy.yaml is:\n%s", a, b, config)
	}
}

var probeRounds = flag.Int("probe-rounds", 40, "the number of random pairs of responses to probe")

func TestProbeCorrectsRandomResponsesInOneRound(t *testing.T) {
	keys := strings.Fields("id id count at day unit limits parent note byArea shape name scale items total code zq ID Name by_area")
	scalars := strings.Fields(`null true 0 7 1.5 1e30 "" "zq" "12" "2026-01-01" "2026-01-01T10:00:00" "2026-01-01T10:00:00Z" [] {}`)
	r := rand.New(rand.NewPCG(16, 1))
	var value func(depth int) string
	value = func(depth int) string {
		var parts []string
		kind := r.IntN(2 + 3*depth)
		for i := 0; depth < 4 && kind < 4 && i <= r.IntN(4); i++ {
			if parts = append(parts, value(depth+1)); kind != 1 {
				parts[i] = fmt.Sprintf("%q:%s", keys[r.IntN(len(keys))], parts[i])
			}
		}
		switch {
		case parts == nil:
			return scalars[r.IntN(len(scalars))]
		case kind == 1:
			return "[" + strings.Join(parts, ",") + "]"
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	for range *probeRounds {
		correctsInOneRound(t, value(0), value(0))
	}
}

func FuzzProbe(f *testing.F) {
	f.Add(`{"id":[],"count":"zq","byArea":{"zq":[1]},"parent":{"id":1,"limits":{"zq":null}}}`, `{"unit":{"zq":1},"id":"","id":2}`)
	f.Add(`[{"zq":[[[1]]]},null]`, `{"items":[{"id":"zq","shape":{"name":[]}}],"total":1e99}`)
	f.Fuzz(correctsInOneRound)
}
