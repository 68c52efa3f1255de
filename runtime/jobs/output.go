package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
)

// An Output sends batches somewhere: one at a time and in the order they were published, unless
// its Concurrency is above 1.
type Output struct {
	// Name follows the same rule as [Input.Name].
	Name string
	// Send returns nil once the whole batch is safe at its destination. It must return soon after
	// its context ends. It may get a batch more than once, with the same ID and records.
	Send func(ctx context.Context, batch Batch) error
	// Settings apply where the configuration sets no value.
	Settings OutputSettings
}

// A Batch holds records of one input, from jobs that succeeded. It is never empty.
type Batch struct {
	// ID is the same for every output and attempt, and no other batch has it, in any
	// store. It is made of lower-case letters, digits, hyphens and underscores.
	ID string
	// Input names the input that collected it.
	Input string
	// Lines are the records as JSON, each on one line that ends in "\n".
	Lines []byte
}

// Len returns the number of records.
func (b Batch) Len() int { return bytes.Count(b.Lines, []byte("\n")) }

// All yields each record with its index. The records share their memory with Lines.
func (b Batch) All() iter.Seq2[int, json.RawMessage] {
	return func(yield func(int, json.RawMessage) bool) {
		i := 0
		for line := range bytes.Lines(b.Lines) {
			if line = bytes.TrimSuffix(line, []byte("\n")); !yield(i, line[:len(line):len(line)]) {
				return
			}
			i++
		}
	}
}

// Records decodes the records of a batch. Its error is [Permanent].
func Records[T any](b Batch) ([]T, error) {
	records := make([]T, b.Len())
	for i, line := range b.All() {
		if err := json.Unmarshal(line, &records[i]); err != nil {
			return nil, Permanent(fmt.Errorf("record %d of batch %s: %w", i, b.ID, err))
		}
	}
	return records, nil
}
