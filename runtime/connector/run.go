package connector

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// run is the command run.
func (p *program) run(ctx context.Context) error {
	c := &Connector{running: true}
	return p.withConnector(c, func() error { return c.run(ctx) })
}

func (c *Connector) run(ctx context.Context) (err error) {
	// The port comes first, so that a mistake there, or a second copy of the program, changes no store.
	server, err := c.listen()
	if err != nil {
		return err
	}
	defer server.close()
	node, err := jobs.Open(ctx, c.file.Jobs, c.jobs)
	if err != nil {
		return ignoreStop(ctx, err)
	}
	defer func() { err = errors.Join(err, node.Close()) }()

	group, ctx := errgroup.WithContext(ctx)
	if server != nil {
		reporter := &health.Reporter{Summary: node.Summary, Sources: c.healthSources(), MaxOverdue: seconds(*c.file.Health.MaxOverdueSeconds)}
		handler, err := c.handler(node, reporter)
		if err != nil {
			return err
		}
		group.Go(func() error { return server.serve(ctx, handler) })
	}
	group.Go(func() error { return node.Run(ctx) })
	for _, s := range c.sources {
		group.Go(func() error {
			s.Watch(ctx, seconds(*c.file.Health.IntervalSeconds), c.log, func(since time.Time) {
				_ = node.SourceIsBack(ctx, s.Name, since) // the next check tries again, and the node reports a failing store
			})
			return nil
		})
	}
	for _, do := range c.background {
		group.Go(func() error { return ignoreStop(ctx, do(ctx, node)) })
	}
	c.log.Info("running", "connector", c.jobs.Name, "version", buildVersions().program, "store", c.file.Jobs.Store)
	if err := group.Wait(); err != nil {
		return err
	}
	c.log.Info("stopped")
	return nil
}

// ignoreStop drops an error that only says that ctx has ended.
func ignoreStop(ctx context.Context, err error) error {
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		return nil
	}
	return err
}
