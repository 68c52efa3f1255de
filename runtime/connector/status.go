package connector

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// storeTimeout limits the commands check and status, if the store does not respond.
const storeTimeout = 30 * time.Second

func (c *Connector) readSummary(ctx context.Context) (jobs.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return jobs.ReadSummary(ctx, c.file.Jobs, c.jobs)
}

// status is the command status. It reads the store and checks the sources itself, so it needs no port
// and works while the connector is stopped.
func (p *program) status(ctx context.Context) error {
	c := &Connector{}
	return p.withConnector(c, func() error {
		var checks sync.WaitGroup
		for _, s := range c.sources {
			checks.Go(func() { _ = s.CheckOnce(ctx) }) // the source keeps the result
		}
		status, err := c.readSummary(ctx)
		if checks.Wait(); err != nil {
			return err
		}
		report := health.Judge(status, nil, c.healthSources(), seconds(*c.file.Health.MaxOverdueSeconds))
		shown := statusOf(report, c.sources)
		if p.asJSON {
			encoder := json.NewEncoder(p.stdout)
			encoder.SetIndent("", "  ")
			err = encoder.Encode(shown)
		} else {
			_, err = fmt.Fprint(p.stdout, shown.table())
		}
		if err == nil && len(shown.Problems) > 0 {
			return errReported
		}
		return err
	})
}

// A shownStatus is what the command prints. Its fields are documented as the command's JSON.
type shownStatus struct {
	Problems        []string
	Sources         []shownSource
	Inputs, Outputs []shownFlow
}

type shownSource struct {
	Name    string
	Up      bool
	Problem string `json:",omitzero"`
}

type shownFlow struct {
	Name        string
	State       jobs.State
	LagSeconds  float64
	LastSuccess time.Time `json:",omitzero"`
	// Error is the last error, while it has not been made up for.
	Error                          string                `json:",omitzero"`
	Keys                           map[jobs.KeyState]int `json:",omitzero"`
	PendingRecords, GivenUpRecords int64                 `json:",omitzero"`
}

func statusOf(r health.Report, sources []*declaredSource) shownStatus {
	s := shownStatus{append([]string{}, r.Problems...), []shownSource{}, []shownFlow{}, []shownFlow{}}
	if health.StandsStill(r.Status, time.Minute) {
		s.Problems = append(s.Problems, "jobs are due, and no node is running them")
	}
	flowOf := func(role string, a jobs.Activity) shownFlow {
		f := shownFlow{Name: a.Name, State: a.State, LagSeconds: a.Lag.Round(time.Second).Seconds(), LastSuccess: a.LastSuccess}
		if a.Delay != nil {
			f.Error = a.Delay.Cause
		} else if a.State == jobs.StateFailed || a.Attempt > 1 {
			f.Error = a.LastError
		}
		if a.State == jobs.StateFailed {
			s.Problems = append(s.Problems, role+" "+a.Name+": it has given up work")
		} else if a.Attempt > 1 || a.Delay != nil {
			s.Problems = append(s.Problems, role+" "+a.Name+": a job is failing or held up")
		}
		return f
	}
	for _, source := range sources {
		s.Sources = append(s.Sources, shownSource{source.Name, r.SourceUp[source.Name], source.Problem()})
	}
	for _, in := range r.Inputs {
		f := flowOf("input", in.Activity)
		if f.Keys = in.Keys; in.CheckpointKind == "position" && in.Checkpoint != "" {
			f.Error = strings.ReplaceAll(f.Error, in.Checkpoint, "[position]") // it may hold a link of the source's
		}
		s.Inputs = append(s.Inputs, f)
	}
	for _, out := range r.Outputs {
		f := flowOf("output", out.Activity)
		f.PendingRecords, f.GivenUpRecords = out.Pending.Records, out.Failed.Records
		s.Outputs = append(s.Outputs, f)
	}
	return s
}

func (s shownStatus) table() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\tSTATE\tLAG\tLAST SUCCESS\tDETAILS")
	for _, source := range s.Sources {
		state := "down"
		if source.Up {
			state = "up"
		}
		fmt.Fprintf(w, "source %s\t%s\t\t\t%s\n", source.Name, state, source.Problem)
	}
	for i, f := range append(s.Inputs, s.Outputs...) {
		role, last := "input", "never"
		if i >= len(s.Inputs) {
			role = "output"
		}
		if !f.LastSuccess.IsZero() {
			last = f.LastSuccess.Local().Format("2006-01-02 15:04:05 MST")
		}
		fmt.Fprintf(w, "%s %s\t%s\t%v\t%s\t%s\n", role, f.Name, f.State, seconds(f.LagSeconds), last, f.details())
	}
	_ = w.Flush() // a strings.Builder does not fail
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n") + "\n\n" + cmp.Or(strings.Join(s.Problems, "\n"), "All is well.") + "\n"
}

func (f shownFlow) details() string {
	var parts []string
	for _, state := range []jobs.KeyState{jobs.KeyFailed, jobs.KeyParked, jobs.KeyCollecting, jobs.KeyIdle} {
		if count := f.Keys[state]; count > 0 {
			parts = append(parts, fmt.Sprintf("keys %s: %d", state, count))
		}
	}
	if f.PendingRecords > 0 {
		parts = append(parts, fmt.Sprint("records pending: ", f.PendingRecords))
	}
	if f.GivenUpRecords > 0 {
		parts = append(parts, fmt.Sprint("records given up: ", f.GivenUpRecords))
	}
	if f.Error != "" {
		parts = append(parts, oneLine(f.Error))
	}
	return strings.Join(parts, "; ")
}
