package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A SQLiteDisk is the [Disk] of a SQLite file. Its reserve is a file beside that one.
type SQLiteDisk struct {
	// Stat returns the bytes that this account may still write to the file system, and its size.
	// Tests replace it.
	Stat func() (free, size int64, err error)

	db           *sql.DB
	reserve, log string
}

func newSQLiteDisk(db *sql.DB, path string) *SQLiteDisk {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // as SQLite does, and it may be on another disk
	}
	return &SQLiteDisk{func() (int64, int64, error) { return statDisk(filepath.Dir(path)) }, db, path + "-reserve", path + "-wal"}
}

// pages returns the bytes of the file's pages that are in use, and of those that are not.
func (d *SQLiteDisk) pages(ctx context.Context) (used, unused int64, err error) {
	err = d.db.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size, freelist_count * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&used, &unused)
	return used, unused, err
}

// Used implements [Disk].
func (d *SQLiteDisk) Used(ctx context.Context) (int64, error) {
	used, _, err := d.pages(ctx)
	return used, err
}

// Free implements [Disk]. A file system that does not tell its size counts as one that cannot be seen.
func (d *SQLiteDisk) Free(ctx context.Context) (free, size int64, err error) {
	if free, size, err = d.Stat(); err != nil {
		return 0, 0, nil
	}
	_, unused, err := d.pages(ctx)
	return free + unused, size, err
}

// hasLessThan leaves out the file's unused pages, which the write-ahead log cannot use.
func (d *SQLiteDisk) hasLessThan(bytes int64) bool {
	free, size, err := d.Stat()
	return err == nil && size > 0 && free < bytes
}

// IsFull implements [Disk].
func (d *SQLiteDisk) IsFull() bool { return d.hasLessThan(SpareBytes / 2) }

// fileSize returns 0 for a file that is missing.
func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// HasReserve implements [Disk].
func (d *SQLiteDisk) HasReserve(context.Context) (bool, error) {
	return fileSize(d.reserve) >= ReserveBytes, nil
}

// WriteReserve implements [Disk]. It writes random bytes, which no file system can compress.
func (d *SQLiteDisk) WriteReserve(context.Context) error {
	held := fileSize(d.reserve)
	if d.hasLessThan(ReserveBytes - held + SpareBytes) {
		return errNoRoomForReserve
	}
	file, err := os.OpenFile(d.reserve, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(io.NewOffsetWriter(file, held), rand.Reader, ReserveBytes-held)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Truncate(d.reserve, held))
	}
	return nil
}

// MakeRoom implements [Disk]. It moves space from the reserve into the write-ahead log, where no
// other program can take it. After a checkpoint, SQLite overwrites the log instead of extending it.
func (d *SQLiteDisk) MakeRoom(ctx context.Context) error {
	for {
		// SQLite checkpoints by itself at 4.1 MB. A smaller log runs out between two calls, which
		// slows the draining, but the end of the reserve must be left for the file to grow.
		held, logBytes := fileSize(d.reserve), int64(5*MB)
		if held <= 2*partBytes {
			logBytes = MB / 4
		}
		_, err := d.db.ExecContext(ctx, checkpoint)
		if err == nil && fileSize(d.log) < logBytes {
			err = d.extendLog(ctx, logBytes)
		}
		if !IsDiskFull(err) || held == 0 {
			return err
		}
		if err := os.Truncate(d.reserve, max(held-partBytes, 0)); err != nil {
			return err
		}
	}
}

const checkpoint = `PRAGMA wal_checkpoint(PASSIVE)`

// extendLog rolls back a transaction that is too large for the cache, and so has spilled into the log.
func (d *SQLiteDisk) extendLog(ctx context.Context, bytes int64) error {
	return d.execAndRestore(ctx,
		fmt.Sprintf(`PRAGMA cache_size = 10; BEGIN IMMEDIATE; CREATE TABLE sturdy_filler AS SELECT zeroblob(%d)`, bytes+MB/10),
		`PRAGMA cache_size = -2000; ROLLBACK`)
}

// Shrink implements [Disk]. Shrinking moves pages, so unless it is urgent it waits until half of
// the file is unused.
func (d *SQLiteDisk) Shrink(ctx context.Context, urgent bool) error {
	var autoVacuum int
	used, unused, err := d.pages(ctx)
	if err == nil {
		err = d.db.QueryRowContext(ctx, `PRAGMA auto_vacuum`).Scan(&autoVacuum)
	}
	switch {
	case err != nil:
		return err
	case autoVacuum == 0:
		return d.enableAutoVacuum(ctx, used)
	case unused < MB, !urgent && unused < max(used, 4*MB):
		return nil
	}
	// Each statement frees only about 1 MB, because SQLite can do nothing else meanwhile.
	for ; unused > 0 && err == nil; unused -= MB {
		_, err = d.db.ExecContext(ctx, `PRAGMA incremental_vacuum(256)`)
	}
	return errors.Join(err, d.truncateLog(ctx))
}

// enableAutoVacuum rewrites the file in one transaction, which blocks all other work and passes
// through the log. So it waits until the store holds little, and the disk has room for that.
func (d *SQLiteDisk) enableAutoVacuum(ctx context.Context, used int64) error {
	if used > 32*MB || d.hasLessThan(2*used-fileSize(d.log)) {
		return nil
	}
	// The copy stays in memory, so that no records are written to a temporary directory.
	err := d.execAndRestore(ctx, `PRAGMA temp_store = MEMORY; PRAGMA auto_vacuum = INCREMENTAL; VACUUM`, `PRAGMA temp_store = DEFAULT`)
	return errors.Join(err, d.truncateLog(ctx))
}

// truncateLog leaves the log its space while the disk is nearly full. It does not wait for another
// process's reader, such as a backup.
func (d *SQLiteDisk) truncateLog(ctx context.Context) error {
	if _, err := d.db.ExecContext(ctx, checkpoint); err != nil || d.hasLessThan(SpareBytes) {
		return err
	}
	return d.execAndRestore(ctx, `PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)`, fmt.Sprintf(`PRAGMA busy_timeout = %d`, busyTimeoutMs))
}

// execAndRestore runs statements that change the state of the connection, and then restores it.
func (d *SQLiteDisk) execAndRestore(ctx context.Context, statements, restore string) error {
	conn, err := d.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx)
	_, err = conn.ExecContext(ctx, statements)
	_, restoreErr := conn.ExecContext(ctx, restore)
	return cmp.Or(err, restoreErr)
}
