package config

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var twoEntries = []Entry{{"A.B", "raw", "first"}, {"*.C", "[]string", "second"}}

// layouts pairs a file with the result of setting twoEntries under relax in its first client.
var layouts = [][2]string{
	{"spec: a\n", "spec: a\nrelax:\n  A.B: raw # first\n  \"*.C\": \"[]string\" # second\n"},
	{"spec: a", "spec: a\nrelax:\n  A.B: raw # first\n  \"*.C\": \"[]string\" # second"},
	{
		"spec: a\noperations:\n  # ping: {}\n\n",
		"spec: a\noperations:\n  # ping: {}\nrelax:\n  A.B: raw # first\n  \"*.C\": \"[]string\" # second\n\n",
	},
	{
		"relax: ~ # none\n\n# The spec.\nspec: a\n",
		"relax: # none\n  A.B: raw # first\n  \"*.C\": \"[]string\" # second\n\n# The spec.\nspec: a\n",
	},
	{
		"names:\n    é: É\nrelax: {}\nspec: a\n",
		"names:\n    é: É\nrelax:\n    A.B: raw # first\n    \"*.C\": \"[]string\" # second\nspec: a\n",
	},
	{
		"relax:\n   'A.B':   optional  # mine\n\n   X.Y: raw\n# The spec.\nspec: a\n",
		"relax:\n   'A.B':   raw  # mine\n\n   X.Y: raw\n   \"*.C\": \"[]string\" # second\n# The spec.\nspec: a\n",
	},
	{"relax:\n  A.B:\n  '*.C': >-\n    x\n    y\nspec: a\n", "relax:\n  A.B: raw\n  '*.C': \"[]string\"\nspec: a\n"},
	{
		"---\nspec: a\ninclude: {\n  tags: ['}', \"]\"], # }\n}\n...\n",
		"---\nspec: a\ninclude: {\n  tags: ['}', \"]\"], # }\n}\nrelax:\n  A.B: raw # first\n  \"*.C\": \"[]string\" # second\n...\n",
	},
	{
		"clients:\n- spec: a\n  overlays:\n  - o\n\n# B\n- spec: b\n",
		"clients:\n- spec: a\n  overlays:\n  - o\n  relax:\n    A.B: raw # first\n    \"*.C\": \"[]string\" # second\n\n# B\n- spec: b\n",
	},
	{
		"clients:\n  - &base\n    spec: a\n    names: &n {}\n  - {spec: b, names: *n}\n",
		"clients:\n  - &base\n    spec: a\n    names: &n {}\n    relax:\n      A.B: raw # first\n      \"*.C\": \"[]string\" # second\n" +
			"  - {spec: b, names: *n}\n",
	},
	{"relax: {é: raw, A.B: x} # mine\n", "relax: {é: raw, A.B: raw,\n  \"*.C\": \"[]string\" # second\n  } # mine\n"},
	{"relax: {\n    A.B: x, # mine\n  }\n", "relax: {\n    A.B: raw, # mine\n    \"*.C\": \"[]string\" # second\n  }\n"},
	{
		"clients: [{spec: a}, {spec: b}]\n",
		"clients: [{spec: a, relax: {\n  A.B: raw, # first\n  \"*.C\": \"[]string\" # second\n  }}, {spec: b}]\n",
	},
	{`{"spec":"a"}`, `{"spec":"a", "relax": {"A.B": "raw", "*.C": "[]string"}}`},
	{
		"{\n\t\"spec\": \"a\"\n}\n",
		"{\n\t\"spec\": \"a\",\n\t\"relax\": {\n\t\t\"A.B\": \"raw\",\n\t\t\"*.C\": \"[]string\"\n\t}\n}\n",
	},
}

func saved(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(name, []byte(content), 0o640); err != nil {
		t.Fatal(err)
	}
	return name
}

func expectContent(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}

func TestSetEntriesChangesNothingElseInAnyLayoutOrEncoding(t *testing.T) {
	for _, e := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			for _, layout := range layouts {
				if !strings.Contains(layout[0], "\n") && newline != "\n" {
					continue
				}
				before, _ := e.NewEncoder().String(strings.ReplaceAll(layout[0], "\n", newline))
				want, _ := e.NewEncoder().String(strings.ReplaceAll(layout[1], "\n", newline))
				f, err := NewFile(FileName, []byte(before))
				if err == nil {
					err = f.SetEntries(0, "relax", twoEntries)
				}
				if err != nil || string(f.Bytes()) != want {
					t.Fatalf("%q in %v: got %v, %+v, want %q", layout[0], e, err, f.source, layout[1])
				}
			}
		}
	}
}

