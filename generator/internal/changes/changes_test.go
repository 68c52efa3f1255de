package changes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/generator/internal/changes"
	"github.com/sturdy/sturdy/generator/internal/naming"
)

// A sketch is the text of a spec after its info, with each edit written as «old→new».
var edit = regexp.MustCompile(`«([^→]*)→([^»]*)»`)

// These abbreviations keep the sketches short.
var (
	abbreviations = strings.NewReplacer(
		"STRINGS", "{type: array, items: {type: string}}", "STRING", "{type: string}", "INTEGER", "{type: integer}",
		"QUERY", "in: query, schema", "PATH", "in: path, required: true, schema",
	)
	reference = regexp.MustCompile(`@(\w+)`)
	jsonBody  = regexp.MustCompile(`JSON\(([^()]*)\)`)
)

// operation returns the sketch of a spec with one operation, Do. The rest goes at the top level.
func operation(fields, rest string) string {
	return "paths: {/t: {post: {operationId: do, " + fields + "}}}\n" + rest
}

func schemas(text string) string { return "components: {schemas: {" + text + "}}" }

// sends and receives take the schema T, which may be followed by further schemas.
func sends(t string) string {
	return operation("requestBody: {required: true, JSON(@T)}", schemas("T: "+t))
}

func receives(t string) string { return operation("responses: {200: {JSON(@T)}}", schemas("T: "+t)) }

func parameters(list string) string { return operation("parameters: ["+list+"]", "") }

func responses(text string) string {
	return operation("responses: {"+text+"}", schemas("T: {properties: {a: STRING}}"))
}

func security(requirements string) string {
	return operation(requirements, "components: {securitySchemes: {b: {type: http, scheme: basic}, k: {type: apiKey, in: header, name: K}}}")
}

// generate writes one side of a sketch, "$1" or "$2", and regenerates the client in dir from it.
func generate(t *testing.T, dir, sketch, side, settings string) *generator.Result {
	t.Helper()
	text := abbreviations.Replace(edit.ReplaceAllString(sketch, side))
	text = reference.ReplaceAllString(text, `{$$ref: "#/components/schemas/$1"}`)
	text = jsonBody.ReplaceAllString(text, "content: {application/json: {schema: $1}}")
	write(t, filepath.Join(dir, "api.yaml"), "openapi: 3.1.0\ninfo: {title: Test, version: \"1\"}\n"+text)
	write(t, filepath.Join(dir, "sturdy.yaml"), "spec: api.yaml\nout: api\n"+settings)
	configs, diagnostics := generator.LoadConfig(filepath.Join(dir, "sturdy.yaml"))
	if configs == nil {
		t.Fatal(diagnostics)
	}
	result, diagnostics := generator.Generate(configs[0])
	if result == nil {
		t.Fatal(diagnostics)
	}
	return result
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// compare returns the changes that a sketch's edits make. Only the new client gets the settings.
func compare(t *testing.T, sketch, settings string) []changes.Change {
	t.Helper()
	dir := t.TempDir()
	if err := generate(t, dir, sketch, "$1", "").Plan.Apply(); err != nil {
		t.Fatal(err)
	}
	return generate(t, dir, sketch, "$2", settings).Changes
}

// summary lists each breaking change as its symbol and what it breaks, and then its relax line.
func summary(all []changes.Change) string {
	var lines []string
	for _, c := range all {
		if c.Breaking {
			what := strings.NewReplacer("callers and older servers", "both", "older servers", "servers").Replace(c.Breaks())
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", c.Symbol, what, c.Relax), " ()"))
		}
	}
	return strings.Join(lines, ", ")
}

type testCase struct{ name, sketch, want string }

func run(t *testing.T, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			all := compare(t, c.sketch, "")
			if got := summary(all); got != c.want {
				t.Errorf("got  %s\nwant %s\nfrom %+v", got, c.want, all)
			}
			var lines []string
			for _, change := range all {
				if change.Relax != "" {
					lines = append(lines, change.Relax)
				}
			}
			if lines == nil {
				return
			}
			relaxed := compare(t, c.sketch, "relax: {"+strings.Join(lines, ", ")+"}")
			if slices.ContainsFunc(relaxed, func(c changes.Change) bool { return c.BreaksOlderServers }) {
				t.Errorf("after following the advice, the report still has %s", summary(relaxed))
			}
		})
	}
}

