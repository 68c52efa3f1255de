package hectest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/splunk"
	"github.com/sturdy/sturdy/runtime/source"
)

const token = "5ec4e7aa-0000-4000-8000-00000000c0de"

// A sample is a record. Its fields are in the order in which the receiver prints them.
type sample struct {
	At   time.Time
	N    int
	Note string
}

// note is so long that a request of newOutput holds two samples.
var note = `"Größe" 温度 ` + strings.Repeat("x", 150)

func sampleAt(n int) sample {
	return sample{At: time.Date(2026, 3, 1, 12, 0, n, 123_456_000, time.UTC), N: n, Note: note}
}

// batchOf returns a batch of the first n samples.
func batchOf(t *testing.T, n int) jobs.Batch {
	t.Helper()
	batch := jobs.Batch{ID: "b-1", Input: "samples"}
	for i := range n {
		line, err := json.Marshal(sampleAt(i))
		expect.NoError(t, err)
		batch.Lines = append(append(batch.Lines, line...), '\n')
	}
	return batch
}

func newOutput(t *testing.T, connection source.Config) jobs.Output {
	t.Helper()
	connection.BackoffBaseMs = new(0)
	client, err := splunk.New(splunk.Config{
		Connection: connection, MaxRequestBytes: new(1000),
		Index: "plant", Source: "historian", Sourcetype: "sample", Host: "line-1",
		Time: splunk.TimeOf(func(s sample) time.Time { return s.At }),
	}, token)
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, client.Close()) })
	return client.Output("splunk")
}

// A node collects batches of batchRecords samples, each of which takes requestsPerBatch requests.
const batches, batchRecords, requestsPerBatch = 4, 5, 3

// An attempt is one call of an output by a node.
type attempt struct {
	batchID string
	err     error
}

// runNode runs a connector until each of its batches is sent or given up.
func runNode(t *testing.T, output jobs.Output) (attempts []attempt, givenUp int) {
	t.Helper()
	input := jobs.NewInput("samples", "1000h", func(_ context.Context, emit jobs.Emit[sample]) (err error) {
		for n := range batches * batchRecords {
			err = errors.Join(err, emit(sampleAt(n)))
		}
		return err
	})
	input.Settings.BatchRecords = new(batchRecords)
	output.Settings.BackoffSeconds = new(0.001)
	attempted, send := make(chan attempt, 1000), output.Send
	output.Send = func(ctx context.Context, batch jobs.Batch) error {
		err := send(ctx, batch)
		attempted <- attempt{batch.ID, err}
		return err
	}
	node, err := jobs.Open(t.Context(), jobs.Config{Store: jobs.Store(filepath.Join(t.TempDir(), "jobs.db"))}, jobs.Connector{
		Name: "test", Inputs: []jobs.Input{input}, Outputs: []jobs.Output{output}, Logger: slog.New(slog.DiscardHandler),
	})
	expect.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- node.Run(ctx) }()
	defer func() {
		stop()
		expect.NoError(t, errors.Join(<-stopped, node.Close()))
	}()
	// One transaction publishes all the batches, so they are pending by the first attempt.
	expect.Eventually(t, "the output is called", func() bool { return len(attempted) > 0 })
	expect.Eventually(t, "no batch is pending", func() bool {
		status, err := node.Status(ctx)
		expect.NoError(t, err)
		givenUp = int(status.Outputs[0].Failed.Batches)
		return status.Outputs[0].Pending.Batches == 0
	})
	for len(attempted) > 0 {
		attempts = append(attempts, <-attempted)
	}
	return attempts, givenUp
}

// expectEachSampleOnce compares the events with all that runNode collects, in order.
func expectEachSampleOnce(t *testing.T, events []event, attempts []attempt) {
	t.Helper()
	var want []event
	for _, a := range attempts {
		if a.err != nil {
			continue
		}
		for i := range batchRecords {
			n := len(want)
			want = append(want, event{
				body:  fmt.Sprintf(`{"At":"2026-03-01T12:00:%02d.123456Z","N":%[1]d,"Note":%q}`, n, note),
				time:  sampleAt(n).At,
				index: "plant", source: "historian", sourcetype: "sample", host: "line-1",
				batchID: a.batchID, batchIndex: strconv.Itoa(i),
			})
		}
	}
	if len(want) != batches*batchRecords || len(events) != len(want) {
		t.Fatalf("of %d records, %d count as sent and %d arrived; the last error is %v",
			batches*batchRecords, len(want), len(events), attempts[len(attempts)-1].err)
	}
	for i := range want {
		expect.Equal(t, "event", events[i], want[i])
	}
}
