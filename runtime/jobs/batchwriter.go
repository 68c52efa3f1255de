package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sturdy/sturdy/runtime/jobs/internal/fingerprint"
	"github.com/sturdy/sturdy/runtime/jobs/internal/records"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A batch ends before the record that would take it past maxBatchBytes.
const maxBatchBytes = 1 << 20

// A result is what an input's attempt has collected.
type result struct {
	// batches is the number of full batches that were staged, and rest holds the records after them.
	batches int64
	rest    store.Part
	// fingerprints are kept for the recheck. In the recheck, changed counts the records that are not late.
	fingerprints []byte
	changed      int64
}

// size returns the number of bytes that are stored when the attempt succeeds.
func (r result) size() int { return len(r.rest.Lines) + len(r.fingerprints) }

// A batchWriter encodes the records that an attempt emits, and stages them in the store one batch
// at a time. No output sees them until the attempt has succeeded.
type batchWriter struct {
	ctx     context.Context
	input   *collector
	attempt *attempt
	// delivered is set in a recheck, which leaves out these records.
	delivered *fingerprint.Set

	mu       sync.Mutex
	lines    records.Lines
	buffered int // records in lines
	records  int64
	result   result
	err      error

	// The store writes one batch while the next is collected. staged and stageErr belong to the
	// goroutine that writes it, until staging is done.
	staging  sync.WaitGroup
	staged   []byte
	stageErr error
}

func (w *batchWriter) add(record any) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = w.append(record)
	}
	return w.err
}

func (w *batchWriter) append(record any) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	before, number := w.lines.Len(), w.attempt.emitted.Load()+1
	if err := w.lines.Add(record, number); err != nil {
		return Permanent(err)
	}
	w.attempt.emitted.Add(1)
	if w.wasDelivered(record, w.lines.Bytes()[before:]) {
		w.lines.Truncate(before)
		return nil
	}
	if w.lines.Len() > maxBatchBytes {
		if err := w.flush(before); err != nil {
			return err
		}
	}
	w.records++
	if w.buffered++; w.buffered == *w.input.settings.BatchRecords || w.lines.Len() > maxBatchBytes {
		return w.flush(w.lines.Len())
	}
	return nil
}

// wasDelivered looks a record up in a recheck, and remembers it in the first read of a range.
func (w *batchWriter) wasDelivered(record any, line []byte) bool {
	if w.delivered == nil && w.input.recheckAfter() == 0 {
		return false
	}
	var f fingerprint.Fingerprint
	if w.input.identify != nil {
		f = w.input.identify(record)
	} else {
		f = fingerprint.OfJSON(line)
	}
	switch {
	case w.delivered == nil:
		w.result.fingerprints = f.Append(w.result.fingerprints)
	case w.delivered.Take(f):
		return true
	case w.input.identify != nil && w.delivered.HasID(f):
		w.result.changed++
	}
	return false
}

// flush starts to store the first size bytes as a batch, once the previous batch is stored.
func (w *batchWriter) flush(size int) error {
	if size == 0 {
		return nil
	}
	if err := w.awaitStaged(); err != nil {
		return err
	}
	n, batch := w.input.node, w.take(size)
	w.staged = append(w.staged[:0], batch.Lines...)
	w.result.batches++
	w.staging.Go(func() {
		w.stageErr = n.retryStore(w.ctx, func(ctx context.Context) error {
			return n.space.StageBatch(ctx, batch.Batch, w.attempt.task.Token, batch.Records, w.staged)
		})
	})
	return nil
}

func (w *batchWriter) awaitStaged() error {
	w.staging.Wait()
	return w.stageErr
}

// take removes the first size bytes, which hold all the buffered records.
func (w *batchWriter) take(size int) store.Part {
	task := w.attempt.task
	id := fmt.Sprintf("%s-%s-%s-%07d", w.input.name, task.Started.UTC().Format("20060102-150405"), task.Token, w.result.batches+1)
	part := store.Part{Batch: id, Records: w.buffered, Lines: w.lines.Next(size)}
	w.buffered = 0
	return part
}

// close gives the attempt its result. It returns the attempt's error.
func (w *batchWriter) close(failure error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	failure, w.err = cmp.Or(w.awaitStaged(), w.err, failure), errors.New("emit was called after the function had returned")
	w.result.rest = w.take(w.lines.Len())
	w.attempt.records, w.attempt.result = w.records, w.result
	if failure != nil {
		return failure
	}
	n := w.input.node
	return n.retryStore(w.ctx, func(ctx context.Context) error { return n.space.Admit(ctx, w.result.size()) })
}
