package jobs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func messageLog(i int) messagelogs.MessageLog {
	at := time.UnixMilli(1767225600000 + int64(i)*37).UTC()
	return messagelogs.MessageLog{
		MessageGUID: new(fmt.Sprintf("AGd%025x", uint64(i)*2654435761)), CorrelationID: new(fmt.Sprintf("AGc%025x", i/3)),
		IntegrationFlowName: new("Replicate_Orders"), Status: new(messagelogs.MessageLogStatusCompleted),
		LogStart: &at, LogEnd: new(at.Add(time.Second)), PayloadSize: new(int64(i % 9973)),
	}
}

// BenchmarkMove takes message logs from an input, through the store, to an output that
// counts them.
func BenchmarkMove(b *testing.B) {
	for _, c := range []struct {
		name           string
		records, tasks int
		move           func(b *testing.B, records, tasks int)
	}{
		{"100,000 records", 100_000, 1, move},
		{"1,000,000 records", 1_000_000, 1, move},
		{"1,000 tasks of 10 records", 10_000, 1000, move},
		{"1,000,000 records on River alone", 1_000_000, 1, moveOnRiver},
	} {
		b.Run(c.name, func(b *testing.B) {
			defer measurePeakMemory(b)()
			for b.Loop() {
				c.move(b, c.records, c.tasks)
			}
			b.ReportMetric(float64(c.records*b.N)/b.Elapsed().Seconds(), "records/s")
		})
	}
}

// measurePeakMemory resets the peak memory of the process, and returns a function that reports it. It
// works only on Linux.
func measurePeakMemory(b *testing.B) (report func()) {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600) // if it fails, the figure is only too high
	return func() {
		status, _ := os.ReadFile("/proc/self/status")
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var peak float64
		if _, err := fmt.Sscan(rest, &peak); err == nil {
			b.ReportMetric(peak*1024/1e6, "peak-MB")
		}
	}
}

// countdown returns a context that ends once the calls of count add up to the number of records.
func countdown(b *testing.B, records int) (_ context.Context, count func(int)) {
	ctx, done := context.WithCancel(b.Context())
	var counted atomic.Int64
	b.Cleanup(func() { expect.Equal(b, "records", counted.Load(), int64(records)) })
	return ctx, func(n int) {
		if counted.Add(int64(n)) >= int64(records) {
			done()
		}
	}
}

func move(b *testing.B, records, tasks int) {
	const taskSeconds = 3600
	start := time.Now().Unix() - 60 - int64(tasks)*taskSeconds
	in := jobs.TimeInput("logs", onlyOnce, func(_ context.Context, from, to time.Time, emit jobs.Emit[messagelogs.MessageLog]) error {
		index := func(t time.Time) int { return min(int(t.Unix()-start)*records/(tasks*taskSeconds), records) }
		for i := index(from); i < index(to); i++ {
			if err := emit(messageLog(i)); err != nil {
				return err
			}
		}
		return nil
	})
	in.Settings.StartTime, in.Settings.SplitSeconds = rfc3339(start), new(taskSeconds)
	ctx, count := countdown(b, records)
	out := jobs.Output{Name: "count", Send: func(_ context.Context, batch jobs.Batch) error {
		count(batch.Len())
		return nil
	}}
	f := &fixture{TB: b}
	n, err := jobs.Open(ctx, jobs.Config{Store: newStore(b)}, jobs.Connector{Name: "test", Inputs: []jobs.Input{in}, Outputs: []jobs.Output{out}})
	expect.NoError(f, err)
	defer n.Close()
	expect.NoError(f, n.Run(ctx))
}

// A riverBatch holds its records as text, which the stores take far quicker than as JSON.
type riverBatch struct{ Lines string }

func (riverBatch) Kind() string { return "batch" }

// moveOnRiver is what a connector would do without this package: one transaction that
// inserts a job for each 1,000 records, and one worker.
func moveOnRiver(b *testing.B, records, _ int) {
	f := &fixture{TB: b, store: newStore(b), takeoverSeconds: 20}
	n, err := f.tryOpen(``, countingInput())
	expect.NoError(f, err)
	defer n.Close()
	ctx, count := countdown(b, records)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[riverBatch]) error {
		count(strings.Count(job.Args.Lines, "\n"))
		return nil
	}))
	client, err := river.NewClient(jobs.Driver(n), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}}, FetchCooldown: time.Millisecond,
	})
	expect.NoError(f, err)
	tx, err := jobs.DB(n).Begin()
	expect.NoError(f, err)
	for first := 0; first < records; first += 1000 {
		var lines strings.Builder
		encoder := json.NewEncoder(&lines)
		for i := range 1000 {
			if err := encoder.Encode(messageLog(first + i)); err != nil {
				b.Fatal(err)
			}
		}
		_, err := client.InsertTx(ctx, tx, riverBatch{lines.String()}, nil)
		expect.NoError(f, err)
	}
	expect.NoError(f, tx.Commit())
	expect.NoError(f, client.Start(ctx))
	<-client.Stopped()
}
