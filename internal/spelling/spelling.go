// Package spelling finds the known name that a mistyped one was meant to be. The
// generator and the runtime share it, so it imports no other package of this module.
package spelling

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `; did you mean "X"?` to end a message about an unknown name, or ""
// if no known name is close.
func Suggest(name string, known []string) string {
	if meant := Closest(name, known, 2); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

// Closest returns the known name with the fewest typos between it and name, or "" if
// each has more than maxTypos. A long name is allowed one more. Letter case, separators
// and a missing "Ms" at the end do not count as typos.
func Closest(name string, known []string, maxTypos int) string {
	const longName, tooLong = 10, 200 // the comparison is quadratic
	if name = Normalize(name); len(name) > tooLong {
		return ""
	}
	best, fewest := "", math.MaxInt
	for _, candidate := range known {
		normal, allowed := Normalize(candidate), maxTypos
		if len(normal) > longName {
			allowed++
		}
		// Something of a short name must be left, or "y" would suggest "x".
		allowed = min(allowed, len(name)-1)
		if len(name) > len(normal)+allowed || len(normal) > len(name+"ms")+allowed {
			continue
		}
		n := typos(name, normal)
		if strings.HasSuffix(normal, "ms") {
			n = min(n, typos(name+"ms", normal))
		}
		if n <= allowed && n < fewest {
			best, fewest = candidate, n
		}
	}
	return best
}

var separators = strings.NewReplacer("_", "", "-", "", ".", "", ":", "", " ", "", "/", "")

// Normalize returns a name in lower case and without separators.
func Normalize(name string) string { return separators.Replace(strings.ToLower(name)) }

// typos is the edit distance, in which a swap of two letters counts once.
func typos(a, b string) int {
	n := levenshtein.ComputeDistance(a, b)
	if n == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return n
}
