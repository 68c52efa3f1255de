//go:build chaos && unix

package chaos

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
)

// A store is the connector's database, as seen from outside.
type store struct {
	t *testing.T
	// location is the value of the setting Store.
	name, location string
	driver, dsn    string
	// lockSQL begins a transaction that holds the store's lock.
	lockSQL string
	// interrupt makes the store unavailable to the nodes.
	interrupt func() (restore func())
}

// newSQLite simulates an outage by holding the write lock for longer than the takeover time, as a
// backup or an operator's shell might. SQLite has no server to restart.
func newSQLite(t *testing.T) *store {
	path := filepath.Join(t.TempDir(), "jobs.db")
	s := &store{t: t, name: "sqlite", location: path, driver: "sqlite", dsn: path + "?_pragma=busy_timeout(60000)", lockSQL: `BEGIN IMMEDIATE`}
	s.interrupt = s.lock
	return s
}

func newPostgres(t *testing.T) *store {
	server := servers.StartPostgres(t)
	url := servers.NewSchema(t, server.URL)
	return &store{
		t: t, name: "postgres", location: url, driver: "pgx", dsn: url, lockSQL: `BEGIN; SELECT FROM sturdy_store FOR UPDATE`,
		interrupt: func() func() {
			server.Crash()
			return server.Start
		},
	}
}

// connect opens a new connection for each use. With a connection that stayed open, the successor of a
// killed node would never have to recover the SQLite file.
func (s *store) connect() *sql.DB {
	db, err := sql.Open(s.driver, s.dsn)
	expect.NoError(s.t, err)
	db.SetMaxOpenConns(1)
	return db
}

func (s *store) lock() (unlock func()) {
	db := s.connect()
	conn, err := db.Conn(s.t.Context())
	expect.NoError(s.t, err)
	_, err = conn.ExecContext(s.t.Context(), s.lockSQL)
	expect.NoError(s.t, err)
	return func() {
		defer db.Close()
		defer conn.Close()
		_, err := conn.ExecContext(s.t.Context(), `ROLLBACK`)
		expect.NoError(s.t, err)
	}
}

// staged returns the number of batches that a process has staged for the range that starts at from.
func (s *store) staged(pid int, from time.Time) (batches int) {
	db := s.connect()
	defer db.Close()
	expect.NoError(s.t, db.QueryRow(`SELECT count(*) FROM sturdy_batch b JOIN sturdy_task t ON t.token = b.token WHERE t.node LIKE $1 AND t.range_from = $2`,
		fmt.Sprintf("%%/%d", pid), from.UnixMilli()).Scan(&batches))
	return batches
}
