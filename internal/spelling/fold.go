package spelling

import (
	"strings"
	"unicode"
)

// Fold returns only the letters and digits of a name, in lower case, so that task_id,
// taskId and $Task-ID are equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
