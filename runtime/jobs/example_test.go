package jobs_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/sturdy/sturdy/runtime/jobs"
)

func Example() {
	type reading struct {
		ID    int64
		Value float64
	}
	readings := jobs.NumberInput("readings", "5m", func(_ context.Context, last int64, emit jobs.Emit[reading]) (int64, error) {
		// A connector would call its client here, for what came after last.
		for _, r := range []reading{{last + 1, 20.5}, {last + 2, 21}} {
			if err := emit(r); err != nil {
				return 0, err
			}
			last = r.ID
		}
		return last, nil
	})

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	screen := jobs.Output{Name: "screen", Send: func(_ context.Context, batch jobs.Batch) error {
		defer stop() // a connector would go on until it gets a signal
		_, err := fmt.Printf("from %s:\n%s", batch.Input, batch.Lines)
		return err
	}}

	dir, _ := os.MkdirTemp("", "jobs")
	defer os.RemoveAll(dir)
	cfg := jobs.Config{Store: jobs.Store(filepath.Join(dir, "jobs.db"))}
	node, err := jobs.Open(ctx, cfg, jobs.Connector{Name: "plant", Inputs: []jobs.Input{readings}, Outputs: []jobs.Output{screen}})
	if err != nil {
		log.Print(err)
		return
	}
	defer node.Close()
	if err := node.Run(ctx); err != nil {
		log.Print(err)
	}
	// Output:
	// from readings:
	// {"ID":1,"Value":20.5}
	// {"ID":2,"Value":21}
}
