package store

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// IsPostgres reports whether the location of a store is a PostgreSQL URL, and not a path.
func IsPostgres(location string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(location), "://")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

// CheckLocation rejects a value that is neither a PostgreSQL URL nor meant as a path. Treating a mistyped
// URL as a path would give each node of a cluster its own file, with a password in the file name.
func CheckLocation(location string) (problem string) {
	text := strings.ToLower(location)
	scheme, _, hasScheme := strings.Cut(text, ":")
	isDrive := len(scheme) == 1 || strings.HasPrefix(scheme, `\\`)
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return `it holds a control character; in JSON, write a backslash as \\`
	case IsPostgres(location):
		if u, err := url.Parse(location); err != nil || u.Fragment != "" || strings.Contains(u.Path, "@") || hasAmbiguousPassword(text) {
			return `not a valid URL; in a password, write a character such as "@", "/", "?", "#" or "%" as %40, %2F, %3F, %23 or %25`
		}
	case hasScheme && !isDrive && !strings.Contains(scheme, "/"),
		strings.Contains(text, "host="), strings.Contains(text, "dbname="), strings.Contains(text, "password="):
		return `want the path of a file, or a URL that starts with "postgres://"`
	case unexpandedVariable.MatchString(location):
		return "it holds a variable, which nothing has filled in"
	case strings.TrimSpace(text) != text:
		return "it starts or ends with a space"
	}
	return ""
}

var unexpandedVariable = regexp.MustCompile(`\$[{(]|\{\{|^\$[A-Z_]+\b|%[A-Z][A-Z_]{2,}%`)

// hasAmbiguousPassword reports whether pgx and net/url would split a URL differently. pgx ends the
// password at the first "@" before a "/", and its errors would show the rest of it as the host.
func hasAmbiguousPassword(text string) bool {
	_, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	userinfo, host, found := strings.Cut(authority, "@")
	return found && (strings.Contains(host, "@") || strings.Contains(userinfo, "?"))
}
