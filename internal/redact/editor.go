package redact

import "strings"

// An editor replaces parts of a text, from left to right. It copies nothing unless a part changes.
type editor struct {
	text string
	done int // how much of text has gone into out
	out  strings.Builder
}

func (e *editor) replace(start, end int, replacement string) {
	if e.text[start:end] != replacement {
		e.out.WriteString(e.text[e.done:start])
		e.out.WriteString(replacement)
		e.done = end
	}
}

func (e *editor) result() string {
	if e.done == 0 && e.out.Len() == 0 {
		return e.text
	}
	return e.out.String() + e.text[e.done:]
}
