package source

import (
	"context"
	"errors"
	"io"
	"net/http"
)

// HealthCheck returns the [API.HealthCheck] for an operation that needs no input. Only generated code
// calls it.
func HealthCheck[P, R any](op *Op[P, R]) func(context.Context, *Conn) error {
	return func(ctx context.Context, c *Conn) error {
		var params P
		var result R
		if _, empty := any(result).(NoContent); empty {
			return c.run(ctx, (*Operation)(op), params, nil, nil)
		}
		err := c.run(ctx, (*Operation)(op), params, &result, nil)
		if body, ok := any(result).(io.Closer); ok && err == nil {
			return body.Close()
		}
		return err
	}
}

// anyResponse is the health check of a source whose spec has none. It sends no credentials, since a
// base URL may refuse those that are right.
var anyResponse = Operation{Name: "CheckHealth", Method: http.MethodHead, Path: "/", HealthCheck: true, Security: Security{}}

// CheckHealth calls the source's health-check operation once, outside the breaker and the queue. If no
// client of the source has one that needs no input, it sends HEAD to the base URL, and takes any status
// but a server error as a sign of health.
func (s *Source) CheckHealth(ctx context.Context) error {
	c := s.healthClient.Load()
	if c == nil {
		return errors.New("the source has no client to check its health with")
	}
	if c.api.HealthCheck != nil {
		return c.api.HealthCheck(ctx, c)
	}
	err := c.run(ctx, &anyResponse, (*struct{})(nil), nil, nil)
	if e, ok := errors.AsType[*Error](err); ok && (e.StatusCode > 0 && e.StatusCode < 500 || e.StatusCode == http.StatusNotImplemented) ||
		errors.Is(err, ErrRedirect) {
		return nil
	}
	return err
}

// CloseBreaker lets calls through again at once. Call it when a health check shows that the source is
// back. It does not end a pause that the source has asked for.
func (s *Source) CloseBreaker(ctx context.Context) { s.start().CloseBreaker(ctx) }

// Returned reports whether an error is that of a call to this source.
func (s *Source) Returned(err *Error) bool { return err.source == s }
