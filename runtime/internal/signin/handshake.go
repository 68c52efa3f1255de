package signin

import (
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// maxRestarts bounds the handshakes of one call that lose their connection halfway.
const maxRestarts = 2

// A line is a connection that handshakes sign in.
type line struct {
	*resilience.Line
	// conn is signed in with secret, unless that is nil.
	conn   net.Conn
	secret *secret
}

// A linePool holds a client's idle lines, and what it has learnt of the server.
type linePool struct {
	name       atomic.Int32 // the index among the handshake's Names
	perRequest atomic.Bool  // the server does not keep a connection signed in

	mu     sync.Mutex
	idle   []*line
	closed bool
}

func (p *linePool) take(t *resilience.Transport) *line {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		l := p.idle[last]
		p.idle = p.idle[:last]
		return l
	}
	return &line{Line: t.NewLine()}
}

func (p *linePool) put(l *line, reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reusable && !p.closed {
		p.idle = append(p.idle, l)
	} else if l.Line != nil {
		l.Close()
	}
}

func (p *linePool) close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, l := range idle {
		p.put(l, false)
	}
}

// A leg is a kind of request in a handshake.
type leg uint8

const (
	start    leg = iota // none has been chosen
	riding              // on a connection that is signed in, without credentials
	scouting            // a HEAD that opens the handshake, which spares a body the trip
	opening             // the call's request, which opens it
	closing             // the call's request, with the response to the challenge
)

// A shake is the handshake of one call.
type shake struct {
	*part
	transport *resilience.Transport
	// foreign is set if the transport chooses connections on its own. Legs then stay
	// together only because one call goes at a time.
	foreign bool

	line      *line
	streaming bool
	leg       leg
	challenge []byte
	thrown    bool // off a connection that had been signed in
	restarts  int

	conn     atomic.Pointer[net.Conn] // of the latest request, if that is known
	previous net.Conn
}

func newShake(t *resilience.Transport, p *part) *shake {
	h := &shake{part: p, transport: t, foreign: !t.HasLines()}
	h.conn.Store(new(net.Conn))
	return h
}

// traced returns a request that tells the handshake which connection it got.
func (h *shake) traced(req *http.Request) *http.Request {
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { h.conn.Store(&info.Conn) }}
	return req.WithContext(httptrace.WithClientTrace(req.Context(), trace))
}

func (h *shake) unpinned() bool { return h != nil && h.foreign }

// interrupt gives up a handshake whose connection another call may now take.
func (h *shake) interrupt() {
	if h.unpinned() {
		h.leg = start
	}
}

// end frees the line. One that carries a stream is busy for as long as the caller likes.
func (h *shake) end() {
	if h.line != nil {
		h.lines.put(h.line, !h.streaming && !h.foreign)
		h.line = nil
	}
}

// sign makes a request the next leg. A line that is signed in would prove nothing
// about the credentials, and would spend a body that has one life on a gamble.
func (h *shake) sign(signed *resilience.Signed, needsProof bool) error {
	if h.line == nil {
		h.line = h.lines.take(h.transport)
	}
	req := signed.Request
	hasBody := req.Body != nil && req.Body != http.NoBody
	switch {
	case h.leg != start:
	case h.line.secret == h.secret && !needsProof && !h.foreign && !h.lines.perRequest.Load() && (!hasBody || req.GetBody != nil):
		h.leg = riding
	case hasBody || !resilience.Idempotent(req.Method):
		h.leg = scouting
	default:
		h.leg = opening
	}
	signed.Line, signed.Opener = h.line.Line, h.leg == scouting
	if signed.Opener {
		req.Method, req.Body, req.ContentLength = http.MethodHead, nil, 0
	}
	if req.Header.Del("Authorization"); h.leg == riding {
		return nil
	}
	h.line.secret = nil
	token, err := h.Handshake.Open()
	if h.leg == closing {
		token, err = h.Handshake.Respond(h.secret.Values, h.challenge)
	}
	if err != nil {
		return h.explain(err)
	}
	req.Header.Set("Authorization", h.name()+" "+base64.StdEncoding.EncodeToString(token))
	return nil
}

func (h *shake) name() string { return h.Handshake.Names[h.lines.name.Load()] }

// answered reports whether the answer is a verdict on the credentials, and if not,
// whether the handshake goes on.
func (h *shake) answered(response *http.Response, stream bool) (final, resend bool, err error) {
	was, conn := h.leg, *h.conn.Load()
	moved := conn != h.previous
	h.leg, h.previous = start, conn
	if response == nil {
		h.line.secret = nil
		return true, false, nil
	}
	status := response.StatusCode
	h.streaming = stream && was != scouting && status/100 == 2
	switch denied := status == http.StatusUnauthorized; {
	case was == closing && denied && moved:
		// Off the challenge's connection the server had nothing to check the password against.
		if h.restarts++; h.restarts > maxRestarts {
			return false, false, h.explain(errors.New("the connection does not last through the handshake; a proxy may be closing or pooling it"))
		}
		return false, true, nil
	case was == closing:
		if proves(status) {
			h.line.conn, h.line.secret = conn, h.secret
			if h.thrown {
				h.lines.perRequest.Store(true)
			}
		}
		return true, false, nil
	case was == riding:
		if denied {
			h.thrown, h.line.secret = conn == h.line.conn, nil
		}
		return false, denied, nil
	case denied:
		if !h.takeChallenge(response) {
			return false, false, h.explain(errors.New("the source sent no " + h.name() + " challenge; its WWW-Authenticate header says which schemes it takes"))
		}
		return false, true, nil
	case was == scouting && status != http.StatusTooManyRequests && (status < http.StatusInternalServerError || status == http.StatusNotImplemented):
		h.leg = opening // a HEAD needs no sign-in here, or is not understood
		return false, true, nil
	}
	return false, false, nil
}

// takeChallenge reports whether a 401 to an opening leg shows a way on.
func (h *shake) takeChallenge(response *http.Response) bool {
	var offered []string
	for offer := range strings.SplitSeq(strings.Join(response.Header.Values("Www-Authenticate"), ","), ",") {
		name, token, _ := strings.Cut(strings.TrimSpace(offer), " ")
		offered = append(offered, strings.ToLower(name))
		if challenge, err := base64.StdEncoding.DecodeString(token); err == nil && len(challenge) > 0 && strings.EqualFold(name, h.name()) {
			h.leg, h.challenge = closing, challenge
			return true
		}
	}
	best := slices.IndexFunc(h.Handshake.Names, func(name string) bool { return slices.Contains(offered, strings.ToLower(name)) })
	if best >= 0 {
		h.lines.name.Store(int32(best))
	}
	h.restarts++
	return best >= 0 && h.restarts <= 1
}
