package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
)

// StageBatch stores a batch under the token of the attempt that collected it. No output sees it
// before [Tx.Publish]. The call can be repeated, since a write may fail and yet take effect.
func (s *Store) StageBatch(ctx context.Context, id, token string, records int, lines []byte) error {
	_, err := s.exec(ctx, `INSERT INTO sturdy_batch (id, token, records, lines) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		id, token, records, lines)
	return err
}

// CountBatches returns the number of batches that were staged under a token.
func (t *Tx) CountBatches(token string) (count int64) {
	t.queryRow([]any{&count}, `SELECT count(*) FROM sturdy_batch WHERE token = $1`, token)
	return count
}

// BatchLines returns the records of a batch, or nil if there is no such batch.
func (s *Store) BatchLines(ctx context.Context, id string) (lines []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = s.DB.QueryRowContext(ctx, `SELECT lines FROM sturdy_batch WHERE id = $1`, id).Scan(&lines)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return lines, err
}

// DeleteUnusedBatches deletes batches that every output has sent, and batches of failed attempts.
// It needs no lock, because nothing can start to use such a batch again.
func (s *Store) DeleteUnusedBatches(ctx context.Context) (more bool, err error) {
	// Each statement deletes only a few, because SQLite can do nothing else meanwhile.
	const perCall, perStatement = 5000, 16
	var ids []string
	err = s.View(ctx, func(t *Tx) {
		ids = queryAll(t, oneColumn[string], `SELECT id FROM sturdy_batch b
			WHERE NOT EXISTS (SELECT 1 FROM sturdy_delivery WHERE batch = b.id) AND token NOT IN (SELECT token FROM sturdy_task)
			LIMIT $1`, perCall)
	})
	for chunk := range slices.Chunk(ids, perStatement) {
		if in, args := inList(chunk); err == nil {
			_, err = s.exec(ctx, `DELETE FROM sturdy_batch WHERE id `+in, args...)
		}
	}
	return len(ids) == perCall && err == nil, err
}
