package resilience

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/sturdy/sturdy/internal/mediatype"
)

const (
	smallestBuffer = 4 << 10
	// largestUsual is also the most that is allocated on the word of a Content-Length alone.
	largestUsual = 64 << 20
)

type buffer struct{ bytes []byte }

// Huge buffers have their own pool, so that small calls do not keep them alive.
var buffers, hugeBuffers sync.Pool

// newBuffer returns an empty buffer for a body that says it needs size bytes.
func newBuffer(size int) *buffer {
	pool := &buffers
	if size > largestUsual {
		pool = &hugeBuffers
	}
	b, pooled := pool.Get().(*buffer)
	if !pooled {
		b = new(buffer)
	}
	b.reserve(min(max(size, smallestBuffer), largestUsual))
	return b
}

func (b *buffer) release() {
	if b == nil {
		return
	}
	b.bytes = b.bytes[:0]
	if cap(b.bytes) > largestUsual {
		hugeBuffers.Put(b)
	} else {
		buffers.Put(b)
	}
}

func (b *buffer) content() []byte {
	if b == nil {
		return nil
	}
	return b.bytes
}

func (b *buffer) reserve(size int) {
	if size > cap(b.bytes) {
		b.bytes = append(make([]byte, 0, size), b.bytes...)
	}
}

// readBody returns as much of the body as arrived, even with an error.
func (x *exchange) readBody(response *http.Response) (*buffer, error) {
	status := response.StatusCode
	if x.req.Method == http.MethodHead || status < http.StatusOK ||
		status == http.StatusNoContent || status == http.StatusNotModified {
		return nil, nil
	}
	limit, phase := x.t.policy.maxBytes, readingBody
	if !isSuccess(status) {
		limit, phase = min(limit, x.t.policy.maxErrorBytes), readingErrorBody
	} else if response.ContentLength > int64(limit) {
		return nil, tooLarge(limit)
	}

	// One spare byte lets the last read find the end without growing the buffer.
	announced := int(min(response.ContentLength, int64(limit))) + 1
	b := newBuffer(announced)
	x.startReceivePhase(phase)
	for {
		n, err := response.Body.Read(b.bytes[len(b.bytes):cap(b.bytes)])
		b.bytes = b.bytes[:len(b.bytes)+n]
		switch {
		case len(b.bytes) > limit:
			b.bytes = b.bytes[:limit]
			return b, tooLarge(limit)
		case err == io.EOF && int64(len(b.bytes)) < response.ContentLength:
			return b, io.ErrUnexpectedEOF
		case err == io.EOF:
			return b, nil
		case err != nil:
			return b, err
		case len(b.bytes) < cap(b.bytes):
		case len(b.bytes) < announced && announced/8 <= len(b.bytes):
			b.reserve(announced)
		case len(b.bytes) < limit/2:
			b.reserve(2 * len(b.bytes))
		default:
			b.reserve(limit + 1)
		}
		// The timeout is not restarted once the announced length has arrived.
		if int64(len(b.bytes)) != response.ContentLength {
			x.startReceivePhase(phase)
		}
	}
}

// readStart reads a stream until it has at least size bytes, and reports whether the
// stream has ended.
func (x *exchange) readStart(response *http.Response, size int) (b *buffer, whole bool, err error) {
	if size == 0 {
		return nil, false, nil
	}
	b = newBuffer(size)
	for len(b.bytes) < size && err == nil {
		x.startReceivePhase(readingBody)
		var n int
		n, err = response.Body.Read(b.bytes[len(b.bytes):max(size, smallestBuffer)])
		b.bytes = b.bytes[:len(b.bytes)+n]
	}
	if err == io.EOF { // the error of a truncated body may wrap io.EOF, so errors.Is would be wrong
		return b, true, nil
	}
	return b, false, err
}

// prepend puts the start of a body, which has been read, back in front of it.
func prepend(start []byte, body io.ReadCloser) io.ReadCloser {
	if len(start) == 0 {
		return body
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(bytes.Clone(start)), body), body}
}

func tooLarge(limit int) error {
	return fmt.Errorf("%w: over %d bytes (MaxResponseBytes); ask for less, or stream it", ErrTooLarge, limit)
}

// endsInMidJSON detects a truncated body that has neither a Content-Length nor chunks. Such
// a body ends when its connection does, whether it is complete or not.
func endsInMidJSON(response *http.Response, body []byte) bool {
	if !response.Close || response.ContentLength >= 0 || response.TransferEncoding != nil || len(body) == 0 ||
		!mediatype.IsJSON(response.Header.Get("Content-Type")) || json.Valid(body) {
		return false
	}
	err := json.NewDecoder(bytes.NewReader(body)).Decode(&struct{}{})
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
