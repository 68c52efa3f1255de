package stub

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/source"
)

// Response is one response of a [Script]. Header holds alternating names and values.
type Response struct {
	Status     int
	Type, Body string
	Header     []string
}

// JSON returns a response of type application/json.
func JSON(status int, body string, header ...string) Response {
	return Response{status, "application/json", body, header}
}

// Script returns its responses in order, and then repeats the last one.
type Script struct {
	mu        sync.Mutex
	responses []Response
	start     time.Time
	// Requests are the requests so far. Times are their arrival times, measured from the start.
	Requests []*http.Request
	Times    []time.Duration
}

// ConnectScript returns a client with the given settings, and the script that replaces
// https://source.test. Retries wait, so a test that retries should run under synctest.
func ConnectScript[C io.Closer](t *testing.T, newClient Constructor[C], cfg source.Config, responses []Response, opts ...source.Option) (C, *Script) {
	t.Helper()
	s := &Script{responses: responses, start: time.Now()}
	if cfg.BaseURL == "" {
		cfg.BaseURL = "https://source.test"
	}
	client, err := newClient(cfg, append(opts, source.WithTransport(s))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client, s
}

// RequestLog returns the method and URL of each request, leaving out https://source.test.
func (s *Script) RequestLog() string {
	var lines []string
	for _, req := range s.Requests {
		lines = append(lines, req.Method+" "+strings.TrimPrefix(req.URL.String(), "https://source.test"))
	}
	return strings.Join(lines, ", ")
}

// RoundTrip implements [http.RoundTripper].
func (s *Script) RoundTrip(req *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if req.Body != nil {
		req.Body.Close()
	}
	response := s.responses[min(len(s.Requests), len(s.responses)-1)]
	s.Requests, s.Times = append(s.Requests, req.Clone(req.Context())), append(s.Times, time.Since(s.start))
	header := http.Header{}
	if response.Type != "" {
		header.Set("Content-Type", response.Type)
	}
	for i := 0; i < len(response.Header); i += 2 {
		header.Add(response.Header[i], response.Header[i+1])
	}
	return &http.Response{StatusCode: response.Status, Header: header, Request: req, Body: io.NopCloser(strings.NewReader(response.Body)), ContentLength: -1}, nil
}
