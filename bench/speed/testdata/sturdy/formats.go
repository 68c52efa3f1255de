package main

import (
	"context"

	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/sturdy/api"
)

// formatCall returns nil unless the job is one of those in formats.go.
func formatCall(c *api.Client, job *caller.Job) caller.Call {
	switch job.Call {
	case "put samples as XML":
		return caller.Send(job, func(ctx context.Context, b []api.Sample) error {
			return c.PutSamplesAsXML(ctx, &api.PutSamplesAsXMLParams{Body: b})
		})
	case "put notes":
		return caller.Send(job, func(ctx context.Context, b map[string]string) error {
			return c.PutNotes(ctx, &api.PutNotesParams{Body: b})
		})
	case "put attachment":
		return caller.Send(job, func(ctx context.Context, b api.Attachment) error {
			return c.PutAttachment(ctx, &api.PutAttachmentParams{Body: b})
		})
	case "put strings in a query":
		return caller.Send(job, func(ctx context.Context, l []string) error { return c.DeleteTags(ctx, &api.DeleteTagsParams{Name: l}) })
	case "put integers in a query":
		return caller.Send(job, func(ctx context.Context, l []int64) error { return c.DeleteTags(ctx, &api.DeleteTagsParams{ID: l}) })
	case "put strings in a header":
		return caller.Send(job, func(ctx context.Context, l []string) error {
			return c.DeleteTags(ctx, &api.DeleteTagsParams{XNames: l})
		})
	case "put integers in a header":
		return caller.Send(job, func(ctx context.Context, l []int64) error { return c.DeleteTags(ctx, &api.DeleteTagsParams{XIDs: l}) })
	case "trend":
		return get(c.GetTrend)
	case "notes":
		return get(c.GetNotes)
	}
	return nil
}
