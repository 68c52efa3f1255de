package jobs

import (
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// A Store is where jobs are kept: the path of a SQLite file, or a URL such as
// "postgres://user@db.plant.example/connector". It prints without its credentials.
type Store string

func (s Store) isPostgres() bool {
	scheme, _, found := strings.Cut(strings.ToLower(string(s)), "://")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

// storeSuffix ends the name of a default store.
const storeSuffix = ".jobs.db"

// check refuses what was meant as something else than a path. Taken for one, it would
// give each node of a cluster a file of its own, with a password in its name.
func (s Store) check() (problem string) {
	text := strings.ToLower(string(s))
	scheme, _, hasScheme := strings.Cut(text, ":")
	isDrive := len(scheme) == 1 || strings.HasPrefix(scheme, `\\`)
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return `it holds a control character; in JSON, write a backslash as \\`
	case s.isPostgres():
		if u, err := url.Parse(string(s)); err != nil || u.Fragment != "" || strings.Contains(u.Path, "@") || hasStrayAt(text) {
			return `not a valid URL; in a password, write a character such as "@", "/", "?", "#" or "%" as %40, %2F, %3F, %23 or %25`
		}
	case hasScheme && !isDrive && !strings.Contains(scheme, "/"), strings.Contains(text, "host="), strings.Contains(text, "dbname="), strings.Contains(text, "password="):
		return `want the path of a file, or a URL that starts with "postgres://"`
	case placeholder.MatchString(string(s)):
		return "it holds a variable, which nothing has filled in"
	case strings.TrimSpace(text) != text:
		return "it starts or ends with a space"
	}
	return ""
}

var placeholder = regexp.MustCompile(`\$[{(]|\{\{|^\$[A-Z_]+\b|%[A-Z][A-Z_]{2,}%`)

// hasStrayAt finds a URL that the driver, which ends the password at the first "@" before
// a "/", reads otherwise than net/url does. Its error would show the rest as a host.
func hasStrayAt(text string) bool {
	_, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	userinfo, host, found := strings.Cut(authority, "@")
	return found && (strings.Contains(host, "@") || strings.Contains(userinfo, "?"))
}

// String returns the path, or the URL without its userinfo and query.
func (s Store) String() string {
	if s.check() != "" {
		return "(hidden)"
	}
	if !s.isPostgres() {
		return string(s)
	}
	u, _ := url.Parse(string(s)) // checked above
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// GoString keeps %#v from printing a password.
func (s Store) GoString() string { return fmt.Sprintf("%q", s.String()) }

// LogValue logs [Store.String].
func (s Store) LogValue() slog.Value { return slog.StringValue(s.String()) }
