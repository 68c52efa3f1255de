package resilience

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
)

var errStreamClosed = localError{http.ErrBodyReadAfterClose}

// A stream is a body that the caller reads. It holds its slot until the source
// has sent all of it, it is closed, or its context is done.
type stream struct {
	x       *exchange
	body    io.ReadCloser
	release func()
	sized   bool // it has a Content-Length, so it is known to end

	// Package admission reads these without the mutex, which may be held during file I/O.
	inRead                atomic.Bool
	lastRead, lastArrival atomic.Int64 // clock.Instants: by the caller, and by readAhead
	spoolErr              atomic.Pointer[error]

	mu       sync.Mutex
	fetched  sync.Cond // signals the end of a fetch
	fetching bool
	spool    spool
	err      error // returned once the spool is empty
	closed   bool
	unwatch  func() // undoes watchForStop
}

func newStream(x *exchange, response *http.Response) *stream {
	if !x.ticket.HealthCheck {
		x.removeTotalTimeout()
	}
	x.startReceivePhase(awaitingCaller)
	s := &stream{x: x, body: response.Body, sized: response.ContentLength > 0}
	s.fetched.L, s.spool.limits = &s.mu, &x.t.spoolLimits
	s.lastRead.Store(int64(x.t.clock.Now()))
	s.release = sync.OnceFunc(func() {
		x.end()
		s.body.Close()
		x.t.admission.CloseStream(&x.ticket)
	})
	x.t.admission.OpenStream(x.caller, &x.ticket, s)
	context.AfterFunc(x.ctx, s.release)
	return s
}

// Read applies the timeout to the source's silence, and not to the time between the caller's reads.
func (s *stream) Read(p []byte) (int, error) {
	x := s.x
	s.inRead.Store(true)
	x.startReceivePhase(readingBody)
	n, err := s.next(p)
	x.startReceivePhase(awaitingCaller)
	s.lastRead.Store(int64(x.t.clock.Now()))
	s.inRead.Store(false)
	if err != nil {
		s.release()
	}
	return n, err
}

func (s *stream) next(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.fetching && s.spool.empty() {
		s.fetched.Wait()
	}
	if s.cleanUp(); !s.spool.empty() {
		n, err := s.spool.Read(p)
		if err != nil {
			s.spool.discard()
			s.err = localError{fmt.Errorf("reading the temporary file of a stream: %w", err)}
			return n, s.err
		}
		return n, nil
	}
	if s.err != nil {
		return 0, s.err
	}
	n := s.fetch(p)
	return n, s.err
}

// fetch reads from the source, and leaves any error in s.err. The mutex must be held;
// it is released during the read.
func (s *stream) fetch(p []byte) (n int) {
	x := s.x
	err := x.ctx.Err()
	s.fetching = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.fetching = false
		s.fetched.Broadcast()
		if s.err != nil {
			n = 0 // the stream was stopped, and the bytes before these were discarded
		} else {
			s.err = err
		}
	}()
	if err == nil {
		n, err = s.body.Read(p)
	}
	// A body that was closed under the reader, or an error that merely wraps EOF,
	// must not look like the end of the stream.
	if ended := err == io.EOF; err != nil && (!ended || x.ctx.Err() != nil) { //nolint:errorlint // see above
		if ended {
			err = io.ErrUnexpectedEOF
		}
		err = x.publicError(x.causeOf(err))
	}
	return n
}

func (s *stream) Close() error {
	s.x.deadlines.cancel(errStreamClosed)
	s.release()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.cleanUp()
	return nil
}
