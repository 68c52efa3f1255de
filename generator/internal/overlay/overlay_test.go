package overlay

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

const header = "overlay: 1.1.0\ninfo: {title: t, version: '1'}\n"

// applyFile applies an overlay to a spec, and returns the result and the printed diagnostics.
func applyFile(t *testing.T, spec, overlay string) (root *tree.Node, messages string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("fix.yaml", []byte(overlay), 0o600); err != nil {
		t.Fatal(err)
	}
	var report diag.List
	edits, _ := Read([]string{"fix.yaml"}, nil, &report)
	root = edits.Apply(tree.Parse("api.yaml", []byte(spec), &report), &report)
	for _, d := range report.Grouped() {
		messages += d.Error() + "\n"
	}
	return root, messages
}

func withActions(actions ...string) string {
	return header + "actions:\n- " + strings.Join(actions, "\n- ")
}

func wantResult(t *testing.T, spec, overlay, want string) {
	t.Helper()
	root, messages := applyFile(t, spec, overlay)
	if want = tree.Parse("want.yaml", []byte(want), &diag.List{}).JSON(); root == nil {
		t.Errorf("%s\nfailed: %s", overlay, messages)
	} else if got := root.JSON(); got != want {
		t.Errorf("%s\ngot  %s\nwant %s", overlay, got, want)
	}
}

func removing(target string) string {
	return withActions(fmt.Sprintf("{target: %q, remove: true}", target))
}

func TestUpdateMergesMappingsConcatenatesListsAndReplacesPrimitives(t *testing.T) {
	const spec = "{a: {keep: 1, text: old, list: [1], map: {x: 1}}}"
	for action, want := range map[string]string{
		"{target: $.a, update: {text: true, list: [2], map: {y: 2}, new: ~}}": "{keep: 1, text: true, list: [1, 2], map: {x: 1, y: 2}, new: ~}",
		"{target: $.a.list, update: [2, 3]}":                                  "{keep: 1, text: old, list: [1, 2, 3], map: {x: 1}}",
		"{target: $.a.list, update: {k: v}}":                                  "{keep: 1, text: old, list: [1, {k: v}], map: {x: 1}}",
		`{target: "$.a['list','list']", update: 2}`:                           "{keep: 1, text: old, list: [1, 2], map: {x: 1}}",
		`{target: "$.a['keep','text']", update: 9007199254740993}`:            "{keep: 9007199254740993, text: 9007199254740993, list: [1], map: {x: 1}}",
		"{target: $.a, remove: false}":                                        "{keep: 1, text: old, list: [1], map: {x: 1}}",
	} {
		wantResult(t, spec, withActions(action), "a: "+want)
	}
}

func TestRemoveDeletesEveryMatchAndOverridesUpdate(t *testing.T) {
	wantResult(t, "a: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]", removing("$.a[?@ != 3 && @ != 10]"), "a: [3, 10]")
	wantResult(t, "{x: {x: [{x: 1}]}, y: [{x: 1, z: 2}]}", removing("$..x"), "y: [{z: 2}]")
	wantResult(t, "{a: {}, b: 1}", withActions("{target: $.a, update: {k: v}, remove: true}"), "b: 1")
}

func TestCopyMergesTheSourceAsItWasBeforeTheAction(t *testing.T) {
	wantResult(t, "{a: [1], b: [2]}", withActions("{target: $.*, copy: $.a}"), "{a: [1, 1], b: [2, 1]}")
	wantResult(t, "old: {k: v}",
		withActions("{target: $, update: {new: {}}}", "{target: $.new, copy: $.old}", "{target: $.old, remove: true}"), "new: {k: v}")
}

func TestEachActionSeesTheResultOfThePreviousOne(t *testing.T) {
	wantResult(t, "a: [{n: 1}, {n: 2}]", withActions(
		"{target: '$.a[0]', remove: true}",
		"{target: $.a, update: {n: 3}}",
		"{target: '$.a[0].n', update: 4}",
		"{target: '$.a[?@.n == 3]', update: {added: {}}}",
		"{target: '$.a[?@.added].n', remove: true}",
		"{target: '$.a[?@.n == 4 || !@.n]', update: {seen: true}}",
	), "a: [{n: 4, seen: true}, {added: {}, seen: true}]")
}

func TestAnActionChangesOnlyOneUseOfASharedValue(t *testing.T) {
	wantResult(t, "{a: &s {n: 1, list: [1, 2]}, b: *s, c: {<<: *s}}",
		withActions("{target: $.a, update: {n: 2}}", "{target: '$.b.list[0]', remove: true}"),
		"{a: {n: 2, list: [1, 2]}, b: {n: 1, list: [2]}, c: {n: 1, list: [1, 2]}}")
	wantResult(t, "{a: {}, b: {}}", withActions("{target: $.*, update: {m: {n: 1}}}", "{target: $.a.m.n, update: 2}"),
		"{a: {m: {n: 2}}, b: {m: {n: 1}}}")
}

