package signin

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// maxRestarts is how often a call starts again when its handshake loses the connection halfway.
const maxRestarts = 2

// A step is the role of a request in a handshake.
type step uint8

const (
	stepUnset        step = iota
	stepReuse             // the call's request, without credentials, on an authenticated connection
	stepOpenWithHEAD      // a HEAD that opens the handshake, so that a write is sent only once
	stepOpen              // the call's request, which opens the handshake
	stepRespond           // the call's request, with the response to the challenge
)

// A handshakeState is the progress of one call's handshake.
type handshakeState struct {
	*callScheme
	transport *resilience.Transport
	conn      *dedicatedConn

	step         step
	challenge    []byte
	restarts     int
	reuseRefused bool // an authenticated connection got a 401
	streaming    bool // the connection carries a response that the caller is still reading

	// These are the sockets of the latest request and the one before it, if they are known.
	socket         atomic.Pointer[net.Conn]
	previousSocket net.Conn
}

// startHandshake also returns a copy of req that reports which socket it is sent on.
func startHandshake(t *resilience.Transport, scheme *callScheme, req *http.Request) (*handshakeState, *http.Request) {
	h := &handshakeState{callScheme: scheme, transport: t}
	h.socket.Store(new(net.Conn))
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { h.socket.Store(&info.Conn) }}
	return h, req.WithContext(httptrace.WithClientTrace(req.Context(), trace))
}

// sharesConns reports whether there is a handshake over a transport that chooses connections
// itself. The steps then stay on one connection only because calls run one at a time.
func (h *handshakeState) sharesConns() bool { return h != nil && !h.transport.CanDedicateConns() }

// end gives the connection back. A stream may occupy it for any time, so then it is not reused.
func (h *handshakeState) end() {
	if h.conn != nil && !h.sharesConns() {
		h.conns.put(h.conn, !h.streaming)
	}
}

// sign turns a request into the next step. It skips the handshake on an authenticated connection,
// unless the credentials need confirming or the body could not be sent again after a 401.
func (h *handshakeState) sign(signed *resilience.Signed, needsConfirming bool) error {
	if h.conn == nil {
		h.conn = h.conns.get(h.transport)
	}
	req := signed.Request
	hasBody := req.Body != nil && req.Body != http.NoBody
	authenticated := h.conn.creds == h.creds && !h.sharesConns() && !h.conns.perRequest.Load()
	switch {
	case h.step != stepUnset:
	case authenticated && !needsConfirming && (!hasBody || req.GetBody != nil):
		h.step = stepReuse
	case hasBody || !resilience.Idempotent(req.Method):
		h.step = stepOpenWithHEAD
	default:
		h.step = stepOpen
	}
	signed.Conn, signed.Handshake = h.conn.conn, h.step == stepOpenWithHEAD
	if signed.Handshake {
		req.Method, req.Body, req.ContentLength = http.MethodHead, nil, 0
	}
	if req.Header.Del("Authorization"); h.step == stepReuse {
		return nil
	}
	h.conn.creds = nil
	message, err := h.Handshake.Open()
	if h.step == stepRespond {
		message, err = h.Handshake.Respond(h.creds.Credentials, h.challenge)
	}
	if err != nil {
		return h.wrap(err)
	}
	req.Header.Set("Authorization", h.name()+" "+base64.StdEncoding.EncodeToString(message))
	return nil
}

func (h *handshakeState) name() string { return h.Handshake.Names[h.conns.nameIndex.Load()] }

// advance handles the response to a step. final is true if the result is to be judged like that
// of any other scheme. Otherwise resend says whether the handshake continues.
func (h *handshakeState) advance(response *http.Response, stream bool) (final, resend bool, err error) {
	sent, socket := h.step, *h.socket.Load()
	reconnected := socket != h.previousSocket
	h.step, h.previousSocket = stepUnset, socket
	if response == nil {
		h.conn.creds = nil
		return true, false, nil
	}
	status := response.StatusCode
	transient := status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	h.streaming = stream && sent != stepOpenWithHEAD && status/100 == 2
	switch denied := status == http.StatusUnauthorized; {
	case sent == stepRespond && denied && reconnected:
		// A challenge belongs to its connection, so the server has not checked the password.
		if h.restarts++; h.restarts > maxRestarts {
			err = h.wrap(errors.New("the connection does not last through the handshake; a proxy may be closing or pooling it"))
		}
		return false, err == nil, err
	case sent == stepRespond:
		if confirmsCredentials(status) {
			h.conn.socket, h.conn.creds = socket, h.creds
			if h.reuseRefused {
				h.conns.perRequest.Store(true)
			}
		}
		return true, false, nil
	case sent == stepReuse:
		if denied {
			h.reuseRefused, h.conn.creds = socket == h.conn.socket, nil
		}
		return false, denied, nil
	case denied:
		if !h.readChallenge(response) {
			err = h.wrap(fmt.Errorf("the source sent no %s challenge; its WWW-Authenticate header lists what it accepts", h.name()))
		}
		return false, err == nil, err
	case sent == stepOpenWithHEAD && !transient:
		h.step = stepOpen // this server needs no credentials for a HEAD, or does not support it
		return false, true, nil
	}
	return false, false, nil
}

// readChallenge reads the 401 to an opening step, and reports whether the handshake can continue:
// with a challenge, or by opening once more under the best name that the server offers.
func (h *handshakeState) readChallenge(response *http.Response) bool {
	var offered []string
	for offer := range strings.SplitSeq(strings.Join(response.Header.Values("Www-Authenticate"), ","), ",") {
		name, encoded, _ := strings.Cut(strings.TrimSpace(offer), " ")
		offered = append(offered, strings.ToLower(name))
		challenge, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil && len(challenge) > 0 && strings.EqualFold(name, h.name()) {
			h.step, h.challenge = stepRespond, challenge
			return true
		}
	}
	best := slices.IndexFunc(h.Handshake.Names, func(name string) bool { return slices.Contains(offered, strings.ToLower(name)) })
	if best >= 0 {
		h.conns.nameIndex.Store(int32(best))
	}
	h.restarts++
	return best >= 0 && h.restarts <= 1
}
