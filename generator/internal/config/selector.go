package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// By is what a selector looks at.
type By string

// The kinds of selector, as they are written.
const (
	ByTag       By = "tags"
	ByOperation By = "operations"
	ByPath      By = "paths"
)

// Selector picks operations by a pattern, in which * stands for any text.
type Selector struct {
	By       By
	Pattern  string
	Position diag.Position

	matcher *regexp.Regexp
}

func newSelector(by By, pattern string, at diag.Position) *Selector {
	return &Selector{by, pattern, at, regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`)}
}

// Operation is what selectors see of one.
type Operation struct {
	ID, Method, Path string
	Tags             []string
}

// Spellings returns the texts by which a selector of this kind can pick op.
func (s *Selector) Spellings(op Operation) []string {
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
	return slices.ContainsFunc(s.Spellings(op), s.matcher.MatchString)
}
