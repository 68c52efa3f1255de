package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A Store is where jobs are kept: the path of a SQLite file, or a URL such as
// "postgres://user@db.plant.example/connector". It prints without its credentials.
type Store string

func (s Store) isPostgres() bool {
	scheme, _, found := strings.Cut(strings.ToLower(string(s)), "://")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

// open opens the store and migrates it. Without migrations, it opens only a store that is up to date.
func (s Store) open(ctx context.Context, takeoverTimeout time.Duration, migrations []string) (opened *store.Store, err error) {
	if s.isPostgres() {
		// Without the idle timeout, a node that freezes or loses its network inside a transaction
		// would keep the store's lock, and so block the whole cluster.
		opened, err = store.OpenPostgres(ctx, string(s), s.String(), max(takeoverTimeout/2, 2*time.Second))
	} else if _, statErr := os.Stat(string(s)); migrations == nil && errors.Is(statErr, fs.ErrNotExist) {
		if _, err = os.Stat(filepath.Dir(string(s))); err == nil {
			err = ErrStoreNotReady
		}
	} else {
		opened, err = store.OpenSQLite(string(s))
	}
	if err != nil {
		return nil, err
	}
	if migrations != nil {
		err = opened.WithRoom(ctx, func() error { return opened.Migrate(ctx, migrations) })
	} else if version, versionErr := opened.Version(ctx); versionErr != nil || version < len(store.Migrations()) {
		err = cmp.Or(versionErr, ErrStoreNotReady)
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

// storeSuffix ends the file name of a default store.
const storeSuffix = ".jobs.db"

// check rejects a value that is neither a PostgreSQL URL nor meant as a path. Treating a mistyped
// URL as a path would give each node of a cluster its own file, with a password in the file name.
func (s Store) check() (problem string) {
	text := strings.ToLower(string(s))
	scheme, _, hasScheme := strings.Cut(text, ":")
	isDrive := len(scheme) == 1 || strings.HasPrefix(scheme, `\\`)
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return `it holds a control character; in JSON, write a backslash as \\`
	case s.isPostgres():
		if u, err := url.Parse(string(s)); err != nil || u.Fragment != "" || strings.Contains(u.Path, "@") || hasAmbiguousPassword(text) {
			return `not a valid URL; in a password, write a character such as "@", "/", "?", "#" or "%" as %40, %2F, %3F, %23 or %25`
		}
	case hasScheme && !isDrive && !strings.Contains(scheme, "/"),
		strings.Contains(text, "host="), strings.Contains(text, "dbname="), strings.Contains(text, "password="):
		return `want the path of a file, or a URL that starts with "postgres://"`
	case unexpandedVariable.MatchString(string(s)):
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
