package faults

import (
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing/iotest"
	"time"
)

const (
	payload      = "the whole response"
	errorLatency = 5 * time.Millisecond
)

// An arrival is the state of the source when a request arrives.
type arrival struct {
	at     time.Duration
	busy   int     // requests being served
	served int     // requests accepted so far
	random float64 // in [0, 1), the same for a given attempt of a given call, for every client
}

// A reaction is what the source does with a request. The zero value serves it.
type reaction struct {
	status           int // of a refusal
	header           http.Header
	refuseConnection bool // the connection is refused
	cutBody          bool // served, but the body breaks off
	loseResponse     bool // served, but the response is lost
}

// A source is an http.RoundTripper that keeps the score.
type source struct {
	load
	react func(arrival) reaction
	start time.Time

	mu                    sync.Mutex
	attempts, effects     map[string]int
	busy, served, refused int
}

func newSource(s scenario) *source {
	return &source{load: s.load, react: s.behaviour(), start: time.Now(), attempts: map[string]int{}, effects: map[string]int{}}
}

func randomFor(path string, attempt, draw int) float64 {
	h := fnv.New64()
	h.Write([]byte(path))
	return rand.New(rand.NewPCG(h.Sum64(), uint64(attempt*2+draw))).Float64()
}

func pathOf(call int) string { return "/" + strconv.Itoa(call) }

func (s *source) RoundTrip(req *http.Request) (*http.Response, error) {
	path := req.URL.Path
	s.mu.Lock()
	attempt := s.attempts[path]
	s.attempts[path]++
	t := s.react(arrival{time.Since(s.start), s.busy, s.served, randomFor(path, attempt, 0)})
	accepted := t.status == 0 && !t.refuseConnection
	if accepted {
		s.busy++
		s.served++
		s.effects[path]++
	}
	if !accepted || t.cutBody || t.loseResponse {
		s.refused++
	}
	s.mu.Unlock()

	response := &http.Response{StatusCode: t.status, Header: t.header, Body: http.NoBody}
	if !accepted {
		time.Sleep(errorLatency)
		if t.refuseConnection {
			return nil, errRefused
		}
		return response, nil
	}
	time.Sleep(time.Duration(float64(s.latency) * (1 + s.spread*(2*randomFor(path, attempt, 1)-1))))
	s.mu.Lock()
	s.busy--
	s.mu.Unlock()

	body := io.Reader(strings.NewReader(payload))
	if t.loseResponse {
		return nil, errReset
	} else if t.cutBody {
		body = io.MultiReader(io.LimitReader(body, 4), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	response.StatusCode, response.Body = http.StatusOK, io.NopCloser(body)
	return response, nil
}

// doubled counts the calls that took effect more than once.
func (s *source) doubled() (n int) {
	for _, effects := range s.effects {
		if effects > 1 {
			n++
		}
	}
	return n
}

var (
	errRefused = &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	errReset   = &net.OpError{Op: "read", Err: syscall.ECONNRESET}
)
