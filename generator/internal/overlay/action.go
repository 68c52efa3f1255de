package overlay

import (
	"fmt"
	"regexp"
	"strings"
)

// Action is an action to write to an overlay file. It sets one of Update, Copy and Remove.
type Action struct {
	// File is the file to edit, as a $ref in the main file would name it, or "" for the main file.
	File   string
	Target string
	// Update is a value in YAML, on one line. Copy is a query.
	Update, Copy string
	Remove       bool
}

// Query returns the JSONPath query for the value at a path. Each step is a key or an index.
func Query(steps ...any) string {
	var query strings.Builder
	query.WriteString("$")
	for _, step := range steps {
		if key, ok := step.(string); ok {
			query.WriteString(Child(key))
		} else {
			fmt.Fprintf(&query, "[%d]", step)
		}
	}
	return query.String()
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Child returns the segment of a query that selects a key.
func Child(key string) string {
	if plainKey.MatchString(key) {
		return "." + key
	}
	return "[" + Literal(key) + "]"
}

// Literal returns text as a string literal of JSONPath.
func Literal(text string) string {
	var literal strings.Builder
	for _, r := range text {
		switch {
		case r == '\'' || r == '\\':
			literal.WriteString(`\` + string(r))
		case r < ' ':
			fmt.Fprintf(&literal, `\u%04x`, r)
		default:
			literal.WriteRune(r)
		}
	}
	return "'" + literal.String() + "'"
}
