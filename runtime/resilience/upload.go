package resilience

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
)

// smallUpload is what a socket takes at once, so there is no progress to watch.
// Left unwrapped, such a body leaves in the same packet as its headers.
const smallUpload = 32 << 10

// A requestBody gives each exchange of a call its body.
type requestBody struct {
	unused  io.ReadCloser // the caller's, while no exchange has it
	get     func() (io.ReadCloser, error)
	current *upload
}

func newRequestBody(req *http.Request) requestBody {
	if req.Body == nil || req.Body == http.NoBody {
		return requestBody{}
	}
	return requestBody{unused: req.Body, get: req.GetBody}
}

func closeBody(req *http.Request) {
	if req.Body != nil {
		req.Body.Close()
	}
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

// blame returns the error of the caller's reader if that is what ended the request.
func (b *requestBody) blame(err error) error {
	if b.current != nil {
		if failure := b.current.failure(); failure != nil {
			return localError{fmt.Errorf("reading the request body: %w", failure)}
		}
	}
	return err
}

// finish closes the body, or leaves that to the network if the exchange goes on.
func (b *requestBody) finish(streaming bool) {
	if b.unused != nil {
		b.unused.Close()
	}
	if b.current != nil {
		b.current.giveUp(streaming)
	}
}

var errUploadOver = errors.New("the request body is closed")

// An upload lends a body to one exchange. Each read restarts the wait for an
// answer, and a body that has only one life survives an exchange that never read it.
type upload struct {
	x    *exchange
	body io.ReadCloser
	// reader reads body.
	reader io.Reader

	mu     sync.Mutex
	spare  bool // unread, and wanted back if it stays so
	over   bool // the exchange may read no more
	closed bool
	err    error
}

func newUpload(x *exchange, body io.ReadCloser, onlyLife bool) *upload {
	u := &upload{x: x, body: body, reader: body, spare: onlyLife}
	if onlyLife {
		u.reader = &interruptible{ctx: x.ctx, reader: body}
	}
	// net/http waits for a blocked Read before it returns; closing a pipe ends that.
	context.AfterFunc(x.ctx, func() { u.Close() })
	return u
}

func (u *upload) Read(p []byte) (int, error) {
	u.mu.Lock()
	over := u.over
	u.spare = u.spare && over
	u.mu.Unlock()
	if over {
		return 0, errUploadOver
	}
	u.x.progress(awaitingCaller)
	n, err := u.reader.Read(p)
	u.x.progress(awaitingHeaders)
	if err != nil && err != io.EOF && !errors.Is(err, errUploadOver) {
		u.mu.Lock()
		if !u.over {
			u.err = err
		}
		u.mu.Unlock()
	}
	return n, err
}

func (u *upload) Close() error {
	u.mu.Lock()
	due := !u.spare && !u.closed
	u.over, u.closed = true, u.closed || due
	u.mu.Unlock()
	if !due {
		return nil
	}
	return u.body.Close()
}

// reclaim takes the body back if none of it was read.
func (u *upload) reclaim() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.over = true
	return u.spare
}

// giveUp ends the claim to have the body back.
func (u *upload) giveUp(streaming bool) {
	u.mu.Lock()
	u.spare = false
	due := u.over || !streaming
	u.mu.Unlock()
	if due {
		u.Close()
	}
}

func (u *upload) failure() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.err
}
