package store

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

// OpenPostgres connects to the database at a URL. Errors show redactedURL in its place. The server
// ends a transaction that has been idle for idleTimeout. Call [Store.Migrate] next.
func OpenPostgres(ctx context.Context, url, redactedURL string, idleTimeout time.Duration) (*Store, error) {
	config, err := parsePostgresURL(url, redactedURL)
	if err != nil {
		return nil, err
	}
	return openPostgres(ctx, config, idleTimeout)
}

func parsePostgresURL(url, redactedURL string) (*pgxpool.Config, error) {
	_, rest, _ := strings.Cut(url, "://")
	config, err := pgxpool.ParseConfig("postgres://" + rest)
	if bad, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		bad.ConnString = redactedURL // pgx hides only the passwords that it recognises
	}
	if err != nil {
		return nil, err
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 10*time.Second)
	if !hasSSLMode(url) {
		verifyRemoteHosts(&config.ConnConfig.Config)
	}
	return config, nil
}

func openPostgres(ctx context.Context, config *pgxpool.Config, idleTimeout time.Duration) (*Store, error) {
	disk := new(postgresDisk)
	disk.watchErrors(&config.ConnConfig.Config)
	connector := stdlib.GetConnector(*config.ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(`SET idle_in_transaction_session_timeout = %d;
			SET default_transaction_isolation = 'read committed'`, idleTimeout.Milliseconds()))
		return err
	}))
	db := sql.OpenDB(explainingConnector{connector})
	disk.db = db
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)

	config.MaxConns, config.MinConns = 1, 0
	listener, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{
		DB: db, Driver: riverdatabasesql.NewWithPgxListener(db, listener), Disk: disk,
		Clock:       `CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS BIGINT)`,
		forUpdate:   `FOR UPDATE`,
		snapshot:    sql.LevelRepeatableRead,
		exclusively: func(ctx context.Context, do func() error) error { return withAdvisoryLock(ctx, db, do) },
		updating:    make(chan struct{}, 1),
		Close: func() error {
			listener.Close()
			return db.Close()
		},
	}, nil
}

// withAdvisoryLock runs do under a lock on the current schema, which needs no table to exist.
func withAdvisoryLock(ctx context.Context, db *sql.DB, do func() error) error {
	holder, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer holder.Rollback() //nolint:errcheck // the rollback only releases the lock
	var schema sql.NullString
	if err := holder.QueryRowContext(ctx, `SELECT current_schema()`).Scan(&schema); err != nil || !schema.Valid {
		return cmp.Or(err, errors.New("no schema of the search_path exists, or this account may not use it; create it first"))
	}
	_, err = holder.ExecContext(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d;
		SELECT pg_advisory_xact_lock(hashtext('sturdy'), hashtext(current_schema()))`, timeout.Milliseconds()))
	if err != nil {
		return err
	}
	return do()
}