func TestSetEntriesEditsOnlyTheChosenClient(t *testing.T) {
	name := saved(t, "clients:\n  - spec: a\n  - spec: b\n")
	if err := SetEntries(name, 1, "names", []Entry{{"no", "x", ""}, {"no", "12", "two\nlines"}}); err != nil {
		t.Fatal(err)
	}
	expectContent(t, name, "clients:\n  - spec: a\n  - spec: b\n    names:\n      \"no\": \"12\" # two lines\n")
}

func TestSetEntriesRefusesWhatItCannotEditSafely(t *testing.T) {
	for _, c := range []struct {
		text    string
		client  int
		message string
	}{
		{"clients: [{relax: &r {X.Y: raw}}, {relax: *r}]", 0, "without anchors"},
		{"clients: [{relax: &r {X.Y: raw}}, {relax: *r}]", 1, "1:43: error: cannot edit the alias *r"},
		{"clients: [&c {relax: {X.Y: raw}}, {<<: *c}]", 1, "merge keys"},
		{"spec: a", 1, "no client number 2"},
		{"relax: [a]", 0, "is not a mapping"},
		{"relax: {A.B: [a]}", 0, "its value is a list or a mapping"},
		{"spec: a\nspec: b", 0, "is repeated"},
		{"spec: [", 0, "broken YAML"},
	} {
		name := saved(t, c.text)
		if err := SetEntries(name, c.client, "relax", twoEntries); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.message)
		}
		expectContent(t, name, c.text)
	}
}

func TestSaveKeepsTheModeAndFollowsASymbolicLink(t *testing.T) {
	target, link := saved(t, layouts[0][0]), filepath.Join(t.TempDir(), "link.yaml")
	if err := os.Symlink(target, link); err != nil || runtime.GOOS == "windows" {
		t.Skip("this system has no symbolic links or file modes")
	}
	before, _ := os.Stat(target)
	if err := SetEntries(link, 0, "relax", twoEntries); err != nil {
		t.Fatal(err)
	}
	expectContent(t, target, layouts[0][1])
	after, _ := os.Stat(target)
	if files, _ := os.ReadDir(filepath.Dir(target)); len(files) != 1 || after.Mode() != before.Mode() {
		t.Errorf("got the files %v and the mode %v, want one file with the mode %v", files, after.Mode(), before.Mode())
	}
}

// Any file is either edited correctly or left alone, and a file in a usual layout is never refused.
func FuzzSetEntriesSetsTheEntryOrChangesNothing(f *testing.F) {
	for i, layout := range layouts {
		f.Add(layout[i%2], uint8(i), "a: #b\u0085", "null", "c\r\u2028d: e\x00")
	}
	f.Fuzz(func(t *testing.T, text string, layout uint8, key, value, comment string) {
		usual := layouts[int(layout)%len(layouts)][int(layout)/len(layouts)%2]
		for _, before := range []string{text, usual} {
			file, err := NewFile(FileName, []byte(before))
			if err != nil {
				continue
			}
			entries := []Entry{{key, value, comment}}
			if err := file.SetEntries(0, "relax", entries); err != nil {
				if string(file.Bytes()) != before || before == usual && len(key) < 100 && utf8.ValidString(key) && utf8.ValidString(value) {
					t.Fatalf("%q became %q: %v", before, file.Bytes(), err)
				}
				continue
			}
			after := string(file.Bytes())
			root, err := parseTree(FileName, []byte(after))
			if clients := root.Get("clients").Elements(); clients != nil {
				root = clients[0]
			}
			if err != nil || root.Get("relax").Get(key).String() != value {
				t.Fatalf("%q became %q: %v", before, after, err)
			}
			if before == usual && strings.Count(after, "# ") < strings.Count(before, "# ") {
				t.Fatalf("%q lost a comment in %q", before, after)
			}
			if err := file.SetEntries(0, "relax", entries); err != nil || string(file.Bytes()) != after {
				t.Fatalf("setting the entry again made %q of %q: %v", file.Bytes(), after, err)
			}
		}
	})
}
