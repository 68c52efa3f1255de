package console

import (
	"strings"
	"testing"
)

func TestALongErrorIsShownAsAnExcerpt(t *testing.T) {
	for text, want := range map[string]string{"short": "", "a\nb\nc\nd": "a\nb\nc…", strings.Repeat("å", 301): strings.Repeat("å", 300) + "…"} {
		if got := errorText(text).Excerpt(); got != want {
			t.Errorf("%q starts with %q, want %q", text, got, want)
		}
	}
}
