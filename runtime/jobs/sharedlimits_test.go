package jobs_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

func clientWithOneSlot(f *fixture, url string) *messagelogs.Client {
	client, err := messagelogs.New(source.Config{BaseURL: url, Settings: resilience.Settings{MaxConcurrentRequests: new(1)}},
		messagelogs.WithBasicAuth("user", "password"))
	expect.NoError(f, err)
	f.Cleanup(func() { client.Close() })
	return client
}

func TestJobWaitsForTheSlotThatAListedSourceHoldsOnAnotherNode(t *testing.T) {
	f := newFixture(t)
	var requests atomic.Int64
	respond := make(gate)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		respond.wait(r.Context())
		_, _ = w.Write([]byte("7"))
	}))
	t.Cleanup(server.Close)

	listed := clientWithOneSlot(f, server.URL+"/one/path")
	holder, err := jobs.Open(t.Context(), jobs.Config{Store: f.store}, jobs.Connector{
		Name: "test", Logger: slog.New(slog.NewTextHandler(f, nil)), Sources: map[string]*source.Source{"logs": listed.Source()},
		Outputs: []jobs.Output{f.sink()},
		Inputs: []jobs.Input{jobs.NewInput("other", onlyOnce, func(context.Context, jobs.Emit[int64]) error {
			_, err := listed.GetMessageLogsCount(t.Context(), nil) // not the job's context
			return err
		})},
	})
	expect.NoError(f, err)
	t.Cleanup(func() { expect.NoError(f, holder.Close()) })
	(&node{Node: holder, f: f}).start()
	expect.Eventually(f, "the first request arrives", func() bool { return requests.Load() == 1 })

	client := clientWithOneSlot(f, server.URL+"/another/path")
	n := f.start(``, jobs.NewInput("in", onlyOnce, func(ctx context.Context, emit jobs.Emit[int64]) error {
		count, err := client.GetMessageLogsCount(ctx, nil)
		return errors.Join(err, emit(count))
	}))
	want := "waiting for a share of the limits of " + server.URL + ": 2 nodes share a cap of 1 (MaxConcurrentRequests)"
	expect.Eventually(f, "the status says why the job waits", func() bool {
		delay := n.in().Delay
		return delay != nil && !delay.Failing && strings.HasSuffix(delay.Cause, want)
	})
	expect.Equal(f, "requests", requests.Load(), 1)
	respond.open()
	f.waitForNumbers(7)
}

func TestRequestedPauseSurvivesARestart(t *testing.T) {
	f := newFixture(t)
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	t.Cleanup(server.Close)

	for _, name := range []string{"before", "after"} {
		client, failed := clientWithOneSlot(f, server.URL), make(chan error, 1)
		n := f.start(``, jobs.NewInput(name, onlyOnce, func(ctx context.Context, _ jobs.Emit[int64]) error {
			ctx, cancel := context.WithTimeout(ctx, time.Minute) // shorter than MaxPauseMs, so the call fails at once
			defer cancel()
			_, err := client.GetMessageLogsCount(ctx, nil)
			failed <- err
			return nil
		}))
		err, ok := errors.AsType[*source.Error](<-failed)
		expect.Equal(f, name+": RetryAt is in an hour", ok && time.Until(err.RetryAt).Round(10*time.Minute) == time.Hour, true)
		n.stop()
	}
	expect.Equal(f, "requests", requests.Load(), 1)
}
