package connector

import (
	"context"
	"errors"
	"time"
)

// WatchHealth reports the historian's health at each interval until ctx ends; nil means healthy. The
// spec marks GetAvailability as the health check, so it is sent even while the breaker is open, and
// its failures do not open the breaker.
func (c *Connector) WatchHealth(ctx context.Context, interval time.Duration, report func(error)) {
	for ticks := time.Tick(interval); ; {
		availability, err := c.Historian.GetAvailability(ctx, nil)
		if ctx.Err() != nil {
			return
		}
		if err == nil && !availability.Available {
			err = errors.New("the historian says that it cannot answer queries")
		}
		report(err)
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
