package jobstest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/jobstest"
)

var from, to = time.Unix(100, 0), time.Unix(160, 0)

func TestKeyedInputReadsEveryKeyInGroups(t *testing.T) {
	in := jobs.KeyedTimeInput("tags", "1m", func(context.Context) ([]string, error) { return []string{"c", "a", "b", "a"}, nil },
		func(_ context.Context, keys []string, from, to time.Time, emit jobs.Emit[string]) error {
			return emit(fmt.Sprint(keys, from.Unix(), to.Unix()))
		})
	in.Settings.GroupSize = new(2)
	expect.Equal(t, "records", fmt.Sprint(jobstest.Collect[string](t, in, from, to)), "[[a b] 100 160 [c] 100 160]")
}

func TestNumberInputGoesOnFromItsCheckpoint(t *testing.T) {
	in := jobs.NumberInput("ids", "1m", func(_ context.Context, last int64, emit jobs.Emit[int64]) (int64, error) {
		return last + 1, emit(last + 1)
	})
	in.Settings.StartNumber = new(int64(7))
	first, next := jobstest.CollectAfter[int](t, in, "")
	second, next := jobstest.CollectAfter[int](t, in, next)
	expect.Equal(t, "records and checkpoint", fmt.Sprint(first, second, next), "[8] [9]9")
}

func TestWhatWouldFailAJobIsAnError(t *testing.T) {
	for want, collect := range map[string]func(context.Context, jobs.Emit[string]) error{
		"down":          func(context.Context, jobs.Emit[string]) error { return errors.New("down") },
		"panic: a bug":  func(context.Context, jobs.Emit[string]) error { panic("a bug") },
		"invalid UTF-8": func(ctx context.Context, emit jobs.Emit[string]) error { _ = emit("\xff"); return ctx.Err() },
		"no function":   nil,
	} {
		expect.ErrorSays(t, jobstest.Error(t, jobs.NewInput("in", "1m", collect), from, to), want)
	}
}
