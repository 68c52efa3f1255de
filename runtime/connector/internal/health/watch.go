// Package health checks a connector's sources, and judges from them and from the job store whether the
// connector is live and ready.
package health

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/source"
)

// A Source is a server that the connector calls, with the result of its latest health check.
type Source struct {
	Name string
	*source.Source
	// Check is the source's CheckHealth, unless the connector has its own.
	Check func(context.Context) error
	// Rate is the source's RequestsPerSecond, or 0.
	Rate float64

	// problem is nil before the first check, and empty while the source is up.
	problem atomic.Pointer[string]
	// throttledUntil is when a source that has responded with 429 may be checked again.
	throttledUntil time.Time
}

const (
	// checkTimeout limits a check of the connector's own. A client's call has HealthCheckTimeoutMs.
	checkTimeout = time.Minute
	// minThrottle is the least wait after a 429, and maxShare the most of a source's allowance that checks may take.
	minThrottle, maxShare = 30 * time.Second, 0.1
	// resumeFor is how long after a source's return its parked jobs are retried, since an attempt that
	// began during the outage may fail only later.
	resumeFor = 2 * time.Minute
)

// Problem says why the source is not known to be up. It is empty if it is.
func (s *Source) Problem() string {
	return *cmp.Or(s.problem.Load(), new("it has not been checked yet"))
}

// CheckOnce makes one health check, and records its result.
func (s *Source) CheckOnce(ctx context.Context) error {
	err := s.try(ctx)
	s.record(err)
	return err
}

func (s *Source) try(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	err := s.Check(ctx)
	if e, ok := errors.AsType[*source.Error](err); ok && cmp.Or(e.CountsAs, e.StatusCode) == http.StatusTooManyRequests {
		// The wait pauses the source's other requests too, so checks must not keep renewing it.
		asked := min(max(time.Until(e.RetryAt), 0), time.Hour)
		s.throttledUntil = time.Now().Add(max(minThrottle, time.Duration(float64(asked)/maxShare)))
		return nil // it is up, and only busy
	}
	return err
}

func (s *Source) record(err error) {
	if err == nil {
		s.problem.Store(new(""))
	} else {
		s.problem.Store(new(Diagnose(err).Problem))
	}
}

// Watch checks the source at each interval until ctx ends. A source that was up is down once two checks
// in a row have failed. When it is up again, Watch closes its breaker, and for a while calls isBack.
func (s *Source) Watch(ctx context.Context, interval time.Duration, log *slog.Logger, isBack func(since time.Time)) {
	var upSince time.Time
	if s.Rate > 0 {
		interval = max(interval, time.Duration(float64(time.Second)/(s.Rate*maxShare)))
	}
	for first := true; first || wait.For(ctx, max(interval, time.Until(s.throttledUntil))); first = false {
		wasUp, before := s.Problem() == "", s.Problem()
		err := s.try(ctx)
		if err != nil && wasUp && wait.For(ctx, interval/6) {
			err = s.try(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		switch s.record(err); {
		case err != nil && s.Problem() != before:
			log.Error("a source is down", "source", s.Name, "problem", s.Problem(), "error", redact.Text(err.Error()))
		case err == nil && !wasUp:
			log.Info("a source is up", "source", s.Name)
			s.CloseBreaker(ctx)
			upSince = time.Now()
		}
		if err == nil && time.Since(upSince) < resumeFor {
			isBack(upSince)
		}
	}
}
