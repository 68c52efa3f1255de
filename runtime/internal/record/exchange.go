package record

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/sturdy/sturdy/internal/har"
)

// streamWindow is how long a stream is recorded for. One that never ends must reach the file too.
const streamWindow = time.Minute

// An Exchange collects one request and its response, and is written to the file once.
type Exchange struct {
	recorder *Recorder
	started  time.Time
	call     Call
	method   string
	url      url.URL
	header   http.Header
	written  sync.Once

	// net/http reads the request's body on its own goroutine, and a stream may be closed on any.
	mu                        sync.Mutex
	notes                     har.Notes
	err                       error
	response                  *http.Response // only its status, protocol and a copy of its headers
	respondedAt               time.Time
	requestBody, responseBody capture
	streamTimer               *time.Timer
	finished                  bool // nothing more is collected
}

// A capture is the start of a body.
type capture struct {
	bytes []byte
	// length is the length of the whole body, or -1 while that is not known.
	length int64
	passed int64 // how many bytes have been read
}

func (c *capture) isWhole() bool { return int64(len(c.bytes)) == c.length }

// An Outcome is how a request ended, or for a stream, how its response began.
type Outcome struct {
	// Response is nil if there was none. RespondedAt is when its headers arrived.
	Response    *http.Response
	RespondedAt time.Time
	// Body is what has been read of the response. Incomplete says that it is not the whole body.
	Body       []byte
	Incomplete bool
	Failure    har.Failure
	Err        error
	// SignIn marks a step of authentication that was not known to be one beforehand, such as a challenge.
	SignIn bool
}

// Begin starts to record a request that has its credentials and cookies. It returns nil after Close.
func (r *Recorder) Begin(req *http.Request, operation string) *Exchange {
	x := &Exchange{recorder: r, started: time.Now(), method: cmp.Or(req.Method, http.MethodGet), url: *req.URL, header: req.Header.Clone()}
	// Until it has an outcome, only Close can write the exchange.
	x.notes = har.Notes{Operation: operation, Failure: har.Canceled}
	x.call, x.notes.SignIn = callOf(req.Context())
	if req.Body != nil && req.Body != http.NoBody {
		x.requestBody.length = cmp.Or(req.ContentLength, -1)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	r.pending[x] = true
	return x
}

// Upload returns a reader of the request's body that records what is read.
func (x *Exchange) Upload(body io.Reader) io.Reader { return &uploadReader{x, body} }

type uploadReader struct {
	x    *Exchange
	body io.Reader
}

func (u *uploadReader) Read(p []byte) (int, error) {
	n, err := u.body.Read(p)
	u.x.mu.Lock()
	defer u.x.mu.Unlock()
	u.x.collectLocked(&u.x.requestBody, p[:n], err)
	return n, err
}

// collectLocked takes the result of a Read. It skips the bytes that the capture has already.
func (x *Exchange) collectLocked(c *capture, read []byte, err error) {
	if x.finished {
		return
	}
	if known := int64(len(c.bytes)) - c.passed; known >= 0 && known < int64(len(read)) {
		fresh := read[known:]
		c.bytes = append(c.bytes, fresh[:min(len(fresh), x.maxBodyBytes()-len(c.bytes))]...)
	}
	if c.passed += int64(len(read)); err == io.EOF { //nolint:errorlint // the error of a truncated body may wrap io.EOF
		c.length = c.passed
	}
}

func (x *Exchange) maxBodyBytes() int { return x.recorder.maxBytes / bodiesPerFile }

// Finish writes the exchange to the file. It keeps no reference to the outcome's body.
func (x *Exchange) Finish(o Outcome) {
	x.setOutcome(o)
	x.write()
}

func (x *Exchange) setOutcome(o Outcome) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.finished {
		return
	}
	x.err, x.notes.Failure, x.notes.SignIn = o.Err, o.Failure, x.notes.SignIn || o.SignIn
	if o.Response == nil {
		return
	}
	x.response = &http.Response{StatusCode: o.Response.StatusCode, Proto: o.Response.Proto, Header: o.Response.Header.Clone()}
	x.respondedAt, x.responseBody.length = o.RespondedAt, int64(len(o.Body))
	x.responseBody.bytes = append([]byte(nil), o.Body[:min(len(o.Body), x.maxBodyBytes())]...)
	if o.Incomplete {
		// A RoundTripper that does not know the length may leave it zero.
		x.responseBody.length = cmp.Or(o.Response.ContentLength, -1)
	}
}

// Stream is Finish for a response whose body the caller has yet to read. The outcome's Body is the
// start that has been looked at, with which the response's body still begins. Stream returns a body
// that records what is read. A read error counts as the server's unless the caller's context has ended.
func (x *Exchange) Stream(caller context.Context, o Outcome) io.ReadCloser {
	o.Incomplete = x.method != http.MethodHead && o.Response.StatusCode != http.StatusNoContent && o.Response.Body != http.NoBody
	x.setOutcome(o)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.streamTimer = time.AfterFunc(streamWindow, x.write)
	return &streamReader{x, caller, o.Response.Body}
}

type streamReader struct {
	x      *Exchange
	caller context.Context
	body   io.ReadCloser
}

func (s *streamReader) Read(p []byte) (int, error) {
	n, err := s.body.Read(p)
	x := s.x
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.collectLocked(&x.responseBody, p[:n], err); x.finished {
		return n, err
	}
	if err != nil && err != io.EOF && s.caller.Err() == nil { // the error of a truncated body may wrap io.EOF
		x.notes.Failure = har.Broken
	}
	if x.responseBody.passed > int64(x.maxBodyBytes()) {
		x.finished = true
		x.streamTimer.Reset(0) // the timer's goroutine writes the entry, so the caller does not wait
	}
	return n, err
}

func (s *streamReader) Close() error {
	s.x.stopCollecting() // closing makes a Read that is under way fail, which is not the server's fault
	err := s.body.Close()
	s.x.write()
	return err
}

func (x *Exchange) stopCollecting() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.finished = true; x.streamTimer != nil {
		x.streamTimer.Stop()
	}
}

// write returns once the exchange is in the file, whichever goroutine has put it there.
func (x *Exchange) write() {
	var failure error
	r := x.recorder
	x.written.Do(func() {
		x.stopCollecting()
		failure = r.write(x.entry())
		x.requestBody.bytes, x.responseBody.bytes = nil, nil // a stream may stay open for days
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.pending, x)
	})
	if failure != nil {
		r.warn(failure)
	}
}
