// Package store keeps the state of package jobs in SQLite or PostgreSQL. It has all the SQL, in
// one file for each table, and river.go has the calls of River's API. The schema is in the
// directory migrations. Package jobs decides what to do, and this package only reads and writes.
//
// It imports River and the two database drivers, and no other package of this module.
package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// A Store is an open database. Its queries run outside any transaction, and without the lock
// that [Store.Update] takes. The fields hold all that differs between SQLite and PostgreSQL.
type Store struct {
	// DB is exported for tests.
	DB *sql.DB
	// Driver is for creating River, which must be set before the first task is added.
	Driver riverdriver.Driver[*sql.Tx]
	River  *river.Client[*sql.Tx]
	// Clock is the SQL expression for the current [Time]. Tests replace it.
	Clock string
	// Disk is the space that the store occupies.
	Disk Disk
	// Close closes the database.
	Close func() error

	// inProcess is true for SQLite.
	inProcess bool
	// forUpdate makes a query lock its rows. SQLite locks the whole file instead.
	forUpdate string
	// snapshot is the isolation level at which a reader sees a single instant.
	snapshot sql.IsolationLevel
	// exclusively runs a migration while no other node runs one.
	exclusively func(context.Context, func() error) error
	// fileGone reports whether the SQLite file was deleted or replaced. PostgreSQL leaves it nil.
	fileGone func() bool
	// updating lets only one update of this process wait for the lock at a time, so that the
	// other connections stay free for heartbeats.
	updating chan struct{}
	pending  pendingChanges
}

// timeout limits a transaction or a statement, including its wait for a lock.
const timeout = time.Minute

// IsFatal reports whether an error of the store is one that waiting will not fix.
func IsFatal(err error) bool {
	_, newer := errors.AsType[*versionError](err)
	return newer || errors.Is(err, errFileGone)
}

// ValidText replaces the bytes that PostgreSQL refuses in text.
func ValidText(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// Connector returns the name of the connector that owns the store, which is empty in a new store,
// and the routes from inputs to outputs that the most recently opened node declared.
func (t *Tx) Connector() (name, routes string) {
	t.queryRow([]any{&name, &routes}, `SELECT connector, routes FROM sturdy_store`)
	return name, routes
}

// SetConnector sets what [Tx.Connector] returns.
func (t *Tx) SetConnector(name, routes string) {
	t.exec(`UPDATE sturdy_store SET connector = $1, routes = $2`, name, routes)
}
