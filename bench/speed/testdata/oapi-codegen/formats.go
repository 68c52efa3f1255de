// url.ParseQuery refuses more than 10,000 pairs by default.
//go:debug urlmaxqueryparams=0

package main

import (
	"bytes"
	"context"
	"encoding/xml"
	"net/url"
	"strconv"
	"time"

	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/oapi-codegen/api"
)

// formatCall returns nil unless the job is one of those in formats.go. The client leaves XML and
// form responses to its user, so those calls use the standard library.
func formatCall(c *api.ClientWithResponses, job *caller.Job) caller.Call {
	deleteTags := func(ctx context.Context, params api.DeleteTagsParams) error {
		_, err := c.DeleteTagsWithResponse(ctx, &params)
		return err
	}
	switch job.Call {
	case "put samples as XML":
		return caller.Send(job, func(ctx context.Context, rows []xmlSample) error {
			body := caller.Must(xml.Marshal(xmlSamples{Rows: rows}))
			_, err := c.PutSamplesAsXMLWithBodyWithResponse(ctx, "application/xml", bytes.NewReader(body))
			return err
		})
	case "put notes":
		return caller.Send(job, put(c.PutNotesWithResponse))
	case "put attachment":
		return caller.Send(job, put(c.PutAttachmentWithResponse))
	case "put strings in a query":
		return caller.Send(job, func(ctx context.Context, l []string) error { return deleteTags(ctx, api.DeleteTagsParams{Name: &l}) })
	case "put integers in a query":
		return caller.Send(job, func(ctx context.Context, l []int64) error { return deleteTags(ctx, api.DeleteTagsParams{Id: &l}) })
	case "put strings in a header":
		return caller.Send(job, func(ctx context.Context, l []string) error { return deleteTags(ctx, api.DeleteTagsParams{XNames: &l}) })
	case "put integers in a header":
		return caller.Send(job, func(ctx context.Context, l []int64) error { return deleteTags(ctx, api.DeleteTagsParams{XIds: &l}) })
	case "trend":
		return func(ctx context.Context) (any, error) {
			return readTrend(caller.Must(url.ParseQuery(string(caller.Must(c.GetTrendWithResponse(ctx)).Body)))), nil
		}
	case "notes":
		return func(ctx context.Context) (any, error) {
			form := caller.Must(url.ParseQuery(string(caller.Must(c.GetNotesWithResponse(ctx)).Body)))
			notes := make(map[string]string, len(form))
			for name, values := range form {
				notes[name] = values[0]
			}
			return notes, nil
		}
	}
	return nil
}

type xmlSamples struct {
	XMLName xml.Name    `xml:"samples"`
	Rows    []xmlSample `xml:"Sample"`
}

type xmlSample struct {
	Tag       string    `xml:"tag"`
	Timestamp time.Time `xml:"timestamp"`
	Value     float64   `xml:"value"`
	Good      *bool     `xml:"good"`
	Unit      *string   `xml:"unit"`
	Sequence  int64     `xml:"sequence"`
}

func readTrend(form url.Values) api.Trend {
	trend := api.Trend{Tag: form.Get("tag"), Time: make([]time.Time, len(form["time"])), Value: make([]float64, len(form["value"]))}
	for i, text := range form["time"] {
		trend.Time[i] = caller.Must(time.Parse(time.RFC3339, text))
	}
	for i, text := range form["value"] {
		trend.Value[i] = caller.Must(strconv.ParseFloat(text, 64))
	}
	return trend
}
