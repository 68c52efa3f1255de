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
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A Store is where jobs are kept: the path of a SQLite file, or a URL such as
// "postgres://user@db.plant.example/connector". It prints without its credentials.
type Store string

func (s Store) isPostgres() bool { return store.IsPostgres(string(s)) }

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

// String returns the path, or the URL without its userinfo and query.
func (s Store) String() string {
	if store.CheckLocation(string(s)) != "" {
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
