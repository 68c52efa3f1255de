package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

const (
	// A batch ends before the record that would take it past maxBatchBytes.
	maxBatchBytes = 1 << 20
	// maxRecordBytes is far below what either store can hold in one value.
	maxRecordBytes = 64 << 20
)

// A batchWriter encodes the records that an attempt emits, and stages them in the store one batch
// at a time. No output sees them until the attempt has succeeded.
type batchWriter struct {
	ctx     context.Context
	input   *collector
	attempt *attempt

	mu       sync.Mutex
	encoder  *json.Encoder
	lines    bytes.Buffer
	buffered int // records in lines
	batches  int64
	err      error
}

func newBatchWriter(ctx context.Context, in *collector, a *attempt) *batchWriter {
	w := &batchWriter{ctx: ctx, input: in, attempt: a}
	w.encoder = json.NewEncoder(&w.lines)
	w.encoder.SetEscapeHTML(false)
	return w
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
	err := w.encoder.Encode(record)
	if err == nil {
		err = checkUTF8(record, w.lines.Bytes()[before:])
	}
	if err != nil {
		return Permanent(fmt.Errorf("record %d cannot be written as JSON: %w", number, err))
	}
	if size := w.lines.Len() - before; size > maxRecordBytes {
		return Permanent(fmt.Errorf("record %d has %d bytes, and the limit is %d MiB", number, size, maxRecordBytes>>20))
	}
	if w.lines.Len() > maxBatchBytes {
		if err := w.flush(before); err != nil {
			return err
		}
	}
	w.attempt.emitted.Add(1)
	if w.buffered++; w.buffered == *w.input.settings.BatchRecords {
		return w.flush(w.lines.Len())
	}
	return nil
}

// checkUTF8 rejects a record with invalid UTF-8. encoding/json silently writes such bytes as \ufffd,
// or copies them from a json.RawMessage. The source may also have sent \ufffd itself, so a line that
// contains it is encoded again with a strict encoder.
func checkUTF8(record any, line []byte) error {
	if utf8.Valid(line) && !bytes.Contains(line, []byte(`\ufffd`)) {
		return nil
	}
	return jsonv2.MarshalWrite(io.Discard, record, jsonv1.DefaultOptionsV1(),
		jsontext.AllowInvalidUTF8(false), jsonv1.ReportErrorsWithLegacySemantics(false))
}

// flush stores the first size bytes as a batch.
func (w *batchWriter) flush(size int) error {
	if size == 0 {
		return nil
	}
	w.batches++
	n, task := w.input.node, w.attempt.task
	id := fmt.Sprintf("%s-%s-%s-%07d", w.input.name, task.Started.UTC().Format("20060102-150405"), task.Token, w.batches)
	lines, records := w.lines.Next(size), w.buffered
	w.buffered = 0
	return n.retryStore(w.ctx, func(ctx context.Context) error { return n.space.StageBatch(ctx, id, task.Token, records, lines) })
}

// close stores the last batch, unless the attempt has failed. It returns the attempt's error.
func (w *batchWriter) close(failure error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		failure = w.err
	} else if failure == nil {
		failure = w.flush(w.lines.Len())
	}
	w.attempt.records, w.attempt.batches = w.attempt.emitted.Load(), w.batches
	w.err = errors.New("emit was called after the function had returned")
	return failure
}
