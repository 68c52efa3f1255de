package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

// busyTimeoutMs is how long a statement waits for another process's lock.
const busyTimeoutMs = 20_000

var errFileGone = errors.New("the store's file has been deleted or replaced; put it back, and start the connector again")

// OpenSQLite opens or creates a SQLite file. Call [Store.Migrate] next.
func OpenSQLite(path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The file holds the records, so only its owner may read it. SQLite gives its journal the same
	// mode. An existing file is not opened here, as closing it would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	opened, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if opened.IsDir() {
		return nil, errors.New("this is a directory; name a file in it")
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		// With less than FULL, a power cut could undo the commit of a result that an output has
		// already sent. Its records would then be collected again under other batch IDs.
		"_pragma": {fmt.Sprintf("busy_timeout(%d)", busyTimeoutMs), "journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(67108864)"},
	}.Encode()}
	connector, err := sqlite.NewConnector(uri.String())
	if err != nil {
		return nil, err
	}
	file := fileConnector{connector, path, opened}
	db := sql.OpenDB(cachingConnector{file})
	// SQLite has one writer. Waiting for the connection is quicker than polling for its lock.
	db.SetMaxOpenConns(1)
	return &Store{
		DB: db, Driver: riversqlite.New(db), Close: db.Close, Disk: newSQLiteDisk(db, path),
		Clock:     `CAST(round(unixepoch('subsec') * 1000) AS INTEGER)`,
		inProcess: true, exclusively: retryMigration, fileGone: file.gone, updating: make(chan struct{}, 1),
	}, nil
}

// A fileConnector connects only to the file that was first opened. The pool reconnects after each
// cancelled query, and would otherwise write to whatever file has that name by then.
type fileConnector struct {
	driver.Connector
	path   string
	opened fs.FileInfo
}

func (f fileConnector) Connect(ctx context.Context) (driver.Conn, error) {
	if f.gone() {
		return nil, errFileGone
	}
	return f.Connector.Connect(ctx)
}

func (f fileConnector) gone() bool {
	now, err := os.Stat(f.path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(f.opened, now)
}

// retryMigration takes the place of a lock, which SQLite cannot hold across the transactions of a
// migration. If two processes take the same step, one fails, and finds the step done on its retry.
func retryMigration(ctx context.Context, migrate func() error) error {
	for tries := 1; ; tries++ {
		if err := migrate(); err == nil || tries == 20 || IsDiskFull(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(25 * time.Millisecond)
	}
}
