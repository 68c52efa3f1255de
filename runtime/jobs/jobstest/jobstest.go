// Package jobstest runs one input in a test, without a store, a schedule or retries.
//
//	samples := jobstest.Collect[Sample](t, input, from, to)
//
// Records go through JSON, as they do on their way to an output. Of this module it imports only jobs.
package jobstest

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// Collect runs an input over the range from <= t < to, and returns its records. A keyed input lists its
// keys and reads them all. An input without a time checkpoint ignores the range, and reads from its
// start. An error ends the test.
func Collect[T any](t testing.TB, input jobs.Input, from, to time.Time) []T {
	t.Helper()
	records, _ := mustRun[T](t, input, jobs.Trial{From: from, To: to})
	return records
}

// CollectAfter runs a NumberInput or a PositionInput from a checkpoint, which is empty for the first
// run. It returns the records and the next checkpoint. An error ends the test.
func CollectAfter[T any](t testing.TB, input jobs.Input, checkpoint string) (records []T, next string) {
	t.Helper()
	return mustRun[T](t, input, jobs.Trial{Checkpoint: checkpoint})
}

// Error is [Collect] for a run that is meant to fail. It returns the error, or nil if there is none.
func Error(t testing.TB, input jobs.Input, from, to time.Time) error {
	_, err := input.Try(t.Context(), jobs.Trial{From: from, To: to}, func([]byte) error { return nil })
	return err
}

func mustRun[T any](t testing.TB, input jobs.Input, trial jobs.Trial) (records []T, next string) {
	t.Helper()
	next, err := input.Try(t.Context(), trial, func(line []byte) error {
		var record T
		err := json.Unmarshal(line, &record)
		records = append(records, record)
		return err
	})
	if err != nil {
		t.Fatalf("input %s: %v", input.Name, err)
	}
	return records, next
}
