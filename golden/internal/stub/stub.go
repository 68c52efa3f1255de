// Package stub replaces the network under a golden case's client. It records requests and returns
// the responses that the test has set.
package stub

import (
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/source"
)

// Source records the last request. It responds with 204 until the test sets another response.
type Source struct {
	// URL, Header and Body are those of the last request.
	URL    *url.URL
	Header http.Header
	Body   string

	t            *testing.T
	method       string
	status       int
	header       http.Header
	responseBody string
}

// Constructor is the New of a generated package.
type Constructor[C io.Closer] func(source.Config, ...source.Option) (C, error)

// Connect returns a client that never retries, and the source that it calls.
func Connect[C io.Closer](t *testing.T, newClient Constructor[C], opts ...source.Option) (C, *Source) {
	t.Helper()
	return ConnectTo(t, "https://source.test", newClient, opts...)
}

// ConnectTo is Connect with a base URL, which is never dialled.
func ConnectTo[C io.Closer](t *testing.T, baseURL string, newClient Constructor[C], opts ...source.Option) (C, *Source) {
	t.Helper()
	s := &Source{t: t, status: http.StatusNoContent, header: http.Header{}}
	cfg := source.Config{BaseURL: baseURL}
	cfg.MaxRetries = new(0)
	client, err := newClient(cfg, append(opts, source.WithTransport(s))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client, s
}

// Respond sets the response to later requests, and returns its headers for the test to add to.
func (s *Source) Respond(status int, contentType, body string) http.Header {
	s.status, s.header, s.responseBody = status, http.Header{"Content-Type": {contentType}}, body
	return s.header
}

// RespondJSON is Respond for application/json.
func (s *Source) RespondJSON(status int, body string) http.Header {
	return s.Respond(status, "application/json", body)
}

// RoundTrip implements [http.RoundTripper].
func (s *Source) RoundTrip(req *http.Request) (*http.Response, error) {
	s.method, s.URL, s.Header, s.Body = req.Method, req.URL, req.Header.Clone(), ""
	if req.Body != nil {
		defer req.Body.Close()
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
		s.Body = string(body)
	}
	return &http.Response{
		StatusCode: s.status, Header: s.header.Clone(), Request: req,
		Body: io.NopCloser(strings.NewReader(s.responseBody)), ContentLength: int64(len(s.responseBody)),
	}, nil
}

// WantRequest checks the last request's method and target, as in "GET /tags?a=1&b=2", byte for
// byte. Only the order of query parameters with different names may differ.
func (s *Source) WantRequest(want string) {
	s.t.Helper()
	if s.URL == nil {
		s.t.Fatalf("nothing was sent, want %s", want)
	}
	if got := s.method + " " + s.URL.RequestURI(); sortedByName(got) != sortedByName(want) {
		s.t.Errorf("sent %s, want %s", got, want)
	}
}

func sortedByName(line string) string {
	start, query, found := strings.Cut(line, "?")
	if !found {
		return line
	}
	pairs := strings.Split(query, "&")
	slices.SortStableFunc(pairs, func(a, b string) int {
		return strings.Compare(strings.Split(a, "=")[0], strings.Split(b, "=")[0])
	})
	return start + "?" + strings.Join(pairs, "&")
}

// Part is one part of a multipart body.
type Part struct{ Name, FileName, ContentType, Content string }

// Parts reads the last request as multipart/form-data, in the order of the parts' names.
func (s *Source) Parts() []Part {
	s.t.Helper()
	mediaType, params, err := mime.ParseMediaType(s.Header.Get("Content-Type"))
	if err != nil || mediaType != "multipart/form-data" {
		s.t.Fatalf("sent %q, want multipart/form-data", s.Header.Get("Content-Type"))
	}
	var parts []Part
	for r := multipart.NewReader(strings.NewReader(s.Body), params["boundary"]); ; {
		p, err := r.NextPart()
		if err == io.EOF { //nolint:errorlint // a truncated body wraps io.EOF
			slices.SortStableFunc(parts, func(a, b Part) int { return strings.Compare(a.Name, b.Name) })
			return parts
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(p)
		}
		if err != nil {
			s.t.Fatal(err)
		}
		parts = append(parts, Part{p.FormName(), p.FileName(), p.Header.Get("Content-Type"), string(content)})
	}
}
