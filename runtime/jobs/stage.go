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
	// A batch ends before the record that would take it past batchBytes.
	batchBytes = 1 << 20
	// largestRecord is far below what either store can hold in one value.
	largestRecord = 64 << 20
)

// A stage writes the records of an attempt to the store, a batch at a time. No output
// sees them until they are published.
type stage struct {
	ctx context.Context
	in  *collector
	a   *attempt

	mu       sync.Mutex
	encoder  *json.Encoder
	lines    bytes.Buffer
	buffered int
	batches  int64
	err      error
}

func newStage(ctx context.Context, in *collector, a *attempt) *stage {
	s := &stage{ctx: ctx, in: in, a: a}
	s.encoder = json.NewEncoder(&s.lines)
	s.encoder.SetEscapeHTML(false)
	return s
}

func (s *stage) add(record any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = s.append(record)
	}
	return s.err
}

func (s *stage) append(record any) error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	before, number := s.lines.Len(), s.a.emitted.Load()+1
	err := s.encoder.Encode(record)
	if err == nil {
		err = checkText(record, s.lines.Bytes()[before:])
	}
	if err != nil {
		return Permanent(fmt.Errorf("record %d cannot be written as JSON: %w", number, err))
	}
	if size := s.lines.Len() - before; size > largestRecord {
		return Permanent(fmt.Errorf("record %d has %d bytes, and the limit is %d MiB", number, size, largestRecord>>20))
	}
	if s.lines.Len() > batchBytes {
		if err := s.flush(before); err != nil {
			return err
		}
	}
	s.a.emitted.Add(1)
	if s.buffered++; s.buffered == *s.in.settings.BatchRecords {
		return s.flush(s.lines.Len())
	}
	return nil
}

// checkText refuses text that is not UTF-8, which encoding/json replaces with an escape,
// or passes on in what is JSON already. The escape may also be the source's own.
func checkText(record any, line []byte) error {
	if utf8.Valid(line) && !bytes.Contains(line, []byte(`\ufffd`)) {
		return nil
	}
	return jsonv2.MarshalWrite(io.Discard, record, jsonv1.DefaultOptionsV1(), jsontext.AllowInvalidUTF8(false), jsonv1.ReportErrorsWithLegacySemantics(false))
}

// flush stores the first size bytes as a batch.
func (s *stage) flush(size int) error {
	if size == 0 {
		return nil
	}
	s.batches++
	id := fmt.Sprintf("%s-%s-%s-%07d", s.in.name, s.a.started.time().Format("20060102-150405"), s.a.token, s.batches)
	lines, records := s.lines.Next(size), s.buffered
	s.buffered = 0
	n := s.in.node
	return n.persist(s.ctx, func(ctx context.Context) error {
		// The conflict is with an earlier try that took effect though it reported a failure.
		_, err := n.store.exec(ctx, `INSERT INTO sturdy_batch (id, token, records, lines) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			id, s.a.token, records, lines)
		return err
	})
}

// finish stores the last batch, unless the attempt has failed, and returns why it has.
func (s *stage) finish(failure error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		failure = s.err
	} else if failure == nil {
		failure = s.flush(s.lines.Len())
	}
	s.a.records, s.a.batches = s.a.emitted.Load(), s.batches
	s.err = errors.New("emit was called after the function had returned")
	return failure
}
