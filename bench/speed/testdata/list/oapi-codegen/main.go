// This program times oapi-codegen's client of a spec whose only operation is "list".
package main

import (
	"context"
	"net/http"

	"github.com/sturdy/sturdy/bench/speed/caller"

	"clients/list/api"
)

func main() { caller.Main(connect) }

func connect(job *caller.Job, transport http.RoundTripper) caller.Call {
	c := caller.Must(api.NewClientWithResponses(job.URL, api.WithHTTPClient(job.HTTPClient(transport))))
	return func(ctx context.Context) (any, error) { return caller.Must(c.ListWithResponse(ctx)).JSON200, nil }
}
