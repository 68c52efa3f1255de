package console

import (
	"fmt"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/redact"
)

// An errorText holds no credential: the jobs scrub each error before they store it.
type errorText string

// Start returns the first lines of a text that would crowd out the rest of its card,
// such as a panic with its stack, and otherwise "".
func (e errorText) Start() string {
	const longest, lines = 300, 3
	start := fmt.Sprintf("%.*s", longest, e)
	if parts := strings.SplitN(start, "\n", lines+1); len(parts) > lines {
		start = strings.Join(parts[:lines], "\n")
	}
	if start == string(e) {
		return ""
	}
	return start + "…"
}

// shortestPosition keeps a position such as "2" from being struck out of every number.
const shortestPosition = 6

// withoutPosition is for a function that quotes the paging position at which it failed.
func withoutPosition(text, position string) errorText {
	if len(position) < shortestPosition {
		return errorText(text)
	}
	return errorText(strings.ReplaceAll(text, position, redact.Hidden))
}
