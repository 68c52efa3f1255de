package jobs

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/fingerprint"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/paging"
)

// Emit adds a record to the result of a run, as JSON. It is safe for concurrent use.
// After its first error the attempt has failed, whatever the function returns.
type Emit[T any] func(record T) error

// An Input collects records on a schedule. Make one with [NewInput], [TimeInput],
// [KeyedTimeInput], [NumberInput] or [PositionInput].
//
// Its function must return soon after its context ends. Nothing that it has emitted
// is sent anywhere unless it returns nil.
type Input struct {
	// Name identifies the input in the store and the configuration. It is made of
	// lower-case letters and digits, with single hyphens or underscores between them.
	Name string
	// Outputs names the outputs that get its records. Nil means all.
	Outputs []string
	// Settings apply where the configuration sets no value.
	Settings InputSettings

	inputFuncs
	// identified is the type that IdentifyBy was called with, if it was.
	recordType, identified reflect.Type
}

// inputFuncs are the connector's functions for an input, without their record type.
type inputFuncs struct {
	kind     string // of its checkpoint
	collect  collectFunc
	listKeys func(context.Context) ([]string, error)
	identify func(record any) fingerprint.Fingerprint
}

// The kinds of checkpoint, as they appear in the store.
const (
	noCheckpoint = "none"
	byTime       = "time"
	byKeyedTime  = "time for each key"
	byNumber     = "number"
	byPosition   = "position"
)

// A collectFunc returns the new checkpoint. A time input returns none, as its task's range says it.
type collectFunc func(ctx context.Context, a *attempt, add func(record any) error) (checkpoint string, err error)

// newInput hides the record type T. isNil says that the user passed no function, which Open reports.
func newInput[T any](name, schedule, kind string, isNil bool, collect func(context.Context, *attempt, Emit[T]) (string, error)) Input {
	in := Input{Name: name, Settings: InputSettings{Schedule: schedule}, inputFuncs: inputFuncs{kind: kind}, recordType: reflect.TypeFor[T]()}
	if !isNil {
		in.collect = func(ctx context.Context, a *attempt, add func(any) error) (string, error) {
			return collect(ctx, a, func(record T) error { return add(&record) })
		}
	}
	return in
}

// NewInput returns an input without a checkpoint, such as one that reads a whole list
// each time. A run starts on schedule even if a few earlier ones are running or parked.
func NewInput[T any](name, schedule string, collect func(ctx context.Context, emit Emit[T]) error) Input {
	return newInput(name, schedule, noCheckpoint, collect == nil, func(ctx context.Context, _ *attempt, emit Emit[T]) (string, error) {
		return "", collect(ctx, emit)
	})
}

// TimeInput returns an input whose checkpoint is a time. collect must emit the records
// of the half-open range from <= t < to. The ranges are in UTC and leave no gaps, and each
// ends on a whole second if StartTime is on one. collect may be called for several ranges at once,
// in any order, and is called for each range once more after RecheckSeconds.
func TimeInput[T any](name, schedule string, collect func(ctx context.Context, from, to time.Time, emit Emit[T]) error) Input {
	return newInput(name, schedule, byTime, collect == nil, func(ctx context.Context, a *attempt, emit Emit[T]) (string, error) {
		return "", collect(ctx, a.task.From.UTC(), a.task.To.UTC(), emit)
	})
}

// KeyedTimeInput is a [TimeInput] for many keys, such as the tags of a historian. Each key has its own
// checkpoint and failure state. keys is called before each run, and may return any strings in any
// order. collect must emit the records of the range for the keys that it is given, at most GroupSize
// of them, or return an error if any of them fails.
func KeyedTimeInput[T any](name, schedule string, keys func(ctx context.Context) ([]string, error),
	collect func(ctx context.Context, keys []string, from, to time.Time, emit Emit[T]) error) Input {
	in := newInput(name, schedule, byKeyedTime, keys == nil || collect == nil, func(ctx context.Context, a *attempt, emit Emit[T]) (string, error) {
		return "", collect(ctx, slices.Clone(a.keys), a.task.From.UTC(), a.task.To.UTC(), emit)
	})
	in.listKeys = keys
	return in
}

// IdentifyBy returns a [TimeInput] or [KeyedTimeInput] that tells its records apart by what identify
// returns, and not by their whole JSON. When a range is read again, a record with an unknown id is
// delivered as late, and one with a known id but another version as changed. Use it if a record has
// a field that differs between two reads, such as the time of the request. With keys, the id must
// include the key.
func IdentifyBy[T any](in Input, identify func(record T) (id, version string)) Input {
	if in.identified, in.identify = reflect.TypeFor[T](), nil; identify != nil {
		in.identify = func(record any) fingerprint.Fingerprint {
			return fingerprint.OfID(identify(*record.(*T))) //nolint:forcetypeassert // Open has compared the types
		}
	}
	return in
}

// readsRanges reports whether a kind of checkpoint is kept in groups.
func readsRanges(kind string) bool { return kind == byTime || kind == byKeyedTime }

// NumberInput returns an input whose checkpoint is a number, such as the highest id
// read. collect gets the last checkpoint and returns the next, or the same if nothing is new.
// Returning a lower number is an error, since old records would be collected again.
func NumberInput[T any](name, schedule string, collect func(ctx context.Context, last int64, emit Emit[T]) (int64, error)) Input {
	return newInput(name, schedule, byNumber, collect == nil, func(ctx context.Context, a *attempt, emit Emit[T]) (string, error) {
		last, err := strconv.ParseInt(a.checkpoint, 10, 64)
		if err != nil {
			return "", Permanent(fmt.Errorf("the stored checkpoint is damaged: %w", err))
		}
		next, err := collect(ctx, last, emit)
		if err == nil && next < last {
			err = Permanent(fmt.Errorf("the function returned the checkpoint %d, below the %d that it was given; "+
				"return that if nothing is new", next, last))
		}
		return strconv.FormatInt(next, 10), err
	})
}

// PositionInput returns an input whose checkpoint is a paging position. collect resumes at the
// last position, which is empty at first, and returns the position after the pages that it has
// read. Returning the empty position keeps the last one. A run fails if it stays at a position that
// is [paging.Position.Final] and emits nothing, because no later run could get new records either.
func PositionInput[T any](name, schedule string,
	collect func(ctx context.Context, last paging.Position, emit Emit[T]) (paging.Position, error)) Input {
	return newInput(name, schedule, byPosition, collect == nil, func(ctx context.Context, a *attempt, emit Emit[T]) (string, error) {
		last := paging.Position(a.checkpoint)
		next, err := collect(ctx, last, emit)
		if err == nil && last.Final() && (next == "" || next == last) && a.emitted.Load() == 0 {
			err = Permanent(errors.New("its pages have ended, and links and cursors cannot be asked for what has come since; " +
				"use a TimeInput or a NumberInput, or page by time"))
		}
		if next == "" {
			return a.checkpoint, err
		}
		if err == nil && store.ValidText(string(next)) != string(next) {
			err = Permanent(errors.New("the function returned a position that is not text"))
		}
		return string(next), err
	})
}
