// Package connector copies a historian's samples into a store. It has no HTTP code, because the
// client handles retries, pauses and limits. The connector only has to store each page with its
// position, and to resume after an outage. It imports the generated client and the runtime.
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

// minResumeDelay is the wait before a read is resumed, unless the source or the breaker asks for
// more.
const minResumeDelay = 500 * time.Millisecond

// Store keeps samples. It must be safe for concurrent use.
type Store interface {
	// Position returns where a tag's last saved page ended, or "" if there is none.
	Position(ctx context.Context, tag string) (paging.Position, error)
	// Save stores the samples and the position after them atomically, so that a restart neither loses
	// nor repeats a sample.
	Save(ctx context.Context, tag string, page paging.Page[abbkm.Sample]) error
}

// Connector reads one historian.
type Connector struct {
	Historian *abbkm.Client
	Store     Store
	Log       *slog.Logger
}

// Copy stores the samples of every tag from the given time on. Once it has the list of tags, it
// waits out the historian's outages until ctx ends.
func (c *Connector) Copy(ctx context.Context, from time.Time) error {
	var tags []string
	for tag, err := range c.Historian.ListTagsAll(ctx, nil) {
		if err != nil {
			return err
		}
		tags = append(tags, tag.ID)
	}
	// Start all tags at once. The client keeps to the historian's concurrency limit by itself.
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
		if !ok || !isTemporary(failure) {
			return fmt.Errorf("tag %s: %w", params.Tag, err)
		}
		c.Log.WarnContext(ctx, "read interrupted, to resume at the saved position", "tag", params.Tag, "error", err)
		select {
		case <-time.After(max(time.Until(failure.RetryAt), minResumeDelay)):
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

// isTemporary distinguishes an outage from a failure that needs a person, such as a wrong password.
func isTemporary(e *source.Error) bool {
	return errors.Is(e, source.ErrCircuitOpen) || errors.Is(e, source.ErrTimeout) || errors.Is(e, source.ErrConnection) ||
		e.StatusCode == http.StatusTooManyRequests || e.StatusCode >= http.StatusInternalServerError
}
