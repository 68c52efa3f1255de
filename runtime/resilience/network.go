package resilience

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// The network sends requests, either through an http.Transport that is kept from resending
// or through a RoundTripper that the user supplied.
type network struct {
	base     http.RoundTripper
	standard *http.Transport // the same as base, or nil if that is the user's own type

	http1      *http.Transport // standard without HTTP/2
	http1Hosts sync.Map        // the hosts that have refused HTTP/2

	closing     context.Context
	stopDialing context.CancelFunc
	mu          sync.Mutex
	conns       map[*conn]struct{}
	dedicated   sync.Map // its keys are the open *DedicatedConns
}

func newNetwork(s Settings, p *policy, o options) (*network, error) {
	n := &network{conns: map[*conn]struct{}{}}
	switch base, isStandard := o.base.(*http.Transport); {
	case o.base == nil:
		config, err := s.TLS.config()
		if err != nil {
			return nil, err
		}
		config.GetClientCertificate = markLocal(o.clientCertificate)
		n.standard = n.newTransport(s, p, config)
		if n.standard.Proxy, err = s.Proxy.proxyFunc(); err != nil {
			return nil, err
		}
	case s.Proxy != "":
		return nil, fmt.Errorf("%s: cannot be combined with a custom transport; remove one of the two", proxyKey)
	case s.TLS.mode() != TrustSystem:
		return nil, fmt.Errorf("Tls.Trust: %q cannot be combined with a custom transport; remove one of the two", s.TLS.Trust)
	case o.clientCertificate != nil:
		return nil, errors.New("a client certificate cannot be presented by a custom transport; remove one of the two")
	case isStandard:
		n.standard = base.Clone()
		// A clone of a Transport that chose HTTP/2 by default offers it but does not speak it.
		if config := n.standard.TLSClientConfig; config != nil && slices.Contains(config.NextProtos, "h2") {
			n.standard.ForceAttemptHTTP2 = true
		}
	default:
		n.base = o.base
	}
	if n.standard != nil {
		n.standard.Proxy = refuseResends(n.standard.Proxy)
		n.base, n.http1 = n.standard, withoutHTTP2(n.standard)
	}
	n.closing, n.stopDialing = context.WithCancel(context.Background())
	return n, nil
}

func (n *network) newTransport(s Settings, p *policy, config *tls.Config) *http.Transport {
	// The watchdog applies the real timeouts. The ones here only end a dial that net/http
	// continues after its request has given up. The handshake timeout is shared by all calls,
	// so it must allow for the longest that CallDefaults can ask for.
	const margin = time.Second
	handshake := millis(s.ConnectTimeoutMs)
	if p.unset.connectTimeout {
		handshake = MaxDefaultConnectTimeout
	}
	return &http.Transport{
		OnProxyConnectResponse: checkTunnel,
		DialContext: func(ctx context.Context, kind, address string) (net.Conn, error) {
			return n.dial(ctx, &net.Dialer{Timeout: p.timeoutFor(ctx, connecting).after + margin}, kind, address)
		},
		TLSClientConfig:     config,
		TLSHandshakeTimeout: handshake + margin,
		ForceAttemptHTTP2:   true,
		// Without pings a dead HTTP/2 connection would swallow every later request too.
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: millis(s.HeaderTimeoutMs), PingTimeout: millis(s.ConnectTimeoutMs)},
		MaxIdleConnsPerHost:   *s.MaxConcurrentRequests + 1,
		IdleConnTimeout:       millis(s.IdleConnectionTimeoutMs),
		ExpectContinueTimeout: time.Second,
	}
}

// markLocal makes a failure to get the client certificate a localError.
func markLocal(get func(*tls.CertificateRequestInfo) (*tls.Certificate, error)) func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if get == nil {
		return nil
	}
	return func(info *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		certificate, err := get(info)
		if err != nil {
			return nil, localError{fmt.Errorf("getting the client certificate: %w", err)}
		}
		if certificate == nil {
			certificate = &tls.Certificate{}
		}
		return certificate, nil
	}
}

// send makes one request. Its error is an unsentError only if nothing can have reached the source.
func (n *network) send(x *exchange) (*http.Response, error) {
	if conn := x.signed.Conn; conn != nil {
		return sendOnce(conn.transport, x)
	}
	if n.standard != nil {
		return n.sendByHost(x)
	}
	response, err := n.base.RoundTrip(&x.req)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
			err = unsentError{err}
		}
	}
	return response, err
}

// A conn is tracked until it is closed, so that Transport.Close can close it. net/http closes
// only idle connections, and a connection whose request was just aborted is not yet idle.
type conn struct {
	net.Conn
	network *network
}

func (c *conn) Close() error {
	c.network.mu.Lock()
	delete(c.network.conns, c)
	c.network.mu.Unlock()
	return c.Conn.Close()
}

func (n *network) dial(ctx context.Context, dialer *net.Dialer, kind, address string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.closing, cancel)()
	raw, err := dialer.DialContext(ctx, kind, address)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closing.Err() != nil {
		raw.Close()
		return nil, ErrClosed
	}
	c := &conn{raw, n}
	n.conns[c] = struct{}{}
	return c, nil
}

func (n *network) close() {
	n.stopDialing()
	if n.standard != nil {
		n.standard.CloseIdleConnections()
		n.http1.CloseIdleConnections()
	}
	for c := range n.dedicated.Range {
		c.(*DedicatedConn).Close()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for c := range n.conns {
		c.Conn.Close()
	}
	clear(n.conns)
}
