// This program copies the events of events.yaml to a JSON Lines file for each page. It has no store,
// and does not wait for the disk.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/go-faster/jx"
	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/connector/ogen/api"
)

func main() {
	ctx, client := context.Background(), caller.Must(api.NewClient(os.Getenv("EVENTS_URL")))
	caller.Must(0, os.MkdirAll("out", 0o700))
	var out files
	if os.Getenv("EVENTS_PAGING") == "cursor" {
		for params, more := (api.ListByCursorParams{Limit: api.NewOptInt(1000)}), true; more; more = params.Cursor.Set {
			page := caller.Must(client.ListByCursor(ctx, params))
			out.write(page.Items)
			params.Cursor = page.NextCursor
		}
		return
	}
	for offset, total := 0, 1; offset < total; {
		page := caller.Must(client.ListByOffset(ctx, api.ListByOffsetParams{Offset: api.NewOptInt(offset), Limit: api.NewOptInt(1000)}))
		out.write(page.Items)
		offset, total = offset+len(page.Items), page.Total
	}
}

type files struct {
	count   int
	encoder jx.Encoder
	lines   []byte
}

// write renames each file into place, so that a reader never sees a part of it.
func (f *files) write(events []api.Event) {
	f.lines = f.lines[:0]
	for i := range events {
		f.encoder.Reset()
		events[i].Encode(&f.encoder)
		f.lines = append(append(f.lines, f.encoder.Bytes()...), '\n')
	}
	f.count++
	caller.Must(0, os.WriteFile("out/unfinished", f.lines, 0o600))
	caller.Must(0, os.Rename("out/unfinished", fmt.Sprintf("out/events-%07d.jsonl", f.count)))
}
