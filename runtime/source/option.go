package source

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// Option adjusts a client, or a source given to [Open].
type Option interface{ applyToClient(*clientOptions) }

// CallOption adjusts one call.
type CallOption interface{ applyToCall(*callOptions) }

// AnyOption can be given to a client or to one call.
type AnyOption interface {
	Option
	CallOption
}

type clientOptions struct {
	transport []resilience.Option
	logger    *slog.Logger
	shared    *Source
	hooks     []Hook
	header    http.Header
	schemes   []auth.Scheme
	// certificate holds at most one scheme, which belongs to the source and not to a client.
	certificate []auth.Scheme
}

type callOptions struct {
	header  http.Header
	info    *ResponseInfo
	headers any
	resume  paging.Position
	// pageSize is that of PageSize.
	pageSize int
	wait     time.Duration
	waitAt   *string
}

type clientOption func(*clientOptions)

func (f clientOption) applyToClient(o *clientOptions) { f(o) }

type callOption func(*callOptions)

func (f callOption) applyToCall(o *callOptions) { f(o) }

func transportOption(option resilience.Option) Option {
	return clientOption(func(o *clientOptions) { o.transport = append(o.transport, option) })
}

// WithTransport replaces the RoundTripper that sends the requests. Retries and limits still
// apply. Combining it with a Tls or Proxy setting is an error, because it would bypass them.
func WithTransport(transport http.RoundTripper) Option {
	return transportOption(resilience.WithBase(transport))
}

// WithLogger logs retries, pauses, and changes of the limit and the breaker.
// Without it a client logs only its use of OptionalFields, to [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return clientOption(func(o *clientOptions) {
		o.logger, o.transport = logger, append(o.transport, resilience.WithLogger(logger))
	})
}

// WithObserver passes each event of the source to a function, which must be quick
// and safe for concurrent use.
func WithObserver(observe func(resilience.Event)) Option {
	return transportOption(resilience.WithObserver(observe))
}

// WithSource makes a client share the connections and limits of a source.
func WithSource(s *Source) Option { return clientOption(func(o *clientOptions) { o.shared = s }) }

// WithHeader sets a header. Given to a client, it applies to every request in which no parameter
// sets that header. Given to a call, it overrides both.
func WithHeader(name, value string) AnyOption {
	set := func(h http.Header) http.Header {
		if h == nil {
			h = http.Header{}
		}
		h.Set(name, value)
		return h
	}
	return struct {
		clientOption
		callOption
	}{func(o *clientOptions) { o.header = set(o.header) }, func(o *callOptions) { o.header = set(o.header) }}
}

// ResponseInfo is what a response holds besides the result.
type ResponseInfo struct {
	StatusCode int
	Header     http.Header
	Attempts   int
	// Body is the content of a success for which the spec declares none.
	Body []byte
}

// CaptureResponse fills info from a call's last response, whether that is a success or not.
func CaptureResponse(info *ResponseInfo) CallOption {
	return callOption(func(o *callOptions) { o.info = info })
}

// CaptureHeaders fills an operation's generated Headers struct from a success. A
// header that cannot be read is an error, which comes with the call's result.
func CaptureHeaders[H any](headers *H) CallOption {
	return callOption(func(o *callOptions) { o.headers = headers })
}
