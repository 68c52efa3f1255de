package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const postgresConnections = 8

func openPostgres(ctx context.Context, where Store, lease time.Duration) (*store, error) {
	_, rest, _ := strings.Cut(string(where), "://")
	config, err := pgxpool.ParseConfig("postgres://" + rest)
	if bad, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		bad.ConnString = where.String() // the library hides only the passwords that it recognises
	}
	if err != nil {
		return nil, err
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 10*time.Second)
	// A node that freezes or loses its network inside a transaction would otherwise
	// hold its locks, and with them the whole cluster, for as long as it is gone.
	patience := max(lease/2, 2*time.Second)
	db := stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(`SET idle_in_transaction_session_timeout = %d;
			SET default_transaction_isolation = 'read committed'`, patience.Milliseconds()))
		return err
	}))
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)

	config.MaxConns, config.MinConns = 1, 0
	listener, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &store{
		db: db, driver: riverdatabasesql.NewWithPgxListener(db, listener),
		clock:     `CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS BIGINT)`,
		forUpdate: `FOR UPDATE`,
		snapshot:  sql.LevelRepeatableRead,
		alone:     func(ctx context.Context, do func() error) error { return underAdvisoryLock(ctx, db, do) },
		close: func() error {
			listener.Close()
			return db.Close()
		},
	}, nil
}

// underAdvisoryLock serves before there is a table to lock. The lock is the schema's.
func underAdvisoryLock(ctx context.Context, db *sql.DB, do func() error) error {
	holder, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer holder.Rollback() //nolint:errcheck // that only releases the lock
	var schema sql.NullString
	if err := holder.QueryRowContext(ctx, `SELECT current_schema()`).Scan(&schema); err != nil || !schema.Valid {
		return cmp.Or(err, errors.New("no schema of the search_path exists, or this account may not use it; create it first"))
	}
	_, err = holder.ExecContext(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d;
		SELECT pg_advisory_xact_lock(hashtext('sturdy'), hashtext(current_schema()))`, storeTimeout.Milliseconds()))
	if err != nil {
		return err
	}
	return do()
}
