// This program times oapi-codegen's client of shapes.yaml.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/oapi-codegen/api"
)

func main() { caller.Main(connect) }

func connect(job *caller.Job, transport http.RoundTripper) caller.Call {
	c := caller.Must(api.NewClientWithResponses(job.URL, api.WithHTTPClient(job.HTTPClient(transport))))

	if call := formatCall(c, job); call != nil {
		return call
	}
	switch job.Call {
	case "latest":
		return func(ctx context.Context) (any, error) {
			return caller.Must(c.GetLatestWithResponse(ctx, "TT-101")).JSON200, nil
		}
	case "samples":
		return func(ctx context.Context) (any, error) { return caller.Must(c.GetSamplesWithResponse(ctx)).JSON200, nil }
	case "issues":
		return func(ctx context.Context) (any, error) { return caller.Must(c.GetIssuesWithResponse(ctx)).JSON200, nil }
	case "assays":
		return func(ctx context.Context) (any, error) { return caller.Must(c.GetAssaysWithResponse(ctx)).JSON200, nil }
	case "alarms":
		return func(ctx context.Context) (any, error) {
			return variants(*caller.Must(c.GetAlarmsWithResponse(ctx)).JSON200, api.Alarm.ValueByDiscriminator), nil
		}
	case "figures":
		return func(ctx context.Context) (any, error) {
			return variants(*caller.Must(c.GetFiguresWithResponse(ctx)).JSON200, figure), nil
		}
	case "settings":
		return func(ctx context.Context) (any, error) {
			return variants(*caller.Must(c.GetSettingsWithResponse(ctx)).JSON200, setting), nil
		}
	case "put samples":
		return caller.Send(job, put(c.PutSamplesWithResponse))
	case "put issues":
		return caller.Send(job, put(c.PutIssuesWithResponse))
	case "put assays":
		return caller.Send(job, put(c.PutAssaysWithResponse))
	case "put alarms":
		return caller.Send(job, putVariants(put(c.PutAlarmsWithResponse), api.Alarm.ValueByDiscriminator))
	case "put figures":
		return caller.Send(job, putVariants(put(c.PutFiguresWithResponse), figure))
	case "put settings":
		return caller.Send(job, putVariants(put(c.PutSettingsWithResponse), setting))
	case "pages":
		return caller.Collect(func(ctx context.Context, keep func(api.Sample)) error {
			for params, more := (api.ListPagesParams{}), true; more; more = params.Cursor != nil {
				page := caller.Must(c.ListPagesWithResponse(ctx, &params)).JSON200
				for _, row := range page.Items {
					keep(row)
				}
				params.Cursor = page.NextCursor
			}
			return nil
		})
	case "issue pages":
		return caller.Collect(func(ctx context.Context, keep func(api.Issue)) error {
			for params, more := (api.ListIssuePagesParams{}), true; more; more = params.Cursor != nil {
				page := caller.Must(c.ListIssuePagesWithResponse(ctx, &params)).JSON200
				for _, row := range page.Items {
					keep(row)
				}
				params.Cursor = page.NextCursor
			}
			return nil
		})
	case "by offset":
		return caller.Count(func(ctx context.Context, offset, _ int) ([]api.Sample, int) {
			page := caller.Must(c.ListByOffsetWithResponse(ctx, &api.ListByOffsetParams{Offset: &offset})).JSON200
			return page.Items, *cmp.Or(page.Total, new(0))
		})
	case "by number":
		return caller.Count(func(ctx context.Context, _, number int) ([]api.Sample, int) {
			page := caller.Must(c.ListByNumberWithResponse(ctx, &api.ListByNumberParams{Page: &number})).JSON200
			return page.Items, *cmp.Or(page.Total, new(0))
		})
	case "lines":
		return lines(c.GetLines, "")
	case "events":
		return lines(c.GetEvents, "data: ")
	case "unmarshal row":
		return caller.Unmarshal[*api.Sample](job)
	}
	return caller.Unmarshal[*api.Page](job)
}

// variants decodes unions, which this client keeps as text until it is asked.
func variants[U any](unions []U, variant func(U) (any, error)) []any {
	values := make([]any, len(unions))
	for i, union := range unions {
		values[i] = caller.Must(variant(union))
	}
	return values
}

func figure(f api.Figure) (any, error) {
	if box, err := f.AsBox(); err != nil || box.Width != 0 {
		return box, err
	}
	return f.AsCircle()
}

func setting(s api.Setting) (any, error) {
	if text, _ := s.MarshalJSON(); text[0] == '"' {
		return s.AsSetting1()
	}
	return s.AsSetting0()
}

func put[B, R any](method func(context.Context, B, ...api.RequestEditorFn) (R, error)) func(context.Context, B) error {
	return func(ctx context.Context, body B) error {
		_, err := method(ctx, body)
		return err
	}
}

// putVariants starts from typed values, as the other clients do.
func putVariants[U any](send func(context.Context, []U) error, variant func(U) (any, error)) func(context.Context, []U) error {
	var once sync.Once
	var values []any
	return func(ctx context.Context, unions []U) error {
		once.Do(func() { values = variants(unions, variant) })
		for i, value := range values {
			switch union := any(&unions[i]).(type) {
			case *api.Alarm:
				caller.Must(0, either(value, union.FromLimit, union.FromTrip))
			case *api.Figure:
				caller.Must(0, either(value, union.FromBox, union.FromCircle))
			case *api.Setting:
				caller.Must(0, either(value, union.FromSetting0, union.FromSetting1))
			}
		}
		return send(ctx, unions)
	}
}

func either[A, B any](value any, first func(A) error, second func(B) error) error {
	if a, ok := value.(A); ok {
		return first(a)
	}
	return second(value.(B))
}

// lines reads a stream, for which this client only returns the response.
func lines(method func(context.Context, ...api.RequestEditorFn) (*http.Response, error), prefix string) caller.Call {
	return caller.Collect(func(ctx context.Context, keep func(api.Sample)) error {
		body := caller.Must(method(ctx)).Body
		defer body.Close()
		lines := bufio.NewScanner(body)
		for lines.Scan() {
			if text, ok := bytes.CutPrefix(lines.Bytes(), []byte(prefix)); ok {
				var row api.Sample
				caller.Must(0, json.Unmarshal(text, &row))
				keep(row)
			}
		}
		return lines.Err()
	})
}
