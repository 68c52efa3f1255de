// Package connector copies a historian's samples into a store. It holds no HTTP
// code: the client retries, waits and limits itself, and what is left to a connector
// is to store each page with its position, and to come back after an outage.
package connector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

// leastWait passes before a read is resumed, unless the source or the breaker asks for more.
const leastWait = 500 * time.Millisecond

// Store keeps samples. It must be safe for concurrent use.
type Store interface {
	// Position returns where a tag's last saved page ended, or "" if there is none.
	Position(ctx context.Context, tag string) (paging.Position, error)
	// Save keeps the samples and the position after them together or not at all,
	// so that a restart neither loses nor repeats a sample.
	Save(ctx context.Context, tag string, page paging.Page[abbkm.Sample]) error
}

// Connector reads one historian.
type Connector struct {
	Historian *abbkm.Client
	Store     Store
	Log       *slog.Logger
}

// Copy stores the samples of every tag from a time on. Once it has the tags, it
// outlasts the historian's outages for as long as ctx does.
func (c *Connector) Copy(ctx context.Context, from time.Time) error {
	var tags []string
	for tag, err := range c.Historian.ListTagsAll(ctx, nil) {
		if err != nil {
			return err
		}
		tags = append(tags, tag.ID)
	}
	// All at once: the client keeps to the historian's limit, however many call it.
	group, ctx := errgroup.WithContext(ctx)
	for _, tag := range tags {
		group.Go(func() error { return c.copyTag(ctx, &abbkm.ListSamplesParams{Tag: tag, From: &from}) })
	}
	return group.Wait()
}

func (c *Connector) copyTag(ctx context.Context, params *abbkm.ListSamplesParams) error {
	for {
		err := c.copyRest(ctx, params)
		if err == nil {
			return nil
		}
		failure, ok := errors.AsType[*source.Error](err)
		if !ok || !mayPass(failure) {
			return fmt.Errorf("tag %s: %w", params.Tag, err)
		}
		c.Log.WarnContext(ctx, "read interrupted, to resume at the saved position", "tag", params.Tag, "error", err)
		select {
		case <-time.After(max(time.Until(failure.RetryAt), leastWait)):
		case <-ctx.Done():
			return fmt.Errorf("tag %s: %w, after %w", params.Tag, ctx.Err(), err)
		}
	}
}

// copyRest stores the pages that follow the saved position.
func (c *Connector) copyRest(ctx context.Context, params *abbkm.ListSamplesParams) error {
	position, err := c.Store.Position(ctx, params.Tag)
	if err != nil {
		return err
	}
	for page, err := range c.Historian.ListSamplesPages(ctx, params, source.ResumeAt(position)) {
		if err != nil {
			return err
		}
		if err := c.Store.Save(ctx, params.Tag, page); err != nil {
			return err
		}
	}
	return nil
}

// mayPass tells an outage from a failure that needs a person, such as a wrong password.
func mayPass(e *source.Error) bool {
	return errors.Is(e, source.ErrCircuitOpen) || errors.Is(e, source.ErrTimeout) || errors.Is(e, source.ErrConnection) ||
		e.StatusCode == http.StatusTooManyRequests || e.StatusCode >= http.StatusInternalServerError
}
