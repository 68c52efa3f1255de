package resilience

import "net/http"

// A DedicatedConn is an HTTP/1 connection outside the pool, for an auth scheme such as NTLM that
// authenticates the connection and not the request. It carries one request at a time, and dials
// again if the connection is lost. Only package signin uses it.
type DedicatedConn struct {
	network   *network
	transport *http.Transport
}

// CanDedicateConns is false if the base RoundTripper is not an [*http.Transport], and so
// chooses its connections itself.
func (t *Transport) CanDedicateConns() bool { return t.network.standard != nil }

// NewDedicatedConn returns a connection that dials on first use, or nil if
// [Transport.CanDedicateConns] is false.
func (t *Transport) NewDedicatedConn() *DedicatedConn {
	if !t.CanDedicateConns() {
		return nil
	}
	c := &DedicatedConn{t.network, withoutHTTP2(t.network.standard)}
	c.transport.DisableKeepAlives, c.transport.MaxIdleConnsPerHost = false, 1
	t.network.dedicated.Store(c, true)
	return c
}

// Close closes the connection once it is idle. Closing the Transport does the same.
func (c *DedicatedConn) Close() {
	c.network.dedicated.Delete(c)
	c.transport.CloseIdleConnections()
}