func TestKeysAndValuesKeepThePositionsWhereTheyWereWritten(t *testing.T) {
	root, _ := applyFile(t, "a: [x, y]\nb: old", withActions("{target: '$.a[0]', remove: true}", "{target: $, update: {b: new, c: 1}}"))
	got := fmt.Sprint(root.Get("a").Items[0].Position(), root.Fields[1].Position(), root.Get("b").Position(), root.Fields[2].Position())
	if want := "api.yaml:1:8 api.yaml:2:1 fix.yaml:5:27 fix.yaml:5:32"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnActionTakesItsFieldsFromAReusableAction(t *testing.T) {
	overlay := withActions("{target: $.a, $ref: '#/components/actions/x~1y'}") + "\ncomponents: {actions: {x/y: {fields: {update: 2}}}}"
	wantResult(t, "a: 1", overlay, "a: 2")
}

func TestMatchAppliesEveryAlternativeToTheWholeString(t *testing.T) {
	wantResult(t, "a: [get, getAll, put, output, {}]", removing("$.a[?match(@, 'get|put')]"), "a: [getAll, output, {}]")
	wantResult(t, "a: [x, {}]", removing("$.a[?!match(@, @.missing)]"), "a: []")
}

func TestCommonNonstandardSpellingsAreRewritten(t *testing.T) {
	for query, want := range map[string]string{
		`$.paths./tags/{id}.get`:          `$.paths["/tags/{id}"].get`,
		`$..x-internal.$ref`:              `$..["x-internal"]["$ref"]`,
		`$.paths[/tags][get, put]`:        `$.paths["/tags"]["get","put"]`,
		`$.paths.['/tags'].tags.[0]`:      `$.paths['/tags'].tags[0]`,
		`$..responses.200.content[a/b+c]`: `$..responses["200"].content["a/b+c"]`,
		`$..responses[200,default]`:       `$..responses["200","default"]`,
		`$[?@['responses'][404]]`:         `$[?@['responses']["404"]]`,
		`$[?(@.x-a === 1 && @.b !== 2)]`:  `$[?(@["x-a"] == 1 && @.b != 2)]`,
	} {
		if got := toStandardSyntax(query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	wantResult(t, "/a: {responses: {200: {}, 404: {}}}", removing("$./a.responses[200]"), "/a: {responses: {404: {}}}")
}

func TestStandardQueriesAreNotRewritten(t *testing.T) {
	for _, query := range []string{
		`$`, `$.a.*..*..b[*]`, `$..[0]`, `$.größe.v1[200][-1][1:5:2][0, 1]`, `$..responses[*]`, `$..['a.b-c', "d[e]\"==="]`,
		`$[?(@.name == 'x-y' && @.max<1.5e-3 || $.min>=-0.25)]`, `$[?@.tags[0]=='it\'s.a-b',?count(@..a)>1]`,
	} {
		if got := toStandardSyntax(query); got != query {
			t.Errorf("got %s, want %s", got, query)
		}
	}
}

func TestAnInvalidOverlayIsAnErrorWithItsPosition(t *testing.T) {
	for overlay, want := range map[string]string{
		"openapi: 3.1.0":                                   "fix.yaml:1:1: error: not an overlay",
		header + "actions: []":                             "fix.yaml:1:1: error: not an overlay",
		withActions("text"):                                "fix.yaml:4:3: error: an action needs a target",
		withActions("{target: $.a}"):                       "fix.yaml:4:3: error: an action needs a target, and one of",
		withActions("{target: $.a, updat: 1}"):             `fix.yaml:4:17: error: "updat" is not a key of an action; did you mean "update"?`,
		withActions("{target: $.a, remove: yes}"):          "fix.yaml:4:25: error: remove must be true or false",
		withActions("{target: $.a, update: 1, copy: $.b}"): "both update and copy",
		withActions("{target: $.a, $ref: '#/x'}"):          `$ref "#/x" not found`,
		withActions("{target: $.a, copy: $.*}"):            "fix.yaml:4:23: error: copy must match one value, but it matches 2",
		withActions("{target: $.a, copy: $.c}"):            "$.c matches nothing",
		withActions("{target: $, update: {b: 1}}"):         "fix.yaml:4:3: error: cannot merge a number (fix.yaml:4:27) into a list",
		withActions("{target: $.*, update: {}}"):           "matches both a mapping and a list",
		removing("$.c"):                                    "fix.yaml:4:12: error: $.c matches nothing",
		removing("$"):                                      "cannot remove the whole spec",
		removing("$.a."):                                   "is not a valid query",
		removing("$.a~"):                                   "without extensions such as @property, ~ or ^",
		removing("$[?(@property == 'a')]"):                 "without extensions such as @property, ~ or ^",
	} {
		if root, messages := applyFile(t, "{a: {}, b: []}", overlay); root != nil || !strings.Contains(messages, want) {
			t.Errorf("%s\ngot %q, want an error with %q", overlay, messages, want)
		}
	}
}

func TestAnOverlayCannotGrowASpecWithoutLimit(t *testing.T) {
	doubling := header + "actions:" + strings.Repeat("\n- {target: $.a, copy: $.a}", 64)
	deep := strings.Repeat("{a: ", 300) + "{}" + strings.Repeat("}", 300)
	for spec, overlay := range map[string]string{
		"a: [" + strings.Repeat("x", 100_000) + "]": doubling,
		deep: withActions("{target: $" + strings.Repeat(".a", 300) + ", copy: $}"),
	} {
		if root, messages := applyFile(t, spec, overlay); root != nil || !strings.Contains(messages, "too large or too deep") {
			t.Errorf("got %.200q, want an error", messages)
		}
	}
}

func TestTheCostOfAnActionDoesNotDependOnTheSizeOfTheSpec(t *testing.T) {
	var spec strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&spec, "  /p%d: {get: {summary: s, tags: [a, b]}}\n", i)
	}
	allocated := func(paths int) uint64 {
		var overlay strings.Builder
		overlay.WriteString(header + "actions:")
		for i := range paths {
			fmt.Fprintf(&overlay, "\n- {target: \"$.paths['/p%d'].get.tags[0]\", remove: true}\n- {target: $.paths, update: {/new%[1]d: {}}}", i)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if root, messages := applyFile(t, "paths:\n"+spec.String(), overlay.String()); root == nil {
			t.Fatal(messages)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(1), allocated(200); many > few*3/2 {
		t.Errorf("2 actions allocate %d bytes, and 400 allocate %d", few, many)
	}
}
