package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// A store is an open database. The same SQL serves both kinds, but for the fields here.
type store struct {
	db     *sql.DB
	driver riverdriver.Driver[*sql.Tx]
	// clock is an expression for the time. Nodes go by it and not by their own clocks,
	// which may differ.
	clock string
	// forUpdate ends a query that locks its rows, where the transaction has not locked all.
	forUpdate string
	// snapshot is the level at which a reader sees one instant.
	snapshot sql.IsolationLevel
	// alone runs a function while no other node does.
	alone func(context.Context, func() error) error
	close func() error
	// gone, if set, reports whether what is written would be lost with the process.
	gone func() bool

	// turn lets one update at a time wait for the lock, so that the other connections
	// stay free for heartbeats.
	turn chan struct{}
}

// storeTimeout bounds a transaction or statement, waits included.
const storeTimeout = time.Minute

// openStore runs those of the migration scripts that the store has not had.
func openStore(ctx context.Context, where Store, lease time.Duration, scripts []string) (s *store, err error) {
	if where.isPostgres() {
		s, err = openPostgres(ctx, where, lease)
	} else {
		s, err = openSQLite(string(where))
	}
	if err != nil {
		return nil, err
	}
	s.turn = make(chan struct{}, 1)
	if err := s.alone(ctx, func() error { return s.migrate(ctx, scripts) }); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// A stamp is a time as the store holds it: milliseconds since 1970.
type stamp int64

func stampOf(t time.Time) stamp { return stamp(t.UnixMilli()) }

func (s stamp) time() time.Time { return time.UnixMilli(int64(s)).UTC() }

// orZero is for the columns in which 0 means none.
func (s stamp) orZero() time.Time {
	if s == 0 {
		return time.Time{}
	}
	return s.time()
}

// add rounds up, so that no wait is cut short.
func (s stamp) add(d time.Duration) stamp {
	return s + stamp(d/time.Millisecond) + stamp(min(max(d%time.Millisecond, 0), 1))
}

func (s stamp) sub(earlier stamp) time.Duration { return s.time().Sub(earlier.time()) }

// storable replaces the bytes that PostgreSQL refuses in text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// A tx is a transaction. After its first error each statement does nothing and finds
// nothing, and the transaction ends with that error, so its users need not check each.
type tx struct {
	ctx       context.Context
	sql       *sql.Tx
	now, seen stamp
	err       error
	committed []func()
}

// update runs change under the store's one lock. Updates are short and few, as the
// records are written outside them, and PostgreSQL then behaves as SQLite does.
func (s *store) update(ctx context.Context, change func(*tx) error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	t, err := func() (*tx, error) {
		defer func() { <-s.turn }()
		return s.transact(ctx, nil, s.forUpdate, func(t *tx) error {
			if t.now.sub(t.seen) > time.Second {
				t.noteTime()
			}
			return change(t)
		})
	}()
	if err == nil {
		for _, do := range t.committed {
			do()
		}
	}
	return err
}

// view reads one instant of the store.
func (s *store) view(ctx context.Context, read func(*tx) error) error {
	_, err := s.transact(ctx, &sql.TxOptions{ReadOnly: true, Isolation: s.snapshot}, "", read)
	return err
}

func (s *store) transact(ctx context.Context, options *sql.TxOptions, lock string, do func(*tx) error) (*tx, error) {
	if s.gone != nil && s.gone() {
		return nil, errStoreGone
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	begun, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	defer begun.Rollback() //nolint:errcheck // it fails after a commit, or for the reason that is returned
	t := &tx{ctx: ctx, sql: begun}
	var version int
	// The clock is read outside the subquery, and so after the wait for the lock.
	t.row(`SELECT version, seen, `+s.clock+` FROM (SELECT version, seen FROM sturdy_store `+lock+`) AS locked`).into(&version, &t.seen, &t.now)
	if t.err == nil && version != formatVersion {
		return nil, &formatError{version}
	}
	if t.err == nil {
		err = do(t)
	}
	if err := cmp.Or(t.err, err); err != nil {
		return nil, err
	}
	return t, begun.Commit()
}

// exec runs one statement outside the lock, and returns the number of rows that it changed.
func (s *store) exec(ctx context.Context, query string, args ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return affected(s.db.ExecContext(ctx, query, args...))
}

func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// exec returns the number of rows that a statement changed.
func (t *tx) exec(query string, args ...any) (changed int64) {
	if t.err == nil {
		changed, t.err = affected(t.sql.ExecContext(t.ctx, query, args...))
	}
	return changed
}

// A row is scanned by its into method, which reports whether there was one.
type row func(into ...any) bool

func (r row) into(values ...any) bool { return r(values...) }

func (t *tx) row(query string, args ...any) row {
	return func(into ...any) bool {
		for r := range t.rows(query, args...) {
			return r(into...)
		}
		return false
	}
}

// rows allows no other statement inside its loop.
func (t *tx) rows(query string, args ...any) iter.Seq[row] {
	return func(yield func(row) bool) {
		if t.err != nil {
			return
		}
		var rows *sql.Rows
		if rows, t.err = t.sql.QueryContext(t.ctx, query, args...); t.err != nil {
			return
		}
		defer func() { t.err = cmp.Or(t.err, rows.Close(), rows.Err()) }()
		scan := func(into ...any) bool {
			t.err = rows.Scan(into...)
			return t.err == nil
		}
		for t.err == nil && rows.Next() && yield(scan) { //nolint:revive // the work is in the condition
		}
	}
}

func (t *tx) exists(query string, args ...any) bool {
	return t.row(`SELECT 1 WHERE EXISTS (`+query+`)`, args...).into(new(int))
}

// afterCommit keeps an effect outside the store until the update has taken effect.
func (t *tx) afterCommit(do func()) { t.committed = append(t.committed, do) }