func TestResponseThatTheNewClientCannotReadBreaksOlderServers(t *testing.T) {
	const variants = ", A: {properties: {kind: STRING, a: STRING}}, B: {properties: {kind: STRING, b: STRING}}"
	run(t, []testCase{
		{"new required field", receives("{properties: {a: STRING«→, b: STRING»}«→, required: [b]»}"), "T.B servers (T.B: optional)"},
		{"list becomes required", receives("{properties: {a: STRINGS}«→, required: [a]»}"), "T.A servers (T.A: optional)"},
		{"string becomes required", receives("{properties: {a: STRING}«→, required: [a]»}"), "T.A both (T.A: optional)"},
		{"string loses null", receives(`{required: [a], properties: {a: {type: [string«, "null"→»]}}}`), "T.A both (T.A: optional)"},
		{"list loses null", receives(`{required: [a], properties: {a: {type: [array«, "null"→»], items: STRING}}}`), "T.A servers (T.A: optional)"},
		{"optional field loses null", receives(`{properties: {a: {type: [string«, "null"→»]}}}`), "T.A callers"},
		{"items lose null", receives(`{properties: {a: {items: {type: [string«, "null"→»]}}}}`), "T.A both (T.A: raw)"},
		{"no longer write-only", receives("{required: [a], properties: {a: {type: string«, writeOnly: true→»}}}"), "T.A servers (T.A: optional)"},
		{"now write-only", receives("{required: [a], properties: {a: {type: string«→, writeOnly: true»}}}"), "T.A callers"},
		{"new required key", receives("{properties: {a: STRING}«→, required: [site]»}"), "T servers (T.Extra: optional)"},
		{"number narrows", receives("{properties: {a: {type: «number→integer»}}}"), "T.A both (T.A: raw)"},
		{"number widens", receives("{properties: {a: {type: «integer→number»}}}"), "T.A callers"},
		{"integer narrows", receives("{properties: {a: {type: integer«→, format: int32»}}}"), "T.A both (T.A: raw)"},
		{"string becomes time", receives("{properties: {a: {type: string«→, format: date-time»}}}"), "T.A both (T.A: raw)"},
		{"string becomes enum", receives("{properties: {a: {type: string«→, enum: [x, y]»}}}"), "T.A callers"},
		{"map values narrow", receives("{properties: {a: STRING}«→, additionalProperties: INTEGER»}"), "T both (T.Extra: raw)"},
		{"field respelled", receives("{properties: {«tag_id→tagId»: STRING}}"), "T.TagID servers"},
		{"field renamed", receives("{properties: {«unit→symbol»: STRING}}"), "T.Unit both"},
		{"field removed", receives("{properties: {a: STRING«, b: STRING→»}}"), "T.B callers"},
		{"enum value respelled", receives("{enum: [«good→GOOD», bad]}"), "TGood both"},
		{"const", receives("{properties: {v: {const: «one→two»}}}"), "T.V servers"},
		{"discriminator", receives("{oneOf: [@A, @B], discriminator: {propertyName: «kind→type»}}" + variants), "T servers"},
		{"mapping", receives("{oneOf: [@A, @B], discriminator: {propertyName: kind, mapping: {«a→x»: A, b: B}}}" + variants), "T.A servers"},
		{"variant removed", receives("{oneOf: [@A, @B«, INTEGER→»]}" + variants), "T.Integer both"},
		{
			"deep in a recursive type",
			receives("{properties: {self: @T, u: {additionalProperties: {items: @U}}}}, U: {properties: {t: @T, a: STRINGS}«→, required: [a]»}"),
			"U.A servers (U.A: optional)",
		},
		{
			"type replaced by a stricter one",
			receives("{properties: {u: «@U→@V»}}, U: {properties: {a: STRING}}«→, V: {required: [a], properties: {a: STRING}}»"),
			"T.U callers, V.A servers (V.A: optional)",
		},
		{"type replaced by an equal one", receives("{properties: {u: «@U→@V»}}, «U→V»: {required: [a], properties: {a: STRING}}"), "T.U callers, U callers"},
		{
			"type becomes a stricter variant",
			receives("{properties: {u: «@U→{oneOf: [@U, INTEGER]}»}}, U: {properties: {a: STRINGS}«→, required: [a]»}"),
			"T.U callers, U.A servers (U.A: optional)",
		},
		{
			"free-form value gets fields",
			receives("{properties: {u: {type: object«→, required: [a], properties: {a: STRING}»}}}"),
			"T.U both (T.U: raw), TU.A servers (TU.A: optional)",
		},
		{"error body", responses("400: {JSON({properties: {a: STRINGS}«→, required: [a]»})}"), "DoBadRequestError.A servers (DoBadRequestError.A: optional)"},
		{"header narrows", responses("204: {headers: {X: {schema: «STRING→INTEGER»}}}"), "DoHeaders.X both"},
		{"status removed", responses("200: {JSON(@T)}«, 204: {}→»"), "Client.Do servers"},
		{"empty status gets a body", responses("200: {JSON(@T)}, 201: {«→JSON(@T)»}"), "Client.Do servers"},
		{"first body", responses("200: {«→JSON(@T)»}"), "Client.Do both, OpDo callers"},
		{"body beside the empty status", responses("204: {}«→, 200: {JSON(@T)}»"), "Client.Do callers, OpDo callers"},
		{"body loses null", responses(`200: {JSON({type: [array«, "null"→»], items: STRING})}`), "Client.Do servers"},
		{"result may be nil", responses("200: {JSON(@T)}«→, 204: {}»"), "Client.Do callers"},
		{"list becomes object", responses("200: {JSON(«STRINGS→@T»)}"), "Client.Do both, OpDo callers"},
		{"media type", responses("200: {content: {application/«json→vnd.v2+json»: {schema: @T}}}"), "Client.Do servers"},
	})
}

