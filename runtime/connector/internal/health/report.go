package health

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// A Report is the health of a connector at one instant.
type Report struct {
	// Status has no inputs and no outputs unless StoreRead is set.
	jobs.Status
	StoreRead bool
	// SourceUp is keyed by name.
	SourceUp map[string]bool
	// Problems are the reasons that the connector is not ready. They hold no text of an error, so they
	// may be shown to anyone.
	Problems []string
	// Stuck says that the problems have the kind and duration that a restart might help with.
	Stuck bool
}

// StoreWorks reports whether the store can be read and written.
func (r Report) StoreWorks() bool { return r.StoreRead && r.StoreError == "" }

// stuckAfter is how long the store may fail, or due work may stand still, in a live connector.
const stuckAfter = 5 * time.Minute

// Judge makes a report of a summary. maxOverdue is how late inputs and outputs may be.
func Judge(status jobs.Status, statusErr error, sources []*Source, maxOverdue time.Duration) Report {
	r := Report{Status: status, StoreRead: statusErr == nil, SourceUp: map[string]bool{}}
	add := func(format string, args ...any) { r.Problems = append(r.Problems, fmt.Sprintf(format, args...)) }
	if !r.StoreWorks() {
		add("the job store is failing")
	}
	if r.InputsPaused != "" {
		add("inputs are paused: %s", r.InputsPaused)
	}
	for _, s := range sources {
		problem := s.Problem()
		if r.SourceUp[s.Name] = problem == ""; problem != "" {
			add("source %s: %s", s.Name, problem)
		}
	}
	for _, s := range r.Sources {
		if s.Breaker == resilience.BreakerOpen && r.SourceUp[s.Name] {
			add("source %s: so many calls have failed that its circuit breaker is open", s.Name)
		}
	}
	for _, out := range r.Outputs {
		if out.Lag > maxOverdue {
			add("output %s: records have waited for %v", out.Name, out.Lag.Round(time.Second))
		}
	}
	for _, in := range r.Inputs {
		if in.Overdue > maxOverdue {
			add("input %s: records are overdue by %v", in.Name, in.Overdue.Round(time.Second))
		}
		failing, healthy := in.Keys[jobs.KeyFailed]+in.Keys[jobs.KeyParked], in.Keys[jobs.KeyIdle]+in.Keys[jobs.KeyCollecting]
		if failing > healthy {
			add("input %s: %d of %d keys are failing", in.Name, failing, failing+healthy)
		} else if in.Keys != nil && healthy == 0 && !in.LastSuccess.IsZero() {
			add("input %s: it lists no keys", in.Name)
		}
	}
	return r
}

// StandsStill reports whether an input has been due for some time, with no input working in that time.
func StandsStill(s jobs.Status, atLeast time.Duration) bool {
	since := s.Now.Add(-atLeast)
	works := func(in jobs.InputStatus) bool { return in.Running > 0 || in.LastEnded.After(since) }
	waits := func(in jobs.InputStatus) bool {
		due := cmp.Or(in.WaitingSince, in.NextRun)
		return !due.IsZero() && due.Before(since)
	}
	return s.InputsPaused == "" && slices.ContainsFunc(s.Inputs, waits) && !slices.ContainsFunc(s.Inputs, works)
}

// A Reporter makes the reports of a running node. It is safe for concurrent use.
type Reporter struct {
	Summary    func(context.Context) (jobs.Status, error)
	Sources    []*Source
	MaxOverdue time.Duration

	mu                  sync.Mutex
	status              jobs.Status
	statusErr           error
	first, read, worked time.Time
}

const (
	// A summary is reused for summaryLife, so that requests from anyone cannot load the store.
	summaryLife    = time.Second
	summaryTimeout = 3 * time.Second
)

// Report returns the present health.
func (r *Reporter) Report(ctx context.Context) Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.read) > summaryLife {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), summaryTimeout)
		defer cancel()
		r.status, r.statusErr = r.Summary(ctx)
		r.read = time.Now()
	}
	report := Judge(r.status, r.statusErr, r.Sources, r.MaxOverdue)
	if r.first.IsZero() {
		r.first, r.worked = time.Now(), time.Now()
	}
	if report.StoreWorks() {
		r.worked = time.Now()
	}
	if time.Since(r.first) > stuckAfter && StandsStill(r.status, stuckAfter) {
		report.Problems, report.Stuck = append(report.Problems, "jobs are due, and none has run for "+stuckAfter.String()), true
	}
	report.Stuck = report.Stuck || time.Since(r.worked) > stuckAfter
	return report
}

// ServeReady responds with 503 if there is any problem.
func (r *Reporter) ServeReady(w http.ResponseWriter, req *http.Request) {
	report := r.Report(req.Context())
	respond(w, "ready", len(report.Problems) == 0, report.Problems)
}

// ServeLive responds with 503 only if the connector is stuck, since a restart does not bring a source back.
func (r *Reporter) ServeLive(w http.ResponseWriter, req *http.Request) {
	report := r.Report(req.Context())
	respond(w, "live", !report.Stuck, report.Problems)
}

func respond(w http.ResponseWriter, verdict string, good bool, problems []string) {
	const maxProblems = 20
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	if !good {
		w.WriteHeader(http.StatusServiceUnavailable)
		verdict = "not " + verdict
	}
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems], fmt.Sprintf("and %d more", more))
	}
	fmt.Fprintln(w, strings.Join(append([]string{verdict}, problems...), "\n"))
}
