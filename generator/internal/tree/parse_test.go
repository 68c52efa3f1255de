package tree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// parse returns the tree, and the diagnostics as they are printed.
func parse(name, text string) (*Node, string) {
	var report diag.List
	root := Parse(name, []byte(text), &report)
	var lines []string
	for _, d := range report.Grouped() {
		lines = append(lines, d.Error())
	}
	return root, strings.Join(lines, "\n")
}

func wantJSON(t *testing.T, name, text, want string) {
	t.Helper()
	if root, messages := parse(name, text); root == nil {
		t.Errorf("%q: %s", text, messages)
	} else if got := root.JSON(); got != want {
		t.Errorf("%q: got %s, want %s", text, got, want)
	}
}

func wantError(t *testing.T, name, text, want string) {
	t.Helper()
	if root, messages := parse(name, text); root != nil || !strings.Contains(messages, want) {
		t.Errorf("%.80q: got %q, want an error with %q", text, messages, want)
	}
}

func TestScalarsFollowTheCoreSchemaOfYAML12(t *testing.T) {
	for text, want := range map[string]string{
		"": "null", "~": "null", "NULL": "null", "True": "true", "FALSE": "false",
		"yes": `"yes"`, "NO": `"NO"`, "on": `"on"`, "y": `"y"`, "tRue": `"tRue"`,
		"2024-03-01": `"2024-03-01"`, "1:30": `"1:30"`, "1_000": `"1_000"`, "0b11": `"0b11"`, "1.2.3": `"1.2.3"`,
		"'1'": `"1"`, `"null"`: `"null"`, "!!str 1": `"1"`, `!!int "1"`: "1", "|-\n  true": `"true"`,
		"0": "0", "-0": "-0", "0x1F": "31", "0o17": "15", "017": "17", "+1": "1", "-007": "-7",
		".5": "0.5", "-.5e-3": "-0.5e-3", "5.": "5", "0e0": "0e0", "1e999": "1e999",
		"+0.10000000000000000001": "0.10000000000000000001", "+9007199254740993.0": "9007199254740993.0",
		"0xFFFFFFFFFFFFFFFF": "18446744073709551615", "0x1FFFFFFFFFFFFFFFF": `"0x1FFFFFFFFFFFFFFFF"`,
	} {
		wantJSON(t, "a.yaml", "v: "+text, `{"v":`+want+`}`)
	}
}

func TestOwnKeysOverrideMergedKeysAndEarlierMergesOverrideLaterOnes(t *testing.T) {
	wantJSON(t, "a.yaml", "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b]}\n- {'<<': *a}",
		`[{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":1,"z":2},{"\u003c\u003c":{"x":1,"y":1}}]`)
}

func TestByteOrderMarksAndLineEndingsDoNotChangeTheResult(t *testing.T) {
	for name, text := range map[string]string{"a.yaml": "é: |\n  °C\n  😀\n", "a.json": "{\n\"é\": \"°C\\n\\ud83d\\ude00\\n\"\n}"} {
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{text, "\uFEFF" + text, little, big, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
			wantJSON(t, name, saved, `{"é":"°C\n😀\n"}`)
		}
	}
}

func TestTheContentAndNotTheNameDecidesTheSyntax(t *testing.T) {
	wantJSON(t, "a.yaml", `{"a": "\/"}`, `{"a":"/"}`)
	wantJSON(t, "a.yaml", `{a: 1}`, `{"a":1}`)
	wantJSON(t, "a.json", `a: 1`, `{"a":1}`)
	wantJSON(t, "a.yaml", "---\na: 1\n---\n", `{"a":1}`)
}