func TestRequestThatAnOlderServerMisreadsBreaksOlderServers(t *testing.T) {
	const variants = ", A: {properties: {kind: STRING, a: STRING}}, B: {properties: {kind: STRING, b: STRING}}"
	body := func(content string) string {
		return operation("requestBody: {content: {"+content+"}}", schemas("T: {properties: {a: STRINGS}}"))
	}
	run(t, []testCase{
		{"parameter respelled", parameters("{name: «page_size→pageSize», QUERY: INTEGER}"), "DoParams.PageSize servers"},
		{"parameter renamed", parameters("{name: «limit→most», QUERY: INTEGER}"), "DoParams.Limit both"},
		{"parameter moved", parameters("{name: site, in: «query→header», schema: STRING}"), "DoParams.Site servers"},
		{
			"parameter moved into the body",
			operation("parameters: [«{name: site, QUERY: STRING}→»], requestBody: {JSON(@T)}", schemas("T: {properties: {a: INTEGER«→, site: STRING»}}")),
			"DoParams.Site both",
		},
		{"explode", parameters("{name: a, «→explode: false, »QUERY: STRINGS}"), "DoParams.A servers"},
		{"style", parameters("{name: a, explode: false, style: «form→pipeDelimited», QUERY: STRINGS}"), "DoParams.A servers"},
		{"JSON parameter", parameters("{name: a, in: query, «schema: STRINGS→JSON(STRINGS)»}"), "DoParams.A servers"},
		{"reserved characters", parameters("{name: a, «→allowReserved: true, »QUERY: STRING}"), "DoParams.A servers"},
		{"parameter default", parameters("{name: a, QUERY: {type: boolean, default: «true→false»}}"), "DoParams.A both"},
		{"default that is sent", parameters("{name: v, required: true, QUERY: {type: string, default: «one→two»}}"), "DoParams.V servers"},
		{"required parameter removed", parameters("«{name: a, required: true, QUERY: STRING}→»"), "DoParams.A both"},
		{"optional parameter removed", parameters("«{name: a, QUERY: STRING}→»"), "DoParams.A callers"},
		{"new required parameter", parameters("«→{name: a, required: true, QUERY: STRING}»"), "DoParams.A callers"},
		{"text parameter becomes a number", parameters("{name: a, QUERY: «STRING→INTEGER»}"), "DoParams.A callers"},
		{"idempotency key", parameters("«→{name: Idempotency-Key, in: header, schema: STRING}»"), "DoParams.IdempotencyKey servers"},
		{"field respelled", sends("{properties: {«tag_id→tagId»: STRING}}"), "T.TagID servers"},
		{"field default", sends("{properties: {a: @U}}, U: {type: integer, default: «1→2»}"), "T.A both"},
		{"number is quoted", sends("{properties: {a: {type: «integer→string», format: int64}}}"), "T.A servers"},
		{"number widens", sends("{properties: {a: {type: «integer→number»}}}"), "T.A both"},
		{"number narrows", sends("{properties: {a: {type: «number→integer»}}}"), "T.A callers"},
		{"list becomes optional", sends("{properties: {a: STRINGS}«, required: [a]→»}"), "T.A servers"},
		{"nil becomes null", sends(`{required: [a], properties: {a: {type: [array«→, "null"»], items: STRING}}}`), "T.A servers"},
		{"required field becomes read-only", sends("{required: [a], properties: {a: {type: string«→, readOnly: true»}}}"), "T.A both"},
		{"const", sends("{properties: {v: {const: «one→two»}}}"), "T.V servers"},
		{"required field becomes writable", sends("{required: [a], properties: {a: {type: string«, readOnly: true→»}}}"), "T.A both"},
		{"const in a closed object", sends("{additionalProperties: false, properties: {a: STRING«→, v: {const: two}»}}"), "T.V servers"},
		{"new first discriminator value", sends("{oneOf: [@A, @B], discriminator: {propertyName: kind, mapping: {«→a: A, »b: B, c: A}}}" + variants), "T.A servers"},
		{"media type", body("application/«json→x-www-form-urlencoded»: {schema: @T}"), "Client.Do servers"},
		{"form encoding", body("application/x-www-form-urlencoded: {schema: @T«→, encoding: {a: {explode: false}}»}"), "DoParams.Body servers"},
		{"XML name", body("application/xml: {schema: {properties: {a: {type: string«→, xml: {attribute: true}»}}}}"), "DoBody.A servers"},
		{"path", "paths: {/«a→b»: {get: {operationId: do}}}", "Client.Do servers"},
		{"HTTP method", "paths: {/a: {«put→post»: {operationId: do}}}", "Client.Do servers"},
		{
			"placeholders swapped",
			`paths: {"/«{a}/{b}→{b}/{a}»": {get: {operationId: do, parameters: [{name: a, PATH: STRING}, {name: b, PATH: STRING}]}}}`,
			"Client.Do servers",
		},
		{"placeholder renamed", `paths: {"/{«a→b»}": {get: {operationId: do, parameters: [{name: «a→b», PATH: STRING}]}}}`, "DoParams.A callers"},
		{"base path", operation("", `servers: [{url: "https://a.example/«v1→v2»"}]`), "Servers both"},
		{"base path in a variable", operation("", `servers: [{url: "/{v}", variables: {v: {default: «v1→v2»}}}]`), "Servers both"},
		{"host", operation("", `servers: [{url: "https://«a→b».example/v1"}]`), "Servers callers"},
		{"other scheme", security("security: [{«b→k»: []}]"), "Client.Do both"},
		{"second scheme required", security("security: [{b: []«→, k: []»}]"), "Client.Do callers"},
		{"second scheme dropped", security("security: [{b: []«, k: []→»}]"), "Client.Do servers"},
		{"credentials dropped", security("security: [«{b: []}→»]"), "Client.Do servers"},
		{"credentials required", security("security: [«{}, →»{b: []}]"), "Client.Do callers"},
		{
			"scheme removed",
			operation("«security: [{b: []}]→»", "«components: {securitySchemes: {b: {type: http, scheme: basic}}}→»"),
			"Client.Do servers, WithBasicAuth callers",
		},
		{"key renamed", strings.Replace(security("security: [{k: []}]"), "name: K", "name: «K→L»", 1), "WithAPIKey servers"},
	})
}

