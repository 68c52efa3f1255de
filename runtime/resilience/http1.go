package resilience

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// IIS offers HTTP/2, and then refuses with HTTP_1_1_REQUIRED each request that needs
// Windows authentication or a client certificate (RFC 9113, sections 7 and 9.2.1).

// errHTTP1Required reaches a caller only if the request's body cannot be sent again.
var errHTTP1Required = errors.New("the server requires HTTP/1.1, which later requests to it will use")

const codeHTTP11Required = 0xd

// A streamError is an HTTP/2 stream reset. net/http's own type is not exported, but errors.As
// converts it to any struct with these fields.
type streamError struct {
	StreamID, Code uint32
	Cause          error
}

func (e streamError) Error() string { return fmt.Sprintf("HTTP/2 stream reset with code %d", e.Code) }

// withoutHTTP2 returns a copy of a transport, with connections of its own.
func withoutHTTP2(transport *http.Transport) *http.Transport {
	own := transport.Clone()
	own.Protocols, own.TLSNextProto = new(http.Protocols), map[string]func(string, *tls.Conn) http.RoundTripper{}
	own.Protocols.SetHTTP1(true)
	if own.TLSClientConfig != nil {
		own.TLSClientConfig.NextProtos = nil
	}
	return own
}

// sendByHost sends a request over the protocol that its host accepts. If the host turns
// out to require HTTP/1.1, it marks the exchange as one to send again.
func (n *network) sendByHost(x *exchange) (*http.Response, error) {
	host := x.req.URL.Host
	if _, known := n.http1Hosts.Load(host); known || x.signed.HTTP1 {
		return sendOnce(n.http1, x)
	}
	response, err := sendOnce(n.base, x)
	if err == nil {
		return response, nil
	}
	// net/http reports the code of a GOAWAY only in the error's text, and only for a connection's
	// first request. Any other request is retried, and is then the first on a new connection.
	var reset streamError
	switch text := err.Error(); {
	case errors.As(err, &reset) && reset.Code == codeHTTP11Required, strings.HasSuffix(text, "GOAWAY from server ErrCode:HTTP_1_1_REQUIRED"):
		x.needsHTTP1, err = true, unsentError{errHTTP1Required}
	case strings.Contains(text, "GOAWAY and closed the connection") && strings.Contains(text, "ErrCode=HTTP_1_1_REQUIRED"):
		// The GOAWAY counted this request among those that the server may have acted on.
		x.needsHTTP1 = Idempotent(x.req.Method)
	default:
		return nil, err
	}
	n.http1Hosts.Store(host, true)
	return nil, err
}

// holdBodyOnHTTP2 uses "Expect: 100-continue" to leave a body that can be read only once
// unread until the server accepts the request, so that it can still be sent over HTTP/1.1.
// Old HTTP/1 servers refuse that header, so it is set only once the protocol is known: the
// returned function, if not nil, must be called with the request's connection.
func holdBodyOnHTTP2(req *http.Request) func(*tls.Conn) {
	if u, ok := req.Body.(*upload); !ok || !u.reusable || req.URL.Scheme != "https" {
		return nil
	}
	header := req.Header.Clone()
	req.Header = header
	return func(c *tls.Conn) {
		if c.ConnectionState().NegotiatedProtocol == "h2" && header.Get("Expect") == "" {
			header.Set("Expect", "100-continue")
		}
	}
}
