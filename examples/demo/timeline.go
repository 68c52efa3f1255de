package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A timeline prints events as they happen, and counts them for the summary.
type timeline struct {
	out   io.Writer
	start time.Time

	mu sync.Mutex
	// printed holds the lines that printOnce has already printed.
	printed              map[string]bool
	retries              map[string]int // by cause
	checks, failedChecks int
	healthy              bool
	resumed              int
}

func newTimeline(out io.Writer) *timeline {
	return &timeline{out: out, start: time.Now(), printed: map[string]bool{}, retries: map[string]int{}}
}

func (t *timeline) printLine(who, what string) {
	fmt.Fprintf(t.out, "%5.1fs  %-10s %s\n", time.Since(t.start).Seconds(), who, what)
}

func (t *timeline) printOnce(who, what string) {
	if !t.printed[what] {
		t.printed[what] = true
		t.printLine(who, what)
	}
}

func (t *timeline) historian(change string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintln(t.out)
	t.printLine("HISTORIAN", change)
}

var breakerLines = map[resilience.BreakerState]string{
	resilience.BreakerOpen:     "open: no data request is sent",
	resilience.BreakerHalfOpen: "half-open: a few probes go out",
	resilience.BreakerClosed:   "closed: reading goes on",
}

func (t *timeline) client(e resilience.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e.Kind {
	case resilience.EventRetry:
		t.retries[cause(e)]++
		t.printOnce("retry", "after a "+cause(e))
	case resilience.EventPause:
		t.printOnce("pause", fmt.Sprintf("all callers wait %s, as asked", e.Duration.Round(time.Second)))
	case resilience.EventLimit:
		t.printLine("limit", fmt.Sprintf("%d -> %d requests at once", e.PreviousLimit, e.Limit))
	case resilience.EventBreaker:
		t.printLine("breaker", breakerLines[e.Breaker])
	}
}

func cause(e resilience.Event) string {
	switch e.StatusCode {
	case 0:
		return "lost connection"
	case http.StatusOK:
		return "cut body"
	}
	return fmt.Sprint(e.StatusCode)
}

func (t *timeline) health(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.checks++
	if err != nil {
		t.failedChecks++
	}
	switch {
	case err == nil && !t.healthy:
		t.printLine("health", "the historian is available")
	case err != nil && t.healthy:
		t.printLine("health", "the historian is not available")
	}
	t.healthy = err == nil
}

// connectorLog is a log handler that puts the connector's messages on a timeline. The connector logs
// only interrupted reads.
type connectorLog struct {
	slog.Handler
	t *timeline
}

func (connectorLog) Enabled(context.Context, slog.Level) bool { return true }

func (l connectorLog) Handle(_ context.Context, r slog.Record) error {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	l.t.resumed++
	l.t.printOnce("connector", r.Message)
	return nil
}

func (t *timeline) summarise(s resilience.Snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var retries []string
	for _, cause := range slices.Sorted(maps.Keys(t.retries)) {
		retries = append(retries, fmt.Sprintf("%d after a %s", t.retries[cause], cause))
	}
	fmt.Fprintf(t.out, "\nDone in %.1fs\n", time.Since(t.start).Seconds())
	fmt.Fprintf(t.out, "  requests       %d, at most %d for data at once\n", s.Requests, s.Cap)
	fmt.Fprintf(t.out, "  retries        %s\n", strings.Join(retries, ", "))
	fmt.Fprintf(t.out, "  breaker        %s; times opened: %d, requests held back: %d\n", s.Breaker, s.BreakerOpened, s.Rejected)
	fmt.Fprintf(t.out, "  health checks  %d, of which %d failed\n", t.checks, t.failedChecks)
	fmt.Fprintf(t.out, "  reads resumed  %d\n", t.resumed)
}
