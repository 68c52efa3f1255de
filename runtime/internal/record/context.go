package record

import "context"

// A Call holds what a generated client knows about a call, and its requests do not show.
type Call struct {
	// Secrets are the client's passwords, keys and tokens.
	Secrets []string
	// PossibleSecrets are the headers and query parameters that the user has added, by name.
	PossibleSecrets map[string][]string
	// HiddenParams are the query parameters that belong to the connection and not to the call.
	HiddenParams []string
	// Headers are the response headers that the call reads, besides the standard ones.
	Headers []string
	// Cursors are the fields of the response from which paging takes a cursor.
	Cursors []string
}

type (
	callKey   struct{}
	signInKey struct{}
)

// WithCall returns a context whose requests are described by a function. It is called after each
// request has been signed, on the goroutine that sends the request.
func WithCall(ctx context.Context, describe func() Call) context.Context {
	return context.WithValue(ctx, callKey{}, describe)
}

// WithSignIn returns a context whose requests are steps of authentication with the given secrets. Such a
// request may carry credentials anywhere, so little more than its path and status is recorded.
func WithSignIn(ctx context.Context, secrets ...string) context.Context {
	return context.WithValue(ctx, signInKey{}, secrets)
}

func callOf(ctx context.Context) (call Call, isSignIn bool) {
	// A token fetch inherits the context of the call that needed it, but runs on another goroutine.
	if secrets, ok := ctx.Value(signInKey{}).([]string); ok {
		return Call{Secrets: secrets}, true
	}
	if describe, ok := ctx.Value(callKey{}).(func() Call); ok {
		return describe(), false
	}
	return Call{}, false
}
