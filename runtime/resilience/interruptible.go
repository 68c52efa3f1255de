package resilience

import (
	"context"
	"io"
	"slices"
)

// An interruptible reader gives up a Read that blocks once its context ends. On
// HTTP/1 net/http waits for that Read whatever the timeouts, and closing does not end
// it for every reader. The abandoned Read goes on, into a buffer that nobody else has.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
	buffer []byte
}

func (r *interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, errUploadOver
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
		return 0, errUploadOver
	}
}
