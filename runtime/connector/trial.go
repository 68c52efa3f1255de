package connector

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

// A trial runs the start of each input for the command check. That tries the credentials, since a health
// check is often open to everyone. It lets no call through that may change something.
type trial struct {
	mu sync.Mutex
	// results has the outcome of the first call to each source that says something of its credentials.
	results map[string]error
	// afterCall is set while an input runs.
	afterCall func()
}

const (
	trialTimeout   = 30 * time.Second
	maxTrialInputs = 20
	// An input is stopped at its first record, or after maxTrialCalls.
	maxTrialCalls = 10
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
	if _, tried := t.results[sourceName]; !tried && (err == nil || health.Diagnose(err).Step == health.Credentials) {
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

// An inputTrial is the outcome of trying one input. Its error is context.Canceled if the input wanted to write.
type inputTrial struct {
	name string
	err  error
}

// runTrial tries the credentials of the outputs that are up, and the inputs if their sources are.
func (c *Connector) runTrial(ctx context.Context) (inputs []inputTrial) {
	t := c.trial
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	ctx = resilience.WithCallDefaults(ctx, func() resilience.CallDefaults {
		return resilience.CallDefaults{ConnectTimeout: trialTimeout / 3, MaxRetries: 1, RetryInterval: time.Second}
	})
	for _, s := range c.sources {
		if s.checkCredentials != nil && s.Problem() == "" {
			err := s.checkCredentials(context.WithValue(ctx, trialKey{}, trialKey{}))
			t.mu.Lock()
			t.results[s.Name] = err
			t.mu.Unlock()
		}
	}
	if slices.ContainsFunc(c.sources, func(s *declaredSource) bool { return s.checkCredentials == nil && s.Problem() != "" }) {
		return nil
	}
	for _, input := range c.jobs.Inputs[:min(len(c.jobs.Inputs), maxTrialInputs)] {
		if ctx.Err() == nil {
			inputs = append(inputs, inputTrial{input.Name, t.try(ctx, input)})
		}
	}
	return inputs
}

func (t *trial) try(ctx context.Context, input jobs.Input) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var calls atomic.Int64
	t.mu.Lock()
	t.afterCall = func() {
		if calls.Add(1) > maxTrialCalls {
			stop(errTrialOver)
		}
	}
	t.mu.Unlock()
	end := time.Now().Add(-time.Minute).Truncate(time.Second)
	_, err := input.Try(ctx, jobs.Trial{From: end.Add(-time.Minute), To: end}, func([]byte) error { return errTrialOver })
	if errors.Is(err, errTrialOver) || errors.Is(context.Cause(ctx), errTrialOver) {
		return nil
	}
	return err
}
