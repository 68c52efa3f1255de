package source_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// What the generator would write for a small API.
type (
	tag struct {
		ID    string     `json:"id"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	problem struct {
		Title string     `json:"title"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	tagParams struct {
		ID    string  `path:"id"`
		Trace *string `header:"X-Trace"`
	}
	noParams struct{}
)

var (
	okJSON = source.Response{Status: "200", Media: "application/json"}
	getTag = source.Op[*tagParams, *tag]{
		Name: "GetTag", Method: "GET", Path: "/tags/{id}",
		Responses: []source.Response{okJSON, {Status: "4XX", Body: (*problem)(nil)}},
	}
	listTags = source.Op[*noParams, []tag]{Name: "ListTags", Method: "GET", Path: "/tags", Responses: []source.Response{okJSON}}
	reset    = source.Op[*noParams, source.NoContent]{Name: "Reset", Method: "POST", Path: "/reset", Responses: []source.Response{{Status: "204"}}}
	download = source.Op[*noParams, io.ReadCloser]{
		Name: "Download", Method: "GET", Path: "/file",
		Responses: []source.Response{{Status: "200", Media: "application/octet-stream", Format: wire.FormatBinary}},
	}
)

// network gives every request one response, and keeps the requests.
type network struct {
	status      int
	contentType string
	body        string
	// cut makes the body fail after its last byte.
	cut  bool
	seen []*http.Request
}

func answering(status int, body string) *network {
	return &network{status: status, contentType: "application/json", body: body}
}

func (n *network) RoundTrip(req *http.Request) (*http.Response, error) {
	n.seen = append(n.seen, req)
	var body io.Reader = strings.NewReader(n.body)
	if n.cut {
		body = io.MultiReader(body, iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	header := http.Header{"Content-Type": {n.contentType}, "Set-Cookie": {"session=cookie-secret"}}
	return &http.Response{StatusCode: n.status, Header: header, Body: io.NopCloser(body), ContentLength: -1, Request: req}, nil
}

func connect(t *testing.T, n *network, opts ...source.Option) *source.Conn {
	t.Helper()
	return connectTo(t, &source.API{Name: "plant"}, "https://plant.test/api", n, opts...)
}

func connectTo(t *testing.T, api *source.API, baseURL string, n *network, opts ...source.Option) *source.Conn {
	t.Helper()
	c, err := source.Connect(api, source.Config{BaseURL: baseURL}, append(opts, source.WithTransport(n)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func readTag(t *testing.T, c *source.Conn, opts ...source.CallOption) (*tag, error) {
	return source.Call(t.Context(), c, &getTag, &tagParams{ID: "TT-1"}, opts)
}

// fails checks that err is a *source.Error whose message holds the text.
func fails(t *testing.T, err error, text string) {
	t.Helper()
	if detailsOf(err) == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want a *source.Error with %q", err, text)
	}
}

func detailsOf(err error) *source.Error {
	e, _ := errors.AsType[*source.Error](err)
	return e
}
