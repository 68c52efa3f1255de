package resilience

import (
	"errors"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
)

// The reasons for which a call fails, besides the context's errors.
// Test for them with [errors.Is]; an error may hold several.
var (
	// ErrCircuitOpen means that the breaker kept a request from being sent.
	ErrCircuitOpen = admission.ErrCircuitOpen
	// ErrOutcomeUnknown means that a write may or may not have taken effect, and was not repeated.
	ErrOutcomeUnknown = errors.New("outcome unknown: the write may have taken effect, so it was not repeated")
	// ErrClosed means that the Transport was closed.
	ErrClosed = admission.ErrClosed
	// ErrTooLarge means that a body was longer than MaxResponseBytes.
	ErrTooLarge = errors.New("response is too large")
	// ErrTimeout means that one of the timeouts in the settings ran out. The message names it.
	ErrTimeout = errors.New("timeout")
	// ErrConnection means that the source could not be reached or trusted, or that
	// its response was lost or cut short. The error also wraps the network's error.
	ErrConnection = errors.New("connection failed")
	// ErrCertificateRefused means that the server did not accept the client
	// certificate, or required one and got none.
	ErrCertificateRefused = errors.New("the server refused the client's certificate")
	// ErrRedirect means that a redirect was not followed. The message says why.
	ErrRedirect = errors.New("redirect not followed")
	// ErrQueueStalled means that open streams held the slots for QueueStallTimeoutMs,
	// or held them all while none ended or was read. In a cluster, it also means that
	// the node got no slot for QueueStallTimeoutMs.
	ErrQueueStalled = admission.ErrQueueStalled
)

// A localError arose in this process. It says nothing about the source, and trying
// again would not help.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// An unsentError ended a request that the source provably did not act on.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// A stopError says that the caller's context or Close ended a request.
type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }

// hasType reports whether err is or wraps an E.
func hasType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
