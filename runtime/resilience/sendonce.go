package resilience

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
)

// errConnectionLost stands for an error that net/http swallowed in order to resend.
var errConnectionLost = errors.New("the connection or stream was closed before a response came")

// A sendState follows one request through net/http. On its own, net/http sends a request
// again after a lost connection or a reset stream, even a write, and outside all our limits.
type sendState struct {
	// Context is the exchange's. Wrapping it lets refuseResends find the sendState.
	context.Context
	trace                        httptrace.ClientTrace
	wantedConn, connected, wrote atomic.Bool
	tlsConn                      atomic.Pointer[tls.Conn]
	holdBody                     func(*tls.Conn) // see holdBodyOnHTTP2
}

type sendStateKey struct{}

func (s *sendState) Value(key any) any {
	if key == (sendStateKey{}) {
		return s
	}
	return s.Context.Value(key)
}

// refuseResends wraps a Transport's Proxy function, which is the only hook that can fail
// a request between two of net/http's own tries.
func refuseResends(proxy func(*http.Request) (*url.URL, error)) func(*http.Request) (*url.URL, error) {
	return func(req *http.Request) (*url.URL, error) {
		if s, ok := req.Context().Value(sendStateKey{}).(*sendState); ok && s.wrote.Load() {
			return nil, errConnectionLost
		}
		if proxy == nil {
			return nil, nil
		}
		return proxy(req)
	}
}

// sendContext returns the context to send a request in, with hooks that fill in x.state.
func (n *network) sendContext(x *exchange) context.Context {
	if n.standard == nil {
		return x.ctx
	}
	s := &x.state
	s.Context, s.trace = x.ctx, httptrace.ClientTrace{
		GetConn: func(string) {
			s.wantedConn.Store(true)
			x.startSendPhase(connecting)
		},
		GotConn: func(info httptrace.GotConnInfo) {
			// HTTP/2 tries again on a connection that it has, without asking Proxy,
			// but it does look at the context before it writes.
			if s.wrote.Load() {
				x.deadlines.cancel(errConnectionLost)
			} else if c, ok := info.Conn.(*tls.Conn); ok {
				s.tlsConn.Store(c)
				if s.holdBody != nil {
					s.holdBody(c)
				}
			}
			s.connected.Store(true)
			x.startSendPhase(awaitingHeaders)
		},
		WroteHeaders: func() { s.wrote.Store(true) },
	}
	return httptrace.WithClientTrace(s, &s.trace)
}

// sendOnce needs a transport whose Proxy came from refuseResends.
func sendOnce(transport http.RoundTripper, x *exchange) (*http.Response, error) {
	s := &x.state
	s.holdBody = holdBodyOnHTTP2(&x.req)
	response, err := transport.RoundTrip(&x.req)
	if err == nil {
		dropProxyPage(response)
		return response, nil
	}
	if c := s.tlsConn.Load(); c != nil && x.ctx.Err() == nil && errors.Is(err, errConnectionLost) {
		// If the error that net/http swallowed was a failed renegotiation, Handshake returns it again.
		if failure := c.Handshake(); failure != nil {
			err = failure
		}
	}
	switch {
	case refusedBySOCKS(err):
		return nil, unsentError{localError{fmt.Errorf("%w: %w", ErrConnection, err)}}
	case !s.wantedConn.Load() && !s.connected.Load():
		return nil, unsentError{localError{err}}
	case !s.connected.Load(), declined(err):
		return nil, unsentError{err}
	case !s.wrote.Load() && x.ctx.Err() == nil:
		// After a cancellation HTTP/2 returns without waiting for its writer.
		return nil, unsentError{err}
	}
	return nil, err
}

// declined reports whether an HTTP/2 server said that it did not act on the
// request (RFC 9113, section 8.7), or an HTTP/1 connection was seen to be closed
// before the request was put on it. net/http reports both only in the error's text.
// If that text changes, such a write fails safely, with ErrOutcomeUnknown.
func declined(err error) bool {
	text := err.Error()
	if cause, ok := strings.CutPrefix(text, "http2: Transport: cannot retry err ["); ok {
		return strings.Contains(cause, "; REFUSED_STREAM") || strings.Contains(cause, "graceful shutdown GOAWAY")
	}
	return text == "http: server closed idle connection"
}
