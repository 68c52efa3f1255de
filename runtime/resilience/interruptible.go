package resilience

import (
	"context"
	"io"
	"slices"
)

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
