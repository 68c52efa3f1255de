package health

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

// watch runs the checks of a source for ten minutes, and returns their number and the problems that it had.
func watch(t *testing.T, rate float64, check func(number int) error) (checks int, problems map[string]bool) {
	synctest.Test(t, func(t *testing.T) {
		opened, err := source.Open(source.Config{BaseURL: "http://127.0.0.1:1"})
		expect.NoError(t, err)
		defer opened.Close()
		s := &Source{Source: opened, Rate: rate}
		problems = map[string]bool{}
		s.Check = func(context.Context) error {
			if checks++; checks > 1 {
				problems[s.Problem()] = true
			}
			return check(checks)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute-time.Millisecond)
		defer cancel()
		s.Watch(ctx, 3*time.Second, slog.New(slog.DiscardHandler), func(time.Time) {})
	})
	return checks, problems
}

func TestChecksLeaveALimitedSourceItsAllowance(t *testing.T) {
	for name, c := range map[string]struct {
		rate  float64
		check func(int) error
		want  int
	}{
		"no limit":    {0, func(int) error { return nil }, 200},
		"a low rate":  {0.5, func(int) error { return nil }, 30},
		"429":         {0, func(int) error { return &source.Error{StatusCode: 429} }, 20},
		"Retry-After": {0, func(int) error { return &source.Error{StatusCode: 429, RetryAt: time.Now().Add(20 * time.Second)} }, 3},
	} {
		checks, problems := watch(t, c.rate, c.check)
		expect.Equal(t, name, checks, c.want)
		expect.Equal(t, name+" is always up", len(problems) == 1 && problems[""], true)
	}
}

func TestSourceIsDownOnlyAfterTwoFailuresInARow(t *testing.T) {
	for failuresInARow, wantStates := range map[int]int{1: 1, 2: 2} {
		_, problems := watch(t, 0, func(number int) error {
			if number > 10 && number%10 < failuresInARow {
				return errors.New("down")
			}
			return nil
		})
		expect.Equal(t, "states that were seen", len(problems), wantStates)
	}
}
