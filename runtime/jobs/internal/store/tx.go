package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"time"
)

// A Tx is a transaction. Its queries return no errors. After the first one fails, the rest do
// nothing and return zero values, and [Store.Update] or [Store.View] returns that first error.
type Tx struct {
	// Now is the time by the store's clock at which the transaction began.
	Now Time

	store       *Store
	ctx         context.Context
	sql         *sql.Tx
	lastUpdate  Time
	err         error
	afterCommit []func()
	flows       map[string]*loadedFlow
	settings    map[string]setting
	offeredFlow string
	offeredJob  int64
}

// Update runs change in a transaction that holds the store's single lock, so change can read a
// row, modify it and save it. The lock makes PostgreSQL behave as SQLite does. It costs little,
// because records are written outside updates.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	t, err := s.update(ctx, change)
	if err == nil {
		for _, do := range t.afterCommit {
			do()
		}
	}
	return err
}

func (s *Store) update(ctx context.Context, change func(*Tx) error) (*Tx, error) {
	select {
	case s.updating <- struct{}{}:
		defer func() { <-s.updating }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return s.transact(ctx, nil, s.forUpdate, func(t *Tx) error {
		if t.Now.Sub(t.lastUpdate) > time.Second {
			t.RecordTime()
		}
		defer t.saveFlows()
		return change(t)
	})
}

// View runs read in a read-only transaction, which sees the store at a single instant.
func (s *Store) View(ctx context.Context, read func(*Tx)) error {
	_, err := s.transact(ctx, &sql.TxOptions{ReadOnly: true, Isolation: s.snapshot}, "", func(t *Tx) error {
		read(t)
		return nil
	})
	return err
}

func (s *Store) transact(ctx context.Context, options *sql.TxOptions, lock string, do func(*Tx) error) (*Tx, error) {
	if s.fileGone != nil && s.fileGone() {
		return nil, errFileGone
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	begun, err := s.DB.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	defer begun.Rollback() //nolint:errcheck // it fails only after a commit, or after an error that is returned
	t := &Tx{store: s, ctx: ctx, sql: begun, flows: map[string]*loadedFlow{}}
	if s.inProcess {
		// A statement cannot hang once the transaction has begun, and watching ctx takes a goroutine for
		// each. The end of ctx still ends the transaction.
		t.ctx = context.WithoutCancel(ctx)
	}
	var version int
	// The clock is read outside the subquery, and so after the wait for the lock.
	t.queryRow([]any{&version, &t.lastUpdate, &t.Now},
		`SELECT version, seen, `+s.Clock+` FROM (SELECT version, seen FROM sturdy_store `+lock+`) AS locked`)
	if t.err == nil && version != formatVersion {
		return nil, &versionError{version}
	}
	if t.err == nil {
		err = do(t)
	}
	if err := cmp.Or(t.err, err); err != nil {
		return nil, err
	}
	return t, begun.Commit()
}

// AfterCommit delays a side effect, such as a log line, until the update has been committed.
func (t *Tx) AfterCommit(do func()) { t.afterCommit = append(t.afterCommit, do) }

// exec runs a statement outside any transaction, and returns the number of rows that it changed.
func (s *Store) exec(ctx context.Context, query string, args ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return rowsAffected(s.DB.ExecContext(ctx, query, args...))
}

// exec runs a statement, and returns the number of rows that it changed.
func (t *Tx) exec(query string, args ...any) (changed int64) {
	if t.err == nil {
		changed, t.err = rowsAffected(t.sql.ExecContext(t.ctx, query, args...))
	}
	return changed
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// queryRow scans the first row of a query into the pointers, and reports whether there was a row.
func (t *Tx) queryRow(into []any, query string, args ...any) (found bool) {
	if t.err == nil {
		if err := t.sql.QueryRowContext(t.ctx, query, args...).Scan(into...); !errors.Is(err, sql.ErrNoRows) {
			found, t.err = err == nil, err
		}
	}
	return found
}

// query yields the rows of a query. fields returns the pointers into which a row is scanned. The loop
// must not use the transaction.
func query[T any](t *Tx, fields func(*T) []any, statement string, args ...any) iter.Seq[T] {
	return func(yield func(T) bool) {
		var rows *sql.Rows
		if t.err == nil {
			rows, t.err = t.sql.QueryContext(t.ctx, statement, args...)
		}
		if t.err != nil {
			return
		}
		defer rows.Close()
		var row, zero T
		for into := fields(&row); rows.Next(); row = zero {
			if t.err = rows.Scan(into...); t.err != nil || !yield(row) {
				return
			}
		}
		t.err = rows.Err()
	}
}

// queryAll is [query] for a slice of the rows.
func queryAll[T any](t *Tx, fields func(*T) []any, statement string, args ...any) []T {
	return slices.Collect(query(t, fields, statement, args...))
}

// oneColumn is the fields function of [query] for a query with a single column.
func oneColumn[T any](value *T) []any { return []any{value} }
