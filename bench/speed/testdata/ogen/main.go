// This program times ogen's client of shapes.yaml.
package main

import (
	"bufio"
	"bytes"
	"context"
	"net/http"

	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/ogen/api"
)

func main() { caller.Main(connect) }

func connect(job *caller.Job, transport http.RoundTripper) caller.Call {
	c := caller.Must(api.NewClient(job.URL, api.WithClient(job.HTTPClient(transport))))

	if call := formatCall(c, job); call != nil {
		return call
	}
	switch job.Call {
	case "latest":
		return func(ctx context.Context) (any, error) { return c.GetLatest(ctx, api.GetLatestParams{Tag: "TT-101"}) }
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
		return caller.Send(job, c.PutSamples)
	case "put issues":
		return caller.Send(job, c.PutIssues)
	case "put assays":
		return caller.Send(job, c.PutAssays)
	case "put alarms":
		return caller.Send(job, c.PutAlarms)
	case "put figures":
		return caller.Send(job, c.PutFigures)
	case "put settings":
		return caller.Send(job, c.PutSettings)
	case "pages":
		return caller.Collect(func(ctx context.Context, keep func(api.Sample)) error {
			for params, more := (api.ListPagesParams{}), true; more; more = params.Cursor.Set {
				page := caller.Must(c.ListPages(ctx, params))
				for _, row := range page.Items {
					keep(row)
				}
				params.Cursor = page.NextCursor
			}
			return nil
		})
	case "issue pages":
		return caller.Collect(func(ctx context.Context, keep func(api.Issue)) error {
			for params, more := (api.ListIssuePagesParams{}), true; more; more = params.Cursor.Set {
				page := caller.Must(c.ListIssuePages(ctx, params))
				for _, row := range page.Items {
					keep(row)
				}
				params.Cursor = page.NextCursor
			}
			return nil
		})
	case "by offset":
		return caller.Count(func(ctx context.Context, offset, _ int) ([]api.Sample, int) {
			page := caller.Must(c.ListByOffset(ctx, api.ListByOffsetParams{Offset: api.NewOptInt(offset)}))
			return page.Items, page.Total.Value
		})
	case "by number":
		return caller.Count(func(ctx context.Context, _, number int) ([]api.Sample, int) {
			page := caller.Must(c.ListByNumber(ctx, api.ListByNumberParams{Page: api.NewOptInt(number)}))
			return page.Items, page.Total.Value
		})
	case "lines":
		return caller.Collect(func(ctx context.Context, keep func(api.Sample)) error {
			lines := bufio.NewScanner(caller.Must(c.GetBytes(ctx)))
			for lines.Scan() {
				var row api.Sample
				caller.Must(0, row.UnmarshalJSON(lines.Bytes()))
				keep(row)
			}
			return lines.Err()
		})
	case "events":
		// The stream would connect again at its end, so this stops before that.
		count := bytes.Count(job.Responses[""], []byte("\n\n"))
		return caller.Collect(func(ctx context.Context, keep func(api.Sample)) error {
			events := caller.Must(c.GetEvents(ctx))
			for range count {
				keep(caller.Must(events.Next(ctx)).Data)
			}
			return events.Close()
		})
	case "unmarshal row":
		return caller.Unmarshal[*api.Sample](job)
	}
	return caller.Unmarshal[*api.Page](job)
}

func get[R any](method func(context.Context) (R, error)) caller.Call {
	return func(ctx context.Context) (any, error) { return method(ctx) }
}
