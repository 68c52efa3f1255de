package resilience

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

type callKey struct{}

// WithCall returns a context that gives call to [Transport.RoundTrip].
func WithCall(ctx context.Context, call Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// RoundTrip is [Transport.Do] for an [http.Client], with the [Call] taken from
// the request's context. Unless the call is a stream, the body has been read
// in full. Every error is a [*RoundTripError].
//
// An http.Client adds the URL, query included, to the errors that it returns.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	call, _ := req.Context().Value(callKey{}).(Call)
	result, err := t.Do(req, call)
	if err != nil {
		failure := &RoundTripError{Attempts: result.Attempts, RetryAt: result.RetryAt, Err: err}
		if result.Response != nil {
			failure.StatusCode = result.Response.StatusCode
		}
		result.Release()
		return nil, failure
	}
	// The buffer stays out of the pool: a body may be closed while it is being read.
	if result.Truncated {
		result.Response.Body = io.NopCloser(io.MultiReader(bytes.NewReader(result.Body), truncatedReader{}))
	} else if len(result.Body) > 0 {
		result.Response.Body = io.NopCloser(bytes.NewReader(result.Body))
	}
	return result.Response, nil
}

type truncatedReader struct{}

func (truncatedReader) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// A RoundTripError carries what a [Result] would, since a RoundTripper cannot
// return both a response and an error.
type RoundTripError struct {
	// StatusCode is that of the last response, or zero.
	StatusCode int
	Attempts   int
	RetryAt    time.Time
	Err        error
}

func (e *RoundTripError) Error() string {
	if e.StatusCode == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("%s: %v", statusText(e.StatusCode), e.Err)
}

func (e *RoundTripError) Unwrap() error { return e.Err }

// Timeout lets [net/url.Error.Timeout] see through the error.
func (e *RoundTripError) Timeout() bool {
	return errors.Is(e.Err, ErrTimeout) || errors.Is(e.Err, context.DeadlineExceeded)
}

// statusText does not use the server's own wording, which could hold anything.
func statusText(code int) string {
	return fmt.Sprintf("%d %s", code, http.StatusText(code))
}
