// Package logconnector is a complete connector: it collects the message logs of an
// OData service, and sends them to JSON Lines files and to Splunk. The program in
// cmd/logconnector runs it, and connector.json is its configuration.
package logconnector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/jsonl"
	"github.com/sturdy/sturdy/runtime/jobs/splunk"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// A Connector is one node, with the clients that it calls.
type Connector struct {
	*jobs.Node
	logs *messagelogs.Client
	hec  *splunk.Client
}

// Open fails if a setting is invalid, or if the output directory or the store cannot be used. The
// source and Splunk may be down. alert is called for each job that runs out of retries.
func Open(ctx context.Context, cfg Config, log *slog.Logger, alert func(string)) (*Connector, error) {
	files, err := jsonl.Output("files", cfg.Folder)
	if err != nil {
		return nil, err
	}
	logs, err := messagelogs.New(cfg.Source, messagelogs.WithBasicAuth(cfg.User, cfg.Password))
	if err != nil {
		return nil, err
	}
	cfg.Splunk.Time = splunk.TimeOf(logEndTime)
	hec, err := splunk.New(cfg.Splunk, cfg.SplunkToken)
	if err != nil {
		return nil, errors.Join(err, logs.Close())
	}
	c := &Connector{logs: logs, hec: hec}
	c.Node, err = jobs.Open(ctx, cfg.Jobs, jobs.Connector{
		Name:        "message-logs",
		Inputs:      []jobs.Input{jobs.TimeInput("logs", "5m", c.collect)},
		Outputs:     []jobs.Output{files, hec.Output("splunk")},
		Sources:     map[string]*source.Source{"logs": logs.Source(), "splunk": hec.Source()},
		Logger:      log,
		OnExhausted: func(_ context.Context, e jobs.Exhausted) { alert(describe(e)) },
	})
	if err != nil {
		return nil, errors.Join(err, logs.Close(), hec.Close())
	}
	return c, nil
}

// Close closes the store and the clients. Call it after Run has returned.
func (c *Connector) Close() error {
	return errors.Join(c.Node.Close(), c.logs.Close(), c.hec.Close())
}

// collect needs no retry, checkpoint or cleanup of its own. After an error, the records that it has
// emitted are dropped, and it is called again with the same range.
func (c *Connector) collect(ctx context.Context, from, to time.Time, emit jobs.Emit[messagelogs.MessageLog]) error {
	filter := "LogEnd ge " + wire.ODataDateTime(from) + " and LogEnd lt " + wire.ODataDateTime(to)
	for log, err := range c.logs.GetMessageLogsAll(ctx, &messagelogs.GetMessageLogsParams{Filter: &filter}) {
		if err != nil {
			return err
		}
		if err := emit(log); err != nil {
			return err
		}
	}
	return nil
}

func logEndTime(log messagelogs.MessageLog) time.Time {
	if log.LogEnd == nil {
		return time.Time{}
	}
	return *log.LogEnd
}

func describe(e jobs.Exhausted) string {
	if e.Batch != "" {
		return fmt.Sprintf("%s gave up batch %s, which is kept until it is sent again: %v", e.Output, e.Batch, e.Err)
	}
	return fmt.Sprintf("%s gave up %s to %s, which its next run tries again: %v", e.Input, e.From.Format(time.RFC3339),
		e.To.Format(time.RFC3339), e.Err)
}
