package console

import (
	"fmt"
	"strings"

	"github.com/sturdy/sturdy/internal/redact"
)

// An errorText holds no credentials, because package jobs redacts each error before it stores it.
type errorText string

// Excerpt returns the first lines of a long text, such as a panic with its stack. It returns "" if the
// text is short enough to show whole.
func (e errorText) Excerpt() string {
	const maxRunes, maxLines = 300, 3
	excerpt := fmt.Sprintf("%.*s", maxRunes, e)
	if parts := strings.SplitN(excerpt, "\n", maxLines+1); len(parts) > maxLines {
		excerpt = strings.Join(parts[:maxLines], "\n")
	}
	if excerpt == string(e) {
		return ""
	}
	return excerpt + "…"
}

// minPositionLength keeps a short position such as "2" from being hidden in every number.
const minPositionLength = 6

// withoutPosition hides an input's paging position in an error that quotes it.
func withoutPosition(text, position string) errorText {
	if len(position) < minPositionLength {
		return errorText(text)
	}
	return errorText(strings.ReplaceAll(text, position, redact.Hidden))
}
