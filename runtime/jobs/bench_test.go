package jobs_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// BenchmarkRecords moves one result of message logs from an input, through the store,
// to an output that counts them. It reports the peak of the memory that Go holds, and
// on Linux that of the process, which includes SQLite's.
func BenchmarkRecords(b *testing.B) {
	for _, records := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			runtime.GC()
			var peak uint64
			for b.Loop() {
				peak = max(peak, move(b, records))
			}
			b.ReportMetric(float64(records*b.N)/b.Elapsed().Seconds(), "records/s")
			b.ReportMetric(float64(peak)/1e6, "peak-Go-MB")
			if resident, ok := peakResident(); ok {
				b.ReportMetric(resident/1e6, "peak-RSS-MB")
			}
		})
	}
}

func move(b *testing.B, records int) (peak uint64) {
	in := jobs.NewInput("logs", never, func(_ context.Context, emit jobs.Emit[messagelogs.MessageLog]) error {
		for i := range records {
			at := time.UnixMilli(1767225600000 + int64(i)*37).UTC()
			err := emit(messagelogs.MessageLog{
				MessageGUID: new(fmt.Sprintf("AGd%025x", i*2654435761)), CorrelationID: new(fmt.Sprintf("AGc%025x", i/3)), IntegrationFlowName: new("Replicate_Orders"),
				Status: new(messagelogs.MessageLogStatusCompleted), LogStart: &at, LogEnd: new(at.Add(time.Second)), PayloadSize: new(int64(i % 9973)),
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	ctx, done := context.WithCancel(b.Context())
	defer done()
	left := records
	out := jobs.Output{Name: "count", Send: func(_ context.Context, batch jobs.Batch) error {
		if left -= batch.Len(); left <= 0 {
			done()
		}
		return nil
	}}
	n, err := jobs.Open(ctx, jobs.Config{Store: newStore(b)}, jobs.Connector{Inputs: []jobs.Input{in}, Outputs: []jobs.Output{out}})
	if err != nil {
		b.Fatal(err)
	}
	defer n.Close()
	ended := make(chan error)
	go func() { ended <- n.Run(ctx) }()
	for held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}; ; {
		metrics.Read(held)
		peak = max(peak, held[0].Value.Uint64()-held[1].Value.Uint64())
		select {
		case err := <-ended:
			if err != nil || left != 0 {
				b.Fatalf("%d records are missing, and the error is %v", left, err)
			}
			return peak
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func peakResident() (bytes float64, ok bool) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err := fmt.Sscan(rest, &bytes)
	return bytes * 1024, err == nil
}
