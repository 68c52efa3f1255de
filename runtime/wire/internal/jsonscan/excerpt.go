package jsonscan

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Excerpt returns the start of the first value in data, in a form that is safe to print.
func Excerpt(data []byte) string {
	const limit = 40
	truncated := len(data) > limit
	s := Scanner{Data: data[:min(len(data), limit+1)]}
	if s.Skip() == nil && s.Pos <= limit {
		data, truncated = data[:s.Pos], false
	}
	var text strings.Builder
	for i := 0; i < min(len(data), limit); {
		r, size := utf8.DecodeRune(data[i:])
		switch {
		case unicode.IsSpace(r):
			text.WriteByte(' ')
		case r == utf8.RuneError || !unicode.IsPrint(r):
			fmt.Fprintf(&text, `\x%02x`, data[i])
			size = 1
		default:
			text.WriteRune(r)
		}
		i += size
	}
	if truncated {
		text.WriteString("…")
	}
	return text.String()
}