func TestChangeThatBothServersTolerateIsNotBreaking(t *testing.T) {
	run(t, []testCase{
		{"operation", "paths: {/a: {get: {}}«→, /b: {get: {responses: {200: {JSON({required: [a], properties: {a: STRING}})}}}}»}", ""},
		{"optional parameter", parameters("«→{name: a, QUERY: {type: boolean, default: true}}»"), ""},
		{"optional body", operation("«→requestBody: {content: {text/plain: {}}}»", ""), ""},
		{"optional field with required fields", receives("{properties: {a: STRING«→, u: {required: [b], properties: {b: STRING}}»}}"), ""},
		{"required write-only field", receives("{properties: {a: STRING«→, b: {type: string, writeOnly: true}»}«→, required: [b]»}"), ""},
		{"required read-only field", sends("{properties: {a: STRING«→, b: {type: string, readOnly: true}»}«→, required: [b]»}"), ""},
		{"required key gets a field", receives("{required: [site], properties: {a: STRING«→, site: STRING»}}"), ""},
		{"required field of an unused type", operation("", schemas("T: {properties: {a: STRINGS}«→, required: [a]»}")), ""},
		{
			"required field that only a new operation reads",
			"paths: {/a: {get: {}}«→, /b: {get: {responses: {200: {JSON(@T)}}}}»}\n" + schemas("T: {properties: {a: STRINGS}«→, required: [a]»}"), "",
		},
		// A generated client reads every response header as optional.
		{"required header", responses("204: {headers: {X: {«→required: true, »schema: STRING}}}"), ""},
		{"enum value", sends("{enum: [a, b«→, c»]}"), ""},
		{"variant", receives("{oneOf: [STRING, INTEGER«→, STRINGS»]}"), ""},
		{"later discriminator value", sends("{oneOf: [@A, STRING], discriminator: {propertyName: k, mapping: {a: A«→, b: A»}}}, A: {properties: {k: STRING}}"), ""},
		{"default documented", parameters("{name: a, QUERY: {type: integer«→, default: 5»}}"), ""},
		{"default respelled", parameters("{name: a, QUERY: {type: number, default: «5→5.0»}}"), ""},
		{"default in a response", receives("{properties: {a: {type: integer, default: «1→2»}}}"), ""},
		{"single value exploded", parameters("{name: a, «→explode: false, »QUERY: STRING}"), ""},
		{"header list exploded", parameters("{name: a, in: header, «→explode: true, »schema: STRINGS}"), ""},
		{"header in another case", parameters("{name: «X-Site→x-site», in: header, schema: STRING}"), ""},
		{"placeholder respelled", `paths: {"/{«a_b→aB»}": {get: {operationId: do, parameters: [{name: «a_b→aB», PATH: STRING}]}}}`, ""},
		{"quoted number in a response", receives("{properties: {a: {type: «integer→string», format: int64}}}"), ""},
		{"XML name without XML", receives("{properties: {a: {type: string«→, xml: {name: b}»}}}"), ""},
		{"charset", responses(`200: {content: {"application/json«→; charset=UTF-8»": {schema: @T}}}`), ""},
		{"media range made exact", responses(`200: {content: {"«*/*→application/json»": {schema: @T}}}`), ""},
		{"status", responses("200: {JSON(@T)}«→, 201: {JSON(@T)}»"), ""},
		{"status widened to a range", responses("«200→2XX»: {JSON(@T)}"), ""},
		{"alternative scheme", security("security: [{b: []}«→, {k: []}»]"), ""},
		{"server", operation("", "servers: [{url: /v1}«→, {url: /v2}»]"), ""},
		{
			"form field with an encoding",
			operation("requestBody: {content: {application/x-www-form-urlencoded: {schema: @T«→, encoding: {b: {explode: false}}»}}}",
				schemas("T: {properties: {a: STRING«→, b: STRINGS»}}")), "",
		},
	})
}

