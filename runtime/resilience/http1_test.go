package resilience_test

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// requiringHTTP1 starts a server that echoes over HTTP/1.1. Over HTTP/2 it serves
// the first few requests, and refuses the others as their headers arrive.
func requiringHTTP1(t *testing.T, served int64, refuse func(f *http2.Framer, stream uint32) error) (w wire, refusals *atomic.Int64) {
	refusals = new(atomic.Int64)
	var arrived atomic.Int64
	l := newLoopback(t, func(_ int, w http.ResponseWriter, r *http.Request) { _, _ = w.Write(must(io.ReadAll(r.Body))) })
	l.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	l.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, c *tls.Conn, _ http.Handler) {
		_, err := io.ReadFull(c, make([]byte, len(http2.ClientPreface)))
		f := http2.NewFramer(c, c)
		if err == nil {
			err = f.WriteSettings()
		}
		for err == nil {
			var frame http2.Frame
			frame, err = f.ReadFrame()
			switch headers, ok := frame.(*http2.HeadersFrame); {
			case ok && arrived.Add(1) <= served:
				err = sendOK(f, headers.StreamID)
			case ok:
				refusals.Add(1)
				if err = refuse(f, headers.StreamID); err != nil {
					_ = c.CloseWrite()
					_, _ = io.Copy(io.Discard, c)
				}
			}
		}
	}}
	l.StartTLS()
	s := parse(t, `"MaxRetries":0`)
	s.TLS = trustFile(t, l.Certificate().Raw)
	return wire{l, t, open(t, s)}, refusals
}

func resetForHTTP1(f *http2.Framer, stream uint32) error {
	return f.WriteRSTStream(stream, http2.ErrCodeHTTP11Required)
}

func goAwayForHTTP1(f *http2.Framer, stream uint32) error {
	return f.WriteGoAway(max(stream, 2)-2, http2.ErrCodeHTTP11Required, nil)
}

func TestGoAwayForHTTP1OnAUsedConnectionCostsOneRetry(t *testing.T) {
	w, _ := requiringHTTP1(t, 1, goAwayForHTTP1)
	s := parse(t, quick)
	s.TLS = trustFile(t, w.Certificate().Raw)
	w.transport = open(t, s)
	wantEnd(t, w.get("/"), 200)
	e := w.send("POST", "/", strings.NewReader("order"))
	wantEnd(t, e, 200)
	expect.Equal(t, "attempts", e.Attempts, 2)
	expect.Equal(t, "requests over HTTP/1.1", w.requests.Load(), 1)
}

func TestRequestThatRequiresHTTP1IsSentAgainWithoutARetry(t *testing.T) {
	for how, server := range map[string]struct {
		served int64
		refuse func(*http2.Framer, uint32) error
	}{"reset": {0, resetForHTTP1}, "later reset": {1, resetForHTTP1}, "GOAWAY": {0, goAwayForHTTP1}} {
		for what, c := range map[string]struct {
			method string
			body   io.Reader
			call   resilience.Call
		}{
			"read":          {method: "GET"},
			"health check":  {method: "GET", call: healthCall},
			"empty write":   {method: "POST"},
			"write":         {method: "POST", body: strings.NewReader("order")},
			"stream upload": {method: "POST", body: io.MultiReader(strings.NewReader("order"))},
		} {
			t.Run(how+", "+what, func(t *testing.T) {
				w, refusals := requiringHTTP1(t, server.served, server.refuse)
				for range server.served {
					wantEnd(t, w.get("/"), 200)
				}
				e := do(t.Context(), w.transport, c.method, w.URL, c.body, c.call)
				wantEnd(t, e, 200)
				expect.Equal(t, "the body arrived", string(e.Body) == "order", c.body != nil)
				expect.Equal(t, "attempts", e.Attempts, 1)
				wantEnd(t, w.get("/"), 200)
				expect.Equal(t, "requests over HTTP/1.1", w.requests.Load(), 2)
				expect.Equal(t, "refusals", refusals.Load(), 1)
				expect.Equal(t, "failures", w.transport.Snapshot().Failed, 0)
			})
		}
	}
}

func TestGoAwayForHTTP1ThatCountsAWriteLeavesItWithAnUnknownOutcome(t *testing.T) {
	takeAndClose := func(f *http2.Framer, stream uint32) error {
		_ = f.WriteGoAway(stream, http2.ErrCodeHTTP11Required, nil)
		return io.EOF
	}
	w, _ := requiringHTTP1(t, 0, takeAndClose)
	wantEnd(t, w.send("POST", "/", nil), 0, resilience.ErrOutcomeUnknown)
	wantEnd(t, w.send("POST", "/", nil), 200)
	expect.Equal(t, "requests over HTTP/1.1", w.requests.Load(), 1)

	w, _ = requiringHTTP1(t, 0, takeAndClose)
	wantEnd(t, w.get("/"), 200)
}

type http1Signer struct{}

func (http1Signer) Prepare(context.Context) error                               { return nil }
func (http1Signer) HandleResponse(*http.Response, resilience.Class, error) bool { return false }
func (http1Signer) Sign(req *http.Request) (resilience.Signed, bool) {
	return resilience.Signed{Request: req, HTTP1: true}, true
}

func TestSignerKeepsARequestOffHTTP2(t *testing.T) {
	w, refusals := requiringHTTP1(t, 0, resetForHTTP1)
	wantEnd(t, do(t.Context(), w.transport, "GET", w.URL, nil, resilience.Call{Signer: http1Signer{}}), 200)
	expect.Equal(t, "requests over HTTP/2", refusals.Load(), 0)
}

func TestUploadOverHTTP1HasNoExpectHeader(t *testing.T) {
	l := newLoopback(t, func(_ int, w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Expect")) })
	l.StartTLS()
	w := wire{l, t, open(t, resilience.Settings{TLS: trustFile(t, l.Certificate().Raw)})}
	e := w.send("POST", "/", io.MultiReader(strings.NewReader("order")))
	wantEnd(t, e, 200)
	expect.Equal(t, "Expect", string(e.Body), "")
}
