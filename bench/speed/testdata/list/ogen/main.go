// This program times ogen's client of a spec whose only operation is "list".
package main

import (
	"context"
	"net/http"

	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/list/api"
)

func main() { caller.Main(connect) }

func connect(job *caller.Job, transport http.RoundTripper) caller.Call {
	c := caller.Must(api.NewClient(job.URL, api.WithClient(job.HTTPClient(transport))))
	return func(ctx context.Context) (any, error) { return c.List(ctx) }
}
