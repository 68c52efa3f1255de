package emit

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryLineOfTextFromTheSpecIsAPlainComment(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                     nil,
		"a\r\nb\rc\u2028d":                     {"// a", "// b", "// c", "// d"},
		"\n\na\n \n\n\tb  c\n":                 {"// a", "//", "// b c"},
		"a\x00\uFEFF\u202e\x1bb":               {"// ab"},
		"+build ignore":                        {"// · +build ignore"},
		"+ an item":                            {"// + an item"},
		"go:build ignore":                      {"// · go:build ignore"},
		"//nolint:all":                         {"// · //nolint:all"},
		"[a]: https://b.example":               {"// · [a]: https://b.example"},
		"#nosec":                               {"// · #nosec"},
		strings.Repeat("ж ", 51):               {"// " + strings.Repeat("ж ", 49) + "ж", "// ж"},
		strings.Repeat("x", 100) + " +build x": {"// " + strings.Repeat("x", 100), "// · +build x"},
	} {
		if got := commentLines(false, text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDeprecatedIsAParagraphOfItsOwn(t *testing.T) {
	got := commentLines(true, "Old.", "")
	if len(got) != 3 || got[1] != "//" || !strings.HasPrefix(got[2], "// Deprecated: ") {
		t.Errorf("got %q", got)
	}
}
