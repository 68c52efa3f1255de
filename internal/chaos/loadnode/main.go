//go:build chaos

// Loadnode is a connector that calls each of its sources as often as the limits allow.
package main

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

type settings struct {
	Node    string
	Sources []string
}

func main() { connector.Main("load", declare) }

func declare(c *connector.Connector, s settings) error {
	var stopping atomic.Bool
	c.Go(func(ctx context.Context, _ *jobs.Node) error {
		<-ctx.Done()
		stopping.Store(true)
		return nil
	})
	c.Output(jobs.Output{Name: "none", Send: func(context.Context, jobs.Batch) error { return nil }})
	for _, name := range s.Sources {
		client, err := connector.Source(c, name, messagelogs.New, messagelogs.WithBasicAuth(s.Node, "password"))
		if err != nil {
			return err
		}
		// Health checks are exempt from the limits that the test measures, so send none.
		c.HealthCheck(name, func(context.Context) error { return nil })
		// Each node has inputs of its own, so that all are busy however the cluster hands out jobs.
		c.Input(jobs.NewInput(s.Node+"-"+name, "1h", func(ctx context.Context, _ jobs.Emit[int]) error {
			var callers sync.WaitGroup
			for range 5 { // more than any source of the test allows
				callers.Go(func() {
					for ctx.Err() == nil && !stopping.Load() {
						_, _ = client.GetMessageLogs(ctx, nil) // the test's server sees the outcome
					}
				})
			}
			callers.Wait()
			return nil
		}))
	}
	return nil
}
