package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A SQLiteDisk is the [Disk] of a SQLite file. Its reserve is a file beside that one.
type SQLiteDisk struct {
	// Stat returns the bytes that this account may still write to the file system, and its size.
	// Tests replace it.
	Stat func() (free, size int64, err error)

	db      *sql.DB
	reserve string
}

func newSQLiteDisk(db *sql.DB, path string) *SQLiteDisk {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // as SQLite does, and it may be on another disk
	}
	return &SQLiteDisk{func() (int64, int64, error) { return statDisk(filepath.Dir(path)) }, db, path + "-reserve"}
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

// HasReserve implements [Disk].
func (d *SQLiteDisk) HasReserve(context.Context) (bool, error) {
	info, err := os.Stat(d.reserve)
	return err == nil && info.Size() >= ReserveBytes, nil
}

// WriteReserve implements [Disk]. It writes random bytes, which no file system can compress.
func (d *SQLiteDisk) WriteReserve(context.Context) error {
	if d.hasLessThan(ReserveBytes + SpareBytes) {
		return errNoRoomForReserve
	}
	file, err := os.OpenFile(d.reserve, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, ReserveBytes)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(d.reserve))
	}
	return nil
}

// MakeRoom implements [Disk]. After the checkpoint, SQLite overwrites its log instead of extending it.
func (d *SQLiteDisk) MakeRoom(ctx context.Context) error {
	if err := os.Remove(d.reserve); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := d.db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	return err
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
	if used > 32*MB || d.hasLessThan(2*used) {
		return nil
	}
	// The copy stays in memory, so that no records are written to a temporary directory.
	if err := d.withPragma(ctx, "temp_store", 2, 0, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM`); err != nil {
		return err
	}
	return d.truncateLog(ctx)
}

// truncateLog does not wait for another process's reader, such as a backup.
func (d *SQLiteDisk) truncateLog(ctx context.Context) error {
	return d.withPragma(ctx, "busy_timeout", 0, busyTimeoutMs, `PRAGMA wal_checkpoint(TRUNCATE)`)
}

// withPragma runs a statement while a pragma has another value than its usual one.
func (d *SQLiteDisk) withPragma(ctx context.Context, name string, value, usual int, statement string) error {
	conn, err := d.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx)
	_, err = conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA %s = %d; %s`, name, value, statement))
	_, resetErr := conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA %s = %d`, name, usual))
	return errors.Join(err, resetErr)
}
