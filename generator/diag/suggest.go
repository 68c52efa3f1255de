package diag

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `; did you mean "X"?` for the candidate that word most likely
// misspells, or "" if none is close.
func Suggest(word string, candidates []string) string {
	const longest = 200 // the comparison is quadratic
	if len(word) > longest {
		return ""
	}
	best, limit := "", min(2+len(word)/8, len(word)-1)
	for _, c := range candidates {
		if len(c) > len(word)+limit || len(c) < len(word)-limit {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(c)); d <= limit {
			best, limit = c, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