func TestPositionsCountLinesAndCharacters(t *testing.T) {
	for _, name := range []string{"a.json", "a.yaml"} {
		text := "{\"é\": 1,\r\n \"ü\": [true,  \"x\"]}"
		if name == "a.yaml" {
			text += " # not JSON"
		}
		root, _ := parse(name, text)
		got := fmt.Sprint(root.Fields[1].Position(), root.Get("ü").Items[1].Position())
		if want := name + ":2:2 " + name + ":2:15"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARepeatedKeyKeepsItsLastValueWithAWarning(t *testing.T) {
	for name, text := range map[string]string{"a.json": `{"k": 1, "k": 2}`, "a.yaml": `{k: 1, k: 2}`} {
		root, messages := parse(name, text)
		if root.JSON() != `{"k":2}` || !strings.HasPrefix(messages, name+`:1:2: warning: key "k" is repeated`) {
			t.Errorf("got %s and %q", root.JSON(), messages)
		}
	}
}

func TestABrokenFileIsRejectedWithItsPosition(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "{\n\"a\": 1,\n}", "a.json:2:7: error: broken JSON"},
		{"a.json", "{\n\"a\": [1", "a.json:2:8: error: broken JSON: the file ends too early"},
		{"a.json", "{}\n{}", "a.json:2:1: error: broken JSON: more text"},
		{"a.json", "{\n\"a\": \"\xb0C\"}", "a.json:2:7: error: byte 0xB0 is not UTF-8 text; save the file as UTF-8"},
		{"a.json", "{\x00}\x00", "a.json:1:2: error: byte 0x00 is not UTF-8"},
		{"a.yaml", "a: 1\né: \xb0C", "a.yaml:2:4: error: byte 0xB0 is not UTF-8"},
		{"a.yaml", "\uFEFFa: 1\né: \xb0C", "a.yaml:2:4: error: byte 0xB0 is not UTF-8"},
		{"a.yaml", "a: 1\né: x\x1b", "a.yaml:2:5: error: broken YAML"},
		{"a.yaml", "a:\n\tb: 1", "a.yaml:2:1: error: broken YAML"},
		{"a.yaml", "a:\n\tb: 1", "indent with spaces"},
		{"a.yaml", "a:\u00a0b\u00a0c: d: e", "no-break space"},
		{"a.yaml", "```yaml\na: 1\n```", "remove the Markdown fence"},
		{"a.json", "// tags\n{\n\"a\": 1}", "a.json:1:1: error: broken JSON: invalid character '/'"},
		{"a.yaml", "a: 1\nb: *nowhere", "a.yaml:2:4: error: broken YAML"},
		{"a.yaml", "a: &a [*a]", "a.yaml:1:8: error: alias *a is inside its own anchor"},
		{"a.yaml", "a: {{b}}", "a.yaml:1:5: error: a key must be text"},
		{"a.yaml", "<<: 1", "a.yaml:1:5: error: << merges mappings"},
		{"a.yaml", "a: 1\n---\nb: 2", "a.yaml:3:1: error: a second YAML document"},
		{"a.yaml", "# nothing\n", "a.yaml:1:1: error: the file is empty"},
	} {
		wantError(t, c[0], c[1], c[2])
	}
}

func TestAliasesThatExpandPastTheLimitAreRejected(t *testing.T) {
	var doubling, merging strings.Builder
	for i := range 64 {
		fmt.Fprintf(&doubling, "- &a%d [*a%d, *a%[2]d]\n", i+1, i)
		fmt.Fprintf(&merging, "- &a%d {<<: [*a%d, *a%[2]d], k%[1]d: *a%d}\n", i+1, i)
	}
	longText := "- &a " + strings.Repeat("x", 100_000) + strings.Repeat("\n- *a", 1000)
	for _, text := range []string{"- &a0 x\n" + doubling.String(), "- &a0 {}\n" + merging.String(), longText} {
		wantError(t, "a.yaml", text, "aliases expand the file")
	}
}

func TestNestingIsReadUpToItsLimit(t *testing.T) {
	nested := func(depth int, inner string) string {
		return strings.Repeat(`{"a":`, depth) + inner + strings.Repeat("}", depth)
	}
	for name, prefix := range map[string]string{"a.json": "", "a.yaml": "---\n"} {
		wantJSON(t, name, prefix+nested(MaxDepth, "1"), nested(MaxDepth, "1"))
		wantError(t, name, prefix+nested(MaxDepth+1, "1"), "nested more than 500 deep")
		wantError(t, name, prefix+nested(1_000_000, "1"), "nested more than 500 deep")
	}
	wantError(t, "a.yaml", "- &a "+nested(300, "1")+"\n- "+nested(300, " *a "), "nested more than 500 deep")
}

func TestAFileOverTheLimitIsRejected(t *testing.T) {
	name := filepath.Join(t.TempDir(), "large.json")
	if err := errors.Join(os.WriteFile(name, nil, 0o600), os.Truncate(name, MaxBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(name); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want %v", err, ErrTooLarge)
	}
	if _, err := ReadAll(endless{}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a stream: got %v, want %v", err, ErrTooLarge)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }
