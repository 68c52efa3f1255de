package config

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// The kinds of selector, as they are written in sturdy.yaml.
const (
	ByTag       = "tags"
	ByOperation = "operations"
	ByPath      = "paths"
)

// Selector picks operations by a pattern, in which * matches any text.
type Selector struct {
	By       string // ByTag, ByOperation or ByPath
	Pattern  string
	Position diag.Position
	matcher  *regexp.Regexp
}

// NewSelector returns a selector of the given kind, which was written at the given position.
func NewSelector(by, pattern string, at diag.Position) *Selector {
	expression := `(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`
	return &Selector{by, pattern, at, regexp.MustCompile(expression)}
}

// specificity is the length of the pattern's literal text, and is highest for a pattern without *.
func (s *Selector) specificity() int {
	if !strings.Contains(s.Pattern, "*") {
		return math.MaxInt
	}
	return len(strings.ReplaceAll(s.Pattern, "*", ""))
}

// Operation holds the attributes of an operation that selectors match.
type Operation struct {
	ID, Method, Path string
	Tags             []string
}

// Candidates returns the strings of op that the selector's pattern is compared with.
func (s *Selector) Candidates(op Operation) []string {
	switch {
	case s.By == ByTag:
		return op.Tags
	case s.By == ByPath:
		return []string{op.Path}
	case op.ID == "":
		return []string{op.Method + " " + op.Path}
	}
	return []string{op.ID, op.Method + " " + op.Path}
}

// Matches reports whether the selector picks op.
func (s *Selector) Matches(op Operation) bool {
	return slices.ContainsFunc(s.Candidates(op), s.matcher.MatchString)
}