func TestGoNameFromTheConfigurationBreaksOnlyCallers(t *testing.T) {
	sketch := receives("{required: [a], properties: {a: STRING«→, b: STRING»}}")
	if got, want := summary(compare(t, sketch, "names: {T.a: Unit}")), "T.A callers"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// The operation is still compared, although its method has another name.
	sketch = receives("{properties: {a: STRINGS}«→, required: [a]»}")
	if got, want := summary(compare(t, sketch, "names: {do: Run}")), "T.A servers"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s among them", got, want)
	}
}

func TestDeprecationsAreListedAndBreakNothing(t *testing.T) {
	const mark = "«→deprecated: true, »"
	all := compare(t, operation(mark+"parameters: [{name: a, "+mark+"QUERY: STRING}], responses: {200: {JSON(@T)}}",
		schemas("T: {"+mark+"properties: {b: {"+mark+"type: string}}}")), "")
	var got []string
	for _, c := range all {
		if c.Detail == "now deprecated" && !c.Breaking {
			got = append(got, c.Symbol)
		}
	}
	if want := []string{"Client.Do", "DoParams.A", "T", "T.B"}; !slices.Equal(got, want) || len(all) != len(want) {
		t.Errorf("got %+v, want the deprecation of %s", all, want)
	}
}

func TestEachChangeIsListedOnceUnderTheOperationsThatItTouches(t *testing.T) {
	all := compare(t, `
paths:
  /a: {get: {operationId: readA, responses: {200: {JSON(@A)}}}}
  /b: {get: {operationId: readB, responses: {200: {JSON(@B)}}}, put: {operationId: writeB, requestBody: {JSON(@B)}}}
  /c: {get: {operationId: other, parameters: [«→{name: x, QUERY: STRING}»]}}
`+schemas(`A: {properties: {b: @B«→, x: STRING»}}, Unused: {properties: {a: STRING«→, x: STRING»}},
  B: {properties: {a: @A«→, x: STRING, id: {type: string, readOnly: true}»}«→, required: [id]»}`), "")
	var got []string
	for _, g := range changes.ByOperations(all) {
		var line strings.Builder
		line.WriteString(g.Title() + ":")
		for _, i := range g.Indexes {
			line.WriteString(" " + all[i].Symbol)
		}
		got = append(got, line.String())
	}
	want := []string{"ReadA, ReadB: B.ID", "Other: OtherParams.X", "ReadA, ReadB, WriteB: A.X B.X", "Other changes: Unused.X"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestTitleOfALargeGroupIsShortened(t *testing.T) {
	var sketch strings.Builder
	sketch.WriteString("servers: [{url: /«v1→v2»}]\n" + schemas("T: {properties: {a: STRING«→, b: STRING»}}") + "\npaths:\n  /other: {get: {}}\n")
	for i := range 100 {
		fmt.Fprintf(&sketch, "  /%d: {get: {operationId: op%02d, responses: {200: {JSON(@T)}}}}\n", i, i)
	}
	groups := changes.ByOperations(compare(t, sketch.String(), ""))
	if len(groups) != 2 || groups[0].Title() != "All operations" || !strings.HasSuffix(groups[1].Title(), "Op08, Op09 and 90 more") {
		t.Fatalf("got %+v", groups)
	}
	if names := groups[1].Operations.Names(); len(names) != 100 || names[99] != "Op99" {
		t.Errorf("got %q, want all 100 names", names)
	}
}

func TestOlderLockGivesNoChangesForFactsThatItLacks(t *testing.T) {
	spec, err := os.ReadFile("testdata/plant.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, lock := range []string{"testdata/version1.lock", "testdata/version2.lock", "testdata/version3.lock", "testdata/version4.lock"} {
		for required, want := range map[string]string{
			"[aliases, secret]":         "",
			"[aliases, secret, labels]": "Tag.Labels both (Tag.Labels: optional)",
		} {
			dir := t.TempDir()
			write(t, filepath.Join(dir, "api.yaml"), strings.Replace(string(spec), "[aliases, secret]", required, 1))
			result, diagnostics := generator.Generate(generator.Config{Spec: filepath.Join(dir, "api.yaml"), Out: filepath.Join(dir, "plant")})
			if result == nil {
				t.Fatal(diagnostics)
			}
			if err := result.CompareWith(lock); err != nil {
				t.Fatal(err)
			}
			if got := summary(result.Changes); got != want || len(result.Changes) != min(len(want), 1) {
				t.Errorf("%s: got %+v, want %q", lock, result.Changes, want)
			}
		}
	}
}

// A baseline may have been edited by hand, so its entries need not fit together.
func TestLockWithAnyLineMissingCanBeCompared(t *testing.T) {
	data, err := os.ReadFile("testdata/version3.lock")
	if err != nil {
		t.Fatal(err)
	}
	whole, failure := naming.ParseLock("lock", data)
	if failure != nil {
		t.Fatal(failure)
	}
	for i, e := range whole.Entries {
		damaged := *whole
		damaged.Entries = slices.Delete(slices.Clone(whole.Entries), i, i+1)
		changes.Compare(&damaged, whole) // must not panic
		if !slices.ContainsFunc(changes.Compare(whole, &damaged), func(c changes.Change) bool { return c.Symbol == e.ID() && c.Action == "removed" }) {
			t.Errorf("the removal of %s is not reported", e.ID())
		}
	}
}
