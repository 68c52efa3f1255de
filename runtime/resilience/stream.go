package resilience

import (
	"context"
	"io"
	"net/http"
	"sync"
)

var errStreamClosed = localError{http.ErrBodyReadAfterClose}

// A stream is a body that the caller reads. It holds its slot until it ends, is
// closed, or its context is done.
type stream struct {
	x       *exchange
	body    io.ReadCloser
	release func()
	err     error
}

func newStream(x *exchange, body io.ReadCloser) *stream {
	if !x.ticket.health {
		x.t.watchdog.unbound(&x.watch)
	}
	x.enter(awaitingCaller, x.t.now())
	s := &stream{x: x, body: body}
	s.release = sync.OnceFunc(func() {
		x.end()
		body.Close()
		x.t.gate.closeStream(&x.ticket)
	})
	context.AfterFunc(x.ctx, s.release)
	return s
}

// Read times only the source's silence, not the caller's time between reads.
func (s *stream) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	x := s.x
	if err = x.ctx.Err(); err == nil {
		x.enter(readingBody, x.t.now())
		n, err = s.body.Read(p)
		x.enter(awaitingCaller, x.t.now())
	}
	if err == nil {
		return n, nil
	}
	// A body that was closed under the reader, or an error that merely wraps EOF,
	// must not pass for the end.
	if ended := err == io.EOF; !ended || x.ctx.Err() != nil { //nolint:errorlint // see above
		if ended {
			err = io.ErrUnexpectedEOF
		}
		err = x.present(x.explain(err))
	}
	s.err = err
	s.release()
	return n, err
}

func (s *stream) Close() error {
	s.x.watch.cancel(errStreamClosed)
	s.release()
	return nil
}
