package main

import (
	"context"

	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/ogen/api"
)

// formatCall returns nil unless the job is one of those in formats.go.
func formatCall(c *api.Client, job *caller.Job) caller.Call {
	switch job.Call {
	case "put notes":
		return caller.Send(job, c.PutNotes)
	case "put attachment":
		return caller.Send(job, c.PutAttachment)
	case "put strings in a query":
		return caller.Send(job, func(ctx context.Context, l []string) error { return c.DeleteTags(ctx, api.DeleteTagsParams{Name: l}) })
	case "put integers in a query":
		return caller.Send(job, func(ctx context.Context, l []int64) error { return c.DeleteTags(ctx, api.DeleteTagsParams{ID: l}) })
	case "put strings in a header":
		return caller.Send(job, func(ctx context.Context, l []string) error { return c.DeleteTags(ctx, api.DeleteTagsParams{XNames: l}) })
	case "put integers in a header":
		return caller.Send(job, func(ctx context.Context, l []int64) error { return c.DeleteTags(ctx, api.DeleteTagsParams{XIds: l}) })
	}
	return nil
}
