package resilience

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
)

// smallUpload is the size that a socket accepts at once, so there is no progress to watch.
// Such a body is not wrapped, which lets net/http send it in the same packet as its headers.
const smallUpload = 32 << 10

// A requestBody gives each exchange of a call its body.
type requestBody struct {
	unused  io.ReadCloser // the caller's body, while no exchange has it
	get     func() (io.ReadCloser, error)
	current *upload
}

func newRequestBody(req *http.Request) requestBody {
	if req.Body == nil || req.Body == http.NoBody {
		return requestBody{}
	}
	return requestBody{unused: req.Body, get: req.GetBody}
}

func (b *requestBody) attach(x *exchange) error {
	// With GetBody, net/http would send the request again on its own.
	x.req.GetBody = nil
	body := b.unused
	b.unused, b.current = nil, nil
	if body == nil && b.get != nil {
		var err error
		if body, err = b.get(); err != nil {
			return fmt.Errorf("reopening the request body: %w", err)
		}
	}
	if body == nil {
		return nil
	}
	if size := x.req.ContentLength; b.get == nil || size <= 0 || size > smallUpload {
		b.current = newUpload(x, body, b.get == nil)
		body = b.current
	}
	x.req.Body = body
	return nil
}

// rewind reports whether the body can be sent again, and makes it ready.
func (b *requestBody) rewind() bool {
	if b.current == nil || b.get != nil {
		return true
	}
	if !b.current.reclaim() {
		return false
	}
	b.unused, b.current = b.current.body, nil
	return true
}

// readError returns the error of the caller's reader, or nil if it has not failed.
func (b *requestBody) readError() error {
	u := b.current
	if u == nil {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.err == nil {
		return nil
	}
	return localError{fmt.Errorf("reading the request body: %w", u.err)}
}

// finish closes the body, or leaves that to net/http if the response is still streaming.
func (b *requestBody) finish(streaming bool) {
	if b.unused != nil {
		b.unused.Close()
	}
	if b.current != nil {
		b.current.abandon(streaming)
	}
}

var errUploadClosed = errors.New("the request body is closed")

// An upload wraps the request body for one exchange. Each read restarts the header timeout.
// A body that can be read only once stays open for the next exchange if this one never read it.
type upload struct {
	x    *exchange
	body io.ReadCloser
	// reader reads body.
	reader io.Reader

	mu       sync.Mutex
	reusable bool // the body can be read only once, and is still unread
	finished bool // the exchange may read no more
	closed   bool
	err      error
}

func newUpload(x *exchange, body io.ReadCloser, readOnce bool) *upload {
	u := &upload{x: x, body: body, reader: body, reusable: readOnce}
	if readOnce {
		u.reader = &interruptible{ctx: x.ctx, reader: body}
	}
	// net/http waits for a blocked Read before it returns; closing a pipe ends that.
	context.AfterFunc(x.ctx, func() { u.Close() })
	return u
}

func (u *upload) Read(p []byte) (int, error) {
	u.mu.Lock()
	finished := u.finished
	u.reusable = u.reusable && finished
	u.mu.Unlock()
	if finished {
		return 0, errUploadClosed
	}
	u.x.startSendPhase(awaitingCaller)
	n, err := u.reader.Read(p)
	u.x.startSendPhase(awaitingHeaders)
	if err != nil && err != io.EOF && !errors.Is(err, errUploadClosed) {
		u.mu.Lock()
		if !u.finished {
			u.err = err
		}
		u.mu.Unlock()
	}
	return n, err
}

func (u *upload) Close() error {
	u.mu.Lock()
	mustClose := !u.reusable && !u.closed
	u.finished, u.closed = true, u.closed || mustClose
	u.mu.Unlock()
	if !mustClose {
		return nil
	}
	return u.body.Close()
}

// reclaim takes the body back if none of it was read.
func (u *upload) reclaim() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.finished = true
	return u.reusable
}

// abandon lets the body be closed even if it was never read.
func (u *upload) abandon(streaming bool) {
	u.mu.Lock()
	u.reusable = false
	mustClose := u.finished || !streaming
	u.mu.Unlock()
	if mustClose {
		u.Close()
	}
}

// An interruptible reader returns from a blocked Read when its context ends. On HTTP/1,
// net/http waits for that Read despite any timeout, and Close does not unblock every reader.
// The abandoned Read continues in the background, into a buffer that nothing else uses.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
	buffer []byte
}

func (r *interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, errUploadClosed
	}
	type result struct {
		n   int
		err error
	}
	r.buffer = slices.Grow(r.buffer[:0], len(p))[:len(p)]
	done := make(chan result, 1)
	go func() {
		n, err := r.reader.Read(r.buffer)
		done <- result{n, err}
	}()
	select {
	case got := <-done:
		return copy(p, r.buffer[:got.n]), got.err
	case <-r.ctx.Done():
		return 0, errUploadClosed
	}
}
