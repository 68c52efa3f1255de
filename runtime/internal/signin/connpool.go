package signin

import (
	"net"
	"sync"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A dedicatedConn is a connection that one call at a time borrows for a handshake.
type dedicatedConn struct {
	conn *resilience.DedicatedConn // nil if the transport chooses connections itself
	// socket is authenticated with creds, unless creds is nil.
	socket net.Conn
	creds  *loadedCredentials
}

// A connPool holds a client's idle dedicated connections, and what it has learned of the server.
type connPool struct {
	nameIndex  atomic.Int32 // which of the handshake's Names the server accepts
	perRequest atomic.Bool  // the server wants a handshake for every request

	mu     sync.Mutex
	idle   []*dedicatedConn
	closed bool
}

func (p *connPool) get(t *resilience.Transport) *dedicatedConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		conn := p.idle[last]
		p.idle = p.idle[:last]
		return conn
	}
	return &dedicatedConn{conn: t.NewDedicatedConn()}
}

func (p *connPool) put(conn *dedicatedConn, reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reusable && !p.closed {
		p.idle = append(p.idle, conn)
	} else {
		conn.conn.Close()
	}
}

func (p *connPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.idle {
		conn.conn.Close()
	}
	p.idle, p.closed = nil, true
}
