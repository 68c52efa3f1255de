// This program times sturdy's client of shapes.yaml.
package main

import (
	"context"
	"iter"
	"net/http"

	"github.com/sturdy/sturdy/bench/speed/caller"
	"github.com/sturdy/sturdy/runtime/source"

	"clients/sturdy/api"
)

func main() { caller.Main(connect) }

func connect(job *caller.Job, transport http.RoundTripper) caller.Call {
	// The rate limit is the one policy that is off by default. This one never binds.
	cfg := source.Config{BaseURL: job.URL}
	cfg.RequestsPerSecond, cfg.MaxConcurrentRequests = new(1e9), new(max(4, job.Callers))
	var opts []source.Option
	if transport != nil {
		opts = append(opts, source.WithTransport(transport))
	}
	c := caller.Must(api.New(cfg, opts...))

	if call := formatCall(c, job); call != nil {
		return call
	}
	switch job.Call {
	case "latest":
		return func(ctx context.Context) (any, error) { return c.GetLatest(ctx, &api.GetLatestParams{Tag: "TT-101"}) }
	case "samples":
		return get(c.GetSamples)
	case "issues":
		return get(c.GetIssues)
	case "assays":
		return get(c.GetAssays)
	case "alarms":
		return get(c.GetAlarms)
	case "figures":
		return get(c.GetFigures)
	case "settings":
		return get(c.GetSettings)
	case "put samples":
		return caller.Send(job, func(ctx context.Context, b []api.Sample) error {
			return c.PutSamples(ctx, &api.PutSamplesParams{Body: b})
		})
	case "put issues":
		return caller.Send(job, func(ctx context.Context, b []api.Issue) error { return c.PutIssues(ctx, &api.PutIssuesParams{Body: b}) })
	case "put assays":
		return caller.Send(job, func(ctx context.Context, b []map[string]float64) error {
			return c.PutAssays(ctx, &api.PutAssaysParams{Body: b})
		})
	case "put alarms":
		return caller.Send(job, func(ctx context.Context, b []api.Alarm) error { return c.PutAlarms(ctx, &api.PutAlarmsParams{Body: b}) })
	case "put figures":
		return caller.Send(job, func(ctx context.Context, b []api.Figure) error {
			return c.PutFigures(ctx, &api.PutFiguresParams{Body: b})
		})
	case "put settings":
		return caller.Send(job, func(ctx context.Context, b []api.Setting) error {
			return c.PutSettings(ctx, &api.PutSettingsParams{Body: b})
		})
	case "pages":
		return each(c.ListPagesAll)
	case "issue pages":
		return each(c.ListIssuePagesAll)
	case "by offset":
		return each(c.ListByOffsetAll)
	case "by number":
		return each(c.ListByNumberAll)
	case "lines":
		return each(c.GetLines)
	case "events":
		return caller.Collect(func(ctx context.Context, keep func(api.Sample)) error {
			for event, err := range c.GetEvents(ctx, nil) {
				if err != nil {
					return err
				}
				keep(event.Data)
			}
			return nil
		})
	case "unmarshal row":
		return caller.Unmarshal[*api.Sample](job)
	}
	return caller.Unmarshal[*api.Page](job)
}

func get[P, R any](method func(context.Context, *P, ...source.CallOption) (R, error)) caller.Call {
	return func(ctx context.Context) (any, error) { return method(ctx, nil) }
}

func each[P, T any](method func(context.Context, *P, ...source.CallOption) iter.Seq2[T, error]) caller.Call {
	return caller.Collect(func(ctx context.Context, keep func(T)) error {
		for row, err := range method(ctx, nil) {
			if err != nil {
				return err
			}
			keep(row)
		}
		return nil
	})
}
