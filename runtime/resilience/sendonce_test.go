package resilience_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// frames starts an HTTP/2 server that responds each whole request with raw frames.
func frames(t *testing.T, response func(n int, f *http2.Framer, stream uint32) error) wire {
	l := newLoopback(t, nil)
	l.EnableHTTP2 = true
	l.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, c *tls.Conn, _ http.Handler) {
		_, err := io.ReadFull(c, make([]byte, len(http2.ClientPreface)))
		f := http2.NewFramer(c, c)
		if err == nil {
			err = f.WriteSettings()
		}
		for err == nil {
			var frame http2.Frame
			frame, err = f.ReadFrame()
			if part, ok := frame.(interface{ StreamEnded() bool }); ok && part.StreamEnded() {
				err = response(int(l.requests.Add(1)-1), f, frame.Header().StreamID)
			}
		}
	}}
	l.StartTLS()
	s := parse(t, quick+`, "CircuitBreakerEnabled":false`)
	s.TLS = trustFile(t, l.Certificate().Raw)
	return wire{l, t, open(t, s)}
}

func sendOK(f *http2.Framer, stream uint32) error {
	const status200 = 0x88 // entry 8 of HPACK's static table
	return f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte{status200}, EndHeaders: true, EndStream: true})
}

func TestHTTP2ResetIsNotResentBelowUs(t *testing.T) {
	w := frames(t, func(_ int, f *http2.Framer, stream uint32) error {
		return f.WriteRSTStream(stream, http2.ErrCodeProtocol)
	})
	wantEnd(t, w.send("POST", "/", strings.NewReader("order")), 0, resilience.ErrOutcomeUnknown)
	wantEnd(t, w.send("POST", "/", nil), 0, resilience.ErrOutcomeUnknown)
	expect.Equal(t, "requests after two writes", w.requests.Load(), 2)
	expect.Equal(t, "attempts", w.get("/").Attempts, 4)
	expect.Equal(t, "requests after a read", w.requests.Load(), 2+4)
}

func TestHTTP2RequestThatWasDeclinedIsOursToRetry(t *testing.T) {
	for name, decline := range map[string]func(*http2.Framer, uint32) error{
		"REFUSED_STREAM": func(f *http2.Framer, stream uint32) error {
			return f.WriteRSTStream(stream, http2.ErrCodeRefusedStream)
		},
		"GOAWAY": func(f *http2.Framer, stream uint32) error {
			return f.WriteGoAway(max(stream, 2)-2, http2.ErrCodeNo, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := frames(t, func(n int, f *http2.Framer, stream uint32) error {
				if n%2 == 0 {
					return decline(f, stream)
				}
				return sendOK(f, stream)
			})
			for _, e := range []end{w.get("/"), w.send("POST", "/", strings.NewReader("order"))} {
				wantEnd(t, e, 200)
				expect.Equal(t, "attempts", e.Attempts, 2)
			}
			expect.Equal(t, "requests", w.requests.Load(), 4)
		})
	}
}

func TestGoAwayAfterAWriteWasTakenLeavesItWithAnUnknownOutcome(t *testing.T) {
	w := frames(t, func(_ int, f *http2.Framer, stream uint32) error {
		_ = f.WriteGoAway(stream, http2.ErrCodeNo, nil)
		return io.EOF
	})
	wantEnd(t, w.send("POST", "/", strings.NewReader("order")), 0, resilience.ErrOutcomeUnknown)
	expect.Equal(t, "requests", w.requests.Load(), 1)
}

func TestDeadHTTP2ConnectionIsFoundByAPing(t *testing.T) {
	w := frames(t, func(n int, f *http2.Framer, stream uint32) error {
		if n == 0 || stream > 1 {
			return nil // the first connection responds nothing, not even a ping
		}
		return sendOK(f, stream)
	})
	s := parse(t, quick+`, "HeaderTimeoutMs":100, "ConnectTimeoutMs":500, "MaxRetries":100, "CircuitBreakerEnabled":false`)
	s.TLS = trustFile(t, w.Certificate().Raw)
	w.transport = open(t, s)
	wantEnd(t, w.get("/"), 200)
}
