package jobs

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

func openSQLite(path string) (*store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The file holds the records, so others may not read it. SQLite gives its journal
	// the same mode. A file that exists is not opened here: closing it would drop the
	// locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	opened, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if opened.IsDir() {
		return nil, errors.New("this is a folder; name a file in it")
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		// Below FULL, a power cut could undo the commit of a result that an output has
		// already sent, which would then be collected again under other batch ids.
		"_pragma": {"busy_timeout(20000)", "journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(67108864)"},
	}.Encode()}
	connector, err := sqlite.NewConnector(uri.String())
	if err != nil {
		return nil, err
	}
	file := storeFile{connector, path, opened}
	db := sql.OpenDB(file)
	// SQLite has one writer. Waiting for the connection is quicker than polling for its lock.
	db.SetMaxOpenConns(1)
	return &store{
		db: db, driver: riversqlite.New(db), close: db.Close,
		clock: `CAST(round(unixepoch('subsec') * 1000) AS INTEGER)`,
		alone: untilAlone,
		gone:  file.gone,
	}, nil
}

// A storeFile connects only to the file that was opened. The pool connects again after
// each cancelled query, and would write to whatever then has that name.
type storeFile struct {
	driver.Connector
	path   string
	opened fs.FileInfo
}

func (f storeFile) Connect(ctx context.Context) (driver.Conn, error) {
	if f.gone() {
		return nil, errStoreGone
	}
	return f.Connector.Connect(ctx)
}

func (f storeFile) gone() bool {
	now, err := os.Stat(f.path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(f.opened, now)
}

// untilAlone stands in for a lock, which SQLite cannot hold across the transactions of a
// migration. Of two processes that make the same step one fails, and finds it made
// when it tries again.
func untilAlone(ctx context.Context, do func() error) error {
	for tries := 1; ; tries++ {
		if err := do(); err == nil || tries == 20 || !sleep(ctx, 25*time.Millisecond) {
			return err
		}
	}
}
