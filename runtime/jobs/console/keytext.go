package console

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// keyText returns a key as it is shown and logged. A key that could not be read or told from another
// is written as a Go string literal, and a very long key loses its middle.
func keyText(key string) string {
	const headBytes, tailBytes = 160, 60
	if len(key) <= 2*headBytes {
		return quoteIfUnclear(key)
	}
	head, tail := key[:runeStart(key, headBytes)], key[runeStart(key, len(key)-tailBytes):]
	return quoteIfUnclear(head) + " … " + quoteIfUnclear(tail) + " (" + withCommas(len(key)) + " bytes)"
}

func quoteIfUnclear(text string) string {
	hidden := !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	if hidden || text == "" || text[0] == '"' || strings.TrimSpace(text) != text {
		return strconv.Quote(text)
	}
	return text
}

// runeStart moves an index back to the start of its character. text need not be valid UTF-8.
func runeStart(text string, i int) int {
	for limit := i - utf8.UTFMax + 1; i > limit && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}
