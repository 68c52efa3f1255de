package jobs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/records"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/jobs/internal/usercall"
)

// A Trial says what [Input.Try] reads. An input uses the fields that fit its kind of checkpoint.
type Trial struct {
	From, To time.Time
	// Checkpoint is a number or a paging position. If it is empty, the input reads from its start.
	Checkpoint string
}

// Try runs an input's functions once, without a store or retries, and passes each record to emit as
// the JSON that an output would get. It returns the next number or position. Only packages jobstest and
// connector call it.
func (in Input) Try(ctx context.Context, trial Trial, emit func(record []byte) error) (checkpoint string, err error) {
	if err := in.checkFuncs(); err != nil {
		return "", err
	}
	groups := [][]string{nil}
	if in.kind == byKeyedTime {
		keys, err := in.sortedKeys(ctx)
		if err != nil {
			return "", err
		}
		groups = slices.Collect(slices.Chunk(keys, max(*cmp.Or(in.Settings.GroupSize, inputDefaults().GroupSize), 1)))
	}
	if in.kind == byNumber && trial.Checkpoint == "" {
		trial.Checkpoint = fmt.Sprint(*cmp.Or(in.Settings.StartNumber, new(int64(0))))
	}
	var mu sync.Mutex
	var line records.Lines
	var emitErr error
	for _, keys := range groups {
		a := &attempt{checkpoint: trial.Checkpoint, keys: keys}
		a.task.From, a.task.To = store.TimeOf(trial.From), store.TimeOf(trial.To)
		checkpoint, err = usercall.For(ctx, func() (string, error) {
			return in.collect(ctx, a, func(record any) error {
				mu.Lock()
				defer mu.Unlock()
				if line.Reset(); emitErr == nil {
					if emitErr = line.Add(record, a.emitted.Add(1)); emitErr == nil {
						emitErr = emit(bytes.Clone(bytes.TrimSpace(line.Bytes())))
					}
				}
				return emitErr
			})
		})
		mu.Lock()
		err = cmp.Or(emitErr, err, context.Cause(ctx))
		if mu.Unlock(); err != nil {
			return "", err
		}
	}
	return checkpoint, nil
}
