package store

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const postgresDiskFull = "53100"

// A postgresDisk is the [Disk] of a PostgreSQL schema. Its reserve is made of tables, because dropping
// a table frees its space at once, and adds no row anywhere.
type postgresDisk struct {
	db   *sql.DB
	full atomic.Bool
	// Only Shrink uses these, and a node calls it from one goroutine.
	lastVacuum time.Time
	vacuumTook time.Duration
}

// watchErrors makes IsFull notice the failure of any query, including River's.
func (d *postgresDisk) watchErrors(config *pgconn.Config) {
	keepsConnection := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == postgresDiskFull {
			d.full.Store(true)
		}
		return keepsConnection(conn, err)
	}
}

// Used counts the records before compression. The size of the tables would include deleted rows.
func (d *postgresDisk) Used(ctx context.Context) (bytes int64, err error) {
	err = d.db.QueryRowContext(ctx, `SELECT coalesce(sum(`+batchBytes+`), 0) FROM sturdy_batch`).Scan(&bytes)
	return bytes, err
}

func (d *postgresDisk) Free(context.Context) (free, size int64, err error) { return 0, 0, nil }

func (d *postgresDisk) IsFull() bool { return d.full.Load() }

// reserveTables lists the parts of the reserve, and whether each is held. The size is checked because
// a crash of the server empties an unlogged table.
var reserveTables = fmt.Sprintf(`(SELECT name, coalesce(pg_relation_size(to_regclass(name)), 0) > 0 AS held
	FROM (SELECT 'sturdy_reserve_' || generate_series(1, %d) AS name) AS names) AS parts`, reserveParts)

const lockReserve = `PERFORM pg_advisory_xact_lock(hashtext('sturdy_reserve'), hashtext(current_schema()))`

func (d *postgresDisk) HasReserve(ctx context.Context) (has bool, err error) {
	err = d.db.QueryRowContext(ctx, `SELECT bool_and(held) FROM `+reserveTables).Scan(&has)
	return has, err
}

// WriteReserve proves that the spare bytes are free by writing them too. It is one statement, so a
// node that freezes holds no lock.
func (d *postgresDisk) WriteReserve(ctx context.Context) error {
	// With this fill factor, a page of 8,192 bytes takes 22 rows.
	const filler, bytesPerRow = `WITH (fillfactor = 10, autovacuum_enabled = false) AS SELECT generate_series`, 8192 / 22
	_, err := d.db.ExecContext(ctx, fmt.Sprintf(`DO $$ DECLARE part text; BEGIN
		%[1]s;
		FOREACH part IN ARRAY ARRAY(SELECT name FROM %[2]s WHERE NOT held) LOOP
			EXECUTE 'DROP TABLE IF EXISTS ' || part;
			EXECUTE 'CREATE UNLOGGED TABLE ' || part || ' %[3]s(1, %[4]d)';
		END LOOP;
		CREATE UNLOGGED TABLE sturdy_spare %[3]s(1, %[5]d);
		DROP TABLE sturdy_spare;
	END $$`, lockReserve, reserveTables, filler, partBytes/bytesPerRow, SpareBytes/bytesPerRow))
	if IsDiskFull(err) {
		d.full.Store(false) // the rollback has freed what this took, and no other write needs room
	}
	return err
}

func (d *postgresDisk) MakeRoom(ctx context.Context) error {
	_, err := d.db.ExecContext(ctx, `DO $$ DECLARE part text; BEGIN
		`+lockReserve+`;
		SELECT name INTO part FROM `+reserveTables+` WHERE held LIMIT 1;
		IF FOUND THEN EXECUTE 'DROP TABLE ' || part; END IF;
	END $$`)
	if err == nil {
		d.full.Store(false)
	}
	return err
}

// Shrink does not leave the batches to autovacuum, which waits until a fifth of a table is dead.
// It takes at most a tenth of the time, since each vacuum reads the indexes.
func (d *postgresDisk) Shrink(ctx context.Context, urgent bool) error {
	if since := time.Since(d.lastVacuum); since < 9*d.vacuumTook || !urgent && since < 10*time.Second {
		return nil
	}
	began := time.Now()
	_, err := d.db.ExecContext(ctx, `VACUUM (SKIP_LOCKED) sturdy_batch, sturdy_delivery`)
	d.lastVacuum, d.vacuumTook = time.Now(), time.Since(began)
	return err
}
