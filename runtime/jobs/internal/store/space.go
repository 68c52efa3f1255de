package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// MB is the unit of the sizes that users see.
	MB = 1_000_000
	// ReserveBytes is the size of the reserve. It covers a SQLite write-ahead log, and the growth of
	// the file when that log is copied into it.
	ReserveBytes = reserveParts * partBytes
	// The reserve is given up in parts, since whatever filled the disk may take what is set free.
	reserveParts, partBytes = 8, 2 * MB
	// SpareBytes must be free beside the reserve before the reserve is written.
	SpareBytes = 8 * MB
)

// A Disk is the space that a store occupies. Recording that a batch was sent is a write, so a store
// on a full disk cannot drain. It therefore holds a reserve: filler that is deleted to make room.
type Disk interface {
	// Used returns the number of bytes that the store needs for what it holds.
	Used(context.Context) (int64, error)
	// Free returns the bytes that are free on the disk or within the store, and the size of the disk.
	// The size is 0 if the disk cannot be seen.
	Free(context.Context) (free, size int64, err error)
	// IsFull reports whether writes are failing for lack of space, or are about to.
	IsFull() bool
	// HasReserve reports whether the whole reserve exists.
	HasReserve(context.Context) (bool, error)
	// WriteReserve completes the reserve. Unless SpareBytes stay free, it changes nothing, and returns
	// an error for which [IsDiskFull] is true.
	WriteReserve(context.Context) error
	// MakeRoom gives up as little of the reserve as it takes for small writes to succeed.
	MakeRoom(context.Context) error
	// Shrink gives back the space of deleted batches if that is worth the work, or is urgent.
	Shrink(ctx context.Context, urgent bool) error
}

var errNoRoomForReserve = errors.New("the disk has no room for the reserve")

// IsDiskFull reports whether a write failed because the store's disk is full.
func IsDiskFull(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() == sqlite3.SQLITE_FULL || e.Code() == sqlite3.SQLITE_IOERR_SHMSIZE
	}
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == postgresDiskFull || errors.Is(err, errNoRoomForReserve)
}

// WithRoom calls write. If the disk is full, it makes room and calls write again.
func (s *Store) WithRoom(ctx context.Context, write func() error) error {
	err := write()
	for tries := 0; tries < reserveParts && IsDiskFull(err); tries++ {
		_ = s.Disk.MakeRoom(ctx) // if this fails, so does the write
		err = write()
	}
	if IsDiskFull(err) {
		return fmt.Errorf("the store's disk is full; free %d MB on it, without deleting any of the store's files: %w", ReserveBytes/MB, err)
	}
	return err
}

// ReadSetting is [Tx.LoadSetting] without the cost of a transaction.
func (s *Store) ReadSetting(ctx context.Context, name string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var value []byte
	if err := s.DB.QueryRowContext(ctx, `SELECT coalesce(max(value), 'null') FROM sturdy_setting WHERE name = $1`, name).Scan(&value); err != nil {
		return err
	}
	return json.Unmarshal(value, into)
}

// batchBytes adds to a batch's records about what its row and its index entries take.
const batchBytes = `length(lines) + 256`

// StagedBytes returns the size of the batches that were staged under a token.
func (t *Tx) StagedBytes(token string) (bytes int64) {
	t.queryRow([]any{&bytes}, `SELECT coalesce(sum(`+batchBytes+`), 0) FROM sturdy_batch WHERE token = $1`, token)
	return bytes
}

// OtherBytes returns the size of all the other batches. To stay quick, it returns the largest
// int64 if there are very many.
func (t *Tx) OtherBytes(token string) (bytes int64) {
	const limit = 10_000
	var count int
	t.queryRow([]any{&bytes, &count}, `SELECT coalesce(sum(bytes), 0), count(*)
		FROM (SELECT `+batchBytes+` AS bytes FROM sturdy_batch WHERE token <> $1 LIMIT $2) AS others`, token, limit)
	if count == limit {
		return math.MaxInt64
	}
	return bytes
}
