package jobs_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestSavedSettingWinsOnEveryNodeUntilItIsReset(t *testing.T) {
	f := newFixture(t)
	settings := inputSettings(`"BackoffSeconds": 100, "MaxBackoffSeconds": 500`)
	n := f.start(settings, failingInput(errDown))
	n.waitFor(jobs.StateParked, 1)

	expect.NoError(f, f.open(settings, failingInput(nil)).SaveInput(t.Context(), "in", 0, jobs.RetrySettings{BackoffSeconds: new(700.0)}))
	n.runNow()
	expect.Equal(t, "wait, which raises the cap", parkedFor(n.waitFor(jobs.StateParked, 2).Activity), 700*time.Second)
	all, err := n.Settings(t.Context())
	expect.NoError(f, err)
	s := all.Inputs["in"]
	expect.Equal(t, "configured, saved and current",
		[3]float64{*s.Configured.BackoffSeconds, *s.Saved.BackoffSeconds, *s.Current.BackoffSeconds}, [3]float64{100, 700, 700})
	expect.Equal(t, "what was not saved", s.Saved.MaxRetries, nil)

	expect.NoError(f, n.SaveInput(t.Context(), "in", s.Revision, jobs.RetrySettings{}))
	n.runNow()
	expect.Equal(t, "wait", parkedFor(n.waitFor(jobs.StateParked, 3).Activity), 400*time.Second)
}

func TestSaveRefusesAnOldRevisionAndABadValue(t *testing.T) {
	f := newFixture(t)
	n := f.open(``, failingInput(nil))
	expect.NoError(f, n.SaveOutput(t.Context(), "sink", 0, jobs.RetrySettings{Retry: new(false)}))
	expect.Equal(t, "old revision", n.SaveOutput(t.Context(), "sink", 0, jobs.RetrySettings{MaxRetries: new(1)}), jobs.ErrConflict)
	for key, err := range map[string]error{
		"BackoffSeconds":   n.SaveOutput(t.Context(), "sink", 1, jobs.RetrySettings{BackoffSeconds: new(math.NaN())}),
		"MaxRetries":       n.SaveInput(t.Context(), "in", 0, jobs.RetrySettings{MaxRetries: new(-1)}),
		"ConnectTimeoutMs": n.SaveHTTP(t.Context(), 0, jobs.HTTPSettings{ConnectTimeoutMs: new(0)}),
	} {
		bad, ok := errors.AsType[*jobs.SettingError](err)
		expect.Equal(t, "refused under "+key, ok && bad.Key == key, true)
	}
	all, err := n.Settings(t.Context())
	expect.NoError(f, err)
	expect.Equal(t, "revisions",
		[3]int64{all.HTTP.Revision, all.Inputs["in"].Revision, all.Outputs["sink"].Revision}, [3]int64{0, 0, 1})
	expect.Equal(t, "attempts allowed", n.out().MaxAttempts, 1)
}
