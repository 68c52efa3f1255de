package connector

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

// A trial tries the sources' credentials for the command check. A health check is often open to everyone,
// so it starts the inputs, and stops each once it has made one call to every source or has a record.
// It lets no call through that may change something.
type trial struct {
	mu sync.Mutex
	// results has the outcome of the first call to each source.
	results map[string]error
	// afterCall is set while an input runs.
	afterCall func()
}

const (
	trialTimeout   = 30 * time.Second
	maxTrialInputs = 20
)

var errTrialOver = errors.New("the check needs no more of this input")

func (t *trial) result(sourceName string) (tried bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err, tried = t.results[sourceName]
	return tried, err
}

func (t *trial) record(sourceName string, err error) {
	t.mu.Lock()
	if _, tried := t.results[sourceName]; !tried && !errors.Is(err, context.Canceled) {
		t.results[sourceName] = err
	}
	afterCall := t.afterCall
	if t.mu.Unlock(); afterCall != nil {
		afterCall()
	}
}

type trialKey struct{}

// hook returns the option that watches the calls that a trial makes to a source.
func (t *trial) hook(sourceName string) source.Option {
	return source.Hook{Begin: func(call source.HookedCall) (context.Context, func(error)) {
		ctx, op := call.Request.Context(), call.Operation
		if op.HealthCheck || ctx.Value(trialKey{}) == (trialKey{}) {
			return ctx, nil
		}
		if op.Method != http.MethodGet && op.Method != http.MethodHead && !op.Idempotent {
			ctx, cancel := context.WithCancel(ctx)
			cancel()
			return ctx, nil
		}
		if op.Security != nil && len(op.Security) == 0 {
			return ctx, nil // it carries no credentials
		}
		return ctx, func(err error) { t.record(sourceName, err) }
	}}
}

// tryCredentials tries those of the sources that are up.
func (c *Connector) tryCredentials(ctx context.Context) {
	t := c.trial
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	ctx = resilience.WithCallDefaults(ctx, func() resilience.CallDefaults {
		return resilience.CallDefaults{ConnectTimeout: trialTimeout / 3, MaxRetries: 1, RetryInterval: time.Second}
	})
	for _, s := range c.sources {
		if s.checkCredentials != nil && s.Problem() == "" {
			t.record(s.Name, s.checkCredentials(context.WithValue(ctx, trialKey{}, trialKey{})))
		}
	}
	done := func() bool {
		return !slices.ContainsFunc(c.sources, func(s *declaredSource) bool { tried, _ := t.result(s.Name); return !tried && s.Problem() == "" })
	}
	end := time.Now().Add(-time.Minute).Truncate(time.Second)
	for _, input := range c.jobs.Inputs[:min(len(c.jobs.Inputs), maxTrialInputs)] {
		if done() {
			return
		}
		running, stop := context.WithCancel(ctx)
		t.mu.Lock()
		t.afterCall = func() {
			if done() {
				stop()
			}
		}
		t.mu.Unlock()
		// The hook has the outcome of each call, which is all that counts here.
		_, _ = input.Try(running, jobs.Trial{From: end.Add(-time.Minute), To: end}, func([]byte) error { return errTrialOver })
		stop()
	}
}
