// This connector collects the events of events.yaml.
package main

import (
	"context"

	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"

	"clients/connector/sturdy/api"
)

type settings struct{ Paging string }

func main() { connector.Main("events", declare) }

func declare(c *connector.Connector, s settings) error {
	client, err := connector.Source(c, "events", api.New)
	if err != nil {
		return err
	}
	c.Input(jobs.NewInput("events", "24h", func(ctx context.Context, emit jobs.Emit[api.Event]) error {
		events := client.ListByOffsetAll(ctx, &api.ListByOffsetParams{Limit: new(int64(1000))})
		if s.Paging == "cursor" {
			events = client.ListByCursorAll(ctx, &api.ListByCursorParams{Limit: new(int64(1000))})
		}
		for event, err := range events {
			if err != nil {
				return err
			}
			if err := emit(event); err != nil {
				return err
			}
		}
		return nil
	}))
	return nil
}
