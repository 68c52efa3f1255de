// Package logconnector is a complete connector: it collects the message logs of an OData service.
// The program in cmd/logconnector runs it. Its configuration, connector.json, sends the logs to JSON
// Lines files and to Splunk.
package logconnector

import (
	"context"
	"time"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Name identifies the connector in its store, its console and its metrics.
const Name = "message-logs"

// Settings is the object "Settings" of the configuration.
type Settings struct {
	User     string
	Password connector.Secret
}

// Declare declares the source and the input. The input needs no retry, checkpoint or cleanup of its
// own: after an error, its records are dropped, and it is called again with the same range.
func Declare(c *connector.Connector, s Settings) error {
	logs, err := connector.Source(c, "logs", messagelogs.New, messagelogs.WithBasicAuth(s.User, string(s.Password)))
	if err != nil {
		return err
	}
	c.Input(jobs.TimeInput("logs", "5m", func(ctx context.Context, from, to time.Time, emit jobs.Emit[messagelogs.MessageLog]) error {
		filter := "LogEnd ge " + wire.ODataDateTime(from) + " and LogEnd lt " + wire.ODataDateTime(to)
		for log, err := range logs.GetMessageLogsAll(ctx, &messagelogs.GetMessageLogsParams{Filter: &filter}) {
			if err != nil {
				return err
			}
			if err := emit(log); err != nil {
				return err
			}
		}
		return nil
	}))
	return nil
}
