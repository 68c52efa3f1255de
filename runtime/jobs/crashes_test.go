package jobs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// crashVariable makes the test binary run a connector that kills its process. It holds the part that
// does so, a space, and the store.
const crashVariable = "STURDY_TEST_CRASH"

const lastWords = "the culprit exits"

// A processLog passes a process's log on, and kills the process once it has begun to exit. So a test
// that times out shows that the connector stood still, and not that its exit did.
type processLog struct {
	io.Writer
	kill func()
}

func (l processLog) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(lastWords)) {
		l.kill()
	}
	return l.Writer.Write(p)
}

// crashingConnector has an input and an output that are busy most of the time, beside the culprit.
func crashingConnector(culprit string) jobs.Connector {
	dieIf := func(part string, guilty bool) {
		if time.Sleep(50 * time.Millisecond); part == culprit && guilty {
			fmt.Fprintln(os.Stderr, lastWords)
			os.Exit(3)
		}
	}
	in := jobs.NumberInput("in", onlyOnce, func(_ context.Context, _ int64, emit jobs.Emit[int64]) (int64, error) {
		dieIf("input", true)
		return 3, emitAll(emit, 1, 3)
	})
	in.Settings.BatchRecords = new(1)
	keyed := jobs.KeyedTimeInput("keyed", onlyOnce, func(context.Context) ([]string, error) { return []string{"a", "b", "c"}, nil },
		func(_ context.Context, keys []string, _, _ time.Time, _ jobs.Emit[int64]) error {
			dieIf("key", slices.Contains(keys, "b"))
			return nil
		})
	keyed.Settings.StartTime, keyed.Settings.SplitSeconds = "2026-01-01T00:00:00Z", new(0)
	bystander := jobs.NumberInput("bystander", "100ms", func(_ context.Context, last int64, _ jobs.Emit[int64]) (int64, error) {
		time.Sleep(300 * time.Millisecond)
		return last + 1, nil
	})
	out := jobs.Output{Name: "out", Send: func(_ context.Context, b jobs.Batch) error {
		dieIf("batch", b.Lines[0] == '2')
		return nil
	}}
	return jobs.Connector{Name: "test", Inputs: []jobs.Input{in, keyed, bystander}, Outputs: []jobs.Output{out}}
}

func runCrashingConnector(culpritAndStore string) error {
	culprit, store, _ := strings.Cut(culpritAndStore, " ")
	n, err := jobs.Open(context.Background(), jobs.Config{Store: jobs.Store(store), TakeoverSeconds: new(1.0)}, crashingConnector(culprit))
	if err != nil {
		return err
	}
	return n.Run(context.Background())
}

func TestJobThatKillsItsProcessIsGivenUpAndNoOtherIs(t *testing.T) {
	t.Parallel()
	for culprit, want := range map[string]string{
		"input": "[failed idle] map[idle:3] 0 given up, 0 pending",
		"batch": "[idle idle] map[idle:3] 1 given up, 0 pending",
		"key":   "[idle failed] map[failed:1 idle:2] 0 given up, 0 pending",
	} {
		t.Run(culprit, func(t *testing.T) {
			f := newFixture(t)
			connector := crashingConnector("")
			connector.Logger = slog.New(slog.DiscardHandler)
			observer, err := jobs.Open(t.Context(), jobs.Config{Store: f.store}, connector)
			expect.NoError(f, err)
			defer observer.Close()

			supervising, stop := context.WithCancel(t.Context())
			stopped := make(chan struct{})
			defer func() { stop(); <-stopped }()
			go func() {
				defer close(stopped)
				for supervising.Err() == nil {
					alive, kill := context.WithCancel(supervising)
					process := exec.CommandContext(alive, os.Args[0])
					process.Env = append(os.Environ(), crashVariable+"="+culprit+" "+string(f.store))
					process.Stderr, process.WaitDelay = processLog{f, kill}, time.Second
					_ = process.Run() // it is meant to die
					kill()
				}
			}()

			n := &node{Node: observer, f: f}
			expect.Eventually(f, "the culprit is given up", func() bool { return f.logged("ERROR job failed and is given up", "kills its process") })
			expect.Eventually(f, want, func() bool {
				s := n.status()
				in, keyed, out := s.Inputs[0], s.Inputs[1], s.Outputs[0]
				return fmt.Sprintf("%v %v %d given up, %d pending", []jobs.State{in.State, keyed.State}, keyed.Keys, out.Failed.Batches, out.Pending.Batches) == want
			})
			expect.Equal(t, "the bystander was given up", f.logged("given up input=bystander"), false)
			if s := n.in(); culprit == "input" {
				expect.ErrorSays(t, errors.New(s.LastError), "the process died during")
				expect.Equal(t, "its next run is put off", time.Until(s.NextRun) > 23*time.Hour, true)
			}
		})
	}
}

func TestJobThatWaitsForAResponseGetsLittleBlame(t *testing.T) {
	f := newFixture(t)
	arrived := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	f.takeoverSeconds = 3600
	n := f.open(``, jobs.NumberInput("in", onlyOnce, func(ctx context.Context, _ int64, _ jobs.Emit[int64]) (int64, error) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
		_, err := http.DefaultClient.Do(req) //nolint:bodyclose // no response ever comes
		return 0, err
	}))
	jobs.Age(n.Node, 24*time.Hour)
	n.start()
	const losses = 2 + 3*4
	for range losses {
		expect.Equal(t, "given up early", n.in().State == jobs.StateFailed, false)
		n.runNow() // a suspect is parked
		<-arrived
		n.expireLeases()
		expect.NoError(f, jobs.ScheduleOnce(t.Context(), n.Node))
	}
	expect.ErrorSays(t, errors.New(n.waitFor(jobs.StateFailed, losses).LastError), "died during 14 attempts")
}

func TestJobIsNotBlamedWhileItsNodesDieYoung(t *testing.T) {
	f := newFixture(t)
	in := jobs.NumberInput("in", onlyOnce, func(ctx context.Context, _ int64, _ jobs.Emit[int64]) (int64, error) {
		<-ctx.Done()
		return 0, nil
	})
	n := f.startFrozen(``, in)
	for losses := range 8 {
		n.waitFor(jobs.StateRunning, losses)
		n.expireLeases()
		expect.NoError(f, jobs.ScheduleOnce(t.Context(), n.Node))
		n.runNow() // a suspect is parked
	}
	expect.Equal(t, "attempts", fmt.Sprint(outcomes(n.in().Activity)), "[lost lost lost lost lost lost lost lost]")
	n.exec(`DELETE FROM sturdy_task`)
}
