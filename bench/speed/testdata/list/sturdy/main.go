// This program times sturdy's client of a spec whose only operation is "list".
package main

import (
	"context"
	"net/http"

	"github.com/sturdy/sturdy/bench/speed/caller"
	"github.com/sturdy/sturdy/runtime/source"

	"clients/list/api"
)

func main() { caller.Main(connect) }

func connect(job *caller.Job, transport http.RoundTripper) caller.Call {
	cfg := source.Config{BaseURL: job.URL}
	cfg.RequestsPerSecond = new(1e9)
	c := caller.Must(api.New(cfg, source.WithTransport(transport)))
	return func(ctx context.Context) (any, error) { return c.List(ctx, nil) }
}
