package resilience

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/internal/record"
	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// A Transport applies the rules of one source to every request made through it.
// It is safe for concurrent use, and clients that share one share its limits.
type Transport struct {
	clock       clock.Clock
	policy      policy
	admission   *admission.Controller
	binding     *cluster.Binding
	watchdog    *watchdog
	network     *network
	observers   observers
	failures    recentFailures
	spoolLimits spoolLimits
	calls       atomic.Uint64
	recorder    *record.Recorder // nil if recording is off
}

// An Option adjusts a Transport in ways that a settings file cannot.
type Option func(*options)

type options struct {
	base              http.RoundTripper
	clientCertificate func(*tls.CertificateRequestInfo) (*tls.Certificate, error)
	observers         observers
	binding           *cluster.Binding
	hasLogger         bool
}

// WithBase replaces the RoundTripper that sends the requests. Combining it with a Tls or
// Proxy setting or a client certificate is an error, because base would bypass them.
//
// An [*http.Transport] is cloned and kept from resending requests on its own. Any other
// RoundTripper is used as it is, and a request given to it counts as sent unless it fails to dial.
func WithBase(base http.RoundTripper) Option {
	return func(o *options) { o.base = base }
}

// WithLogger logs each [Event]. Without it a Transport is silent, except that
// [EventRecordingFailed] goes to [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	if logger == nil {
		return WithObserver(nil)
	}
	return func(o *options) {
		o.observers, o.hasLogger = append(o.observers, func(e Event) { e.log(logger) }), true
	}
}

// WithObserver adds a function that receives each [Event]. It is called from
// many goroutines, with no lock held, and delays a call for as long as it runs.
func WithObserver(observe func(Event)) Option {
	return func(o *options) {
		if observe != nil {
			o.observers = append(o.observers, observe)
		}
	}
}

// WithClientCertificate supplies the certificate for a server that asks for one.
func WithClientCertificate(get func(*tls.CertificateRequestInfo) (*tls.Certificate, error)) Option {
	return func(o *options) { o.clientCertificate = get }
}

// New returns a Transport, or an error that names each invalid setting.
// It reads Tls.File and the proxy variables, opens Record.File, and sends nothing.
func New(settings Settings, opts ...Option) (*Transport, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	resolved, err := settings.resolve()
	if err != nil {
		return nil, err
	}
	t := &Transport{clock: clock.Start(), policy: newPolicy(resolved, settings), observers: o.observers}
	if t.network, err = newNetwork(resolved, &t.policy, o); err != nil {
		return nil, err
	}
	if t.recorder, err = openRecorder(resolved.Record, o); err != nil {
		return nil, err
	}
	t.admission, t.watchdog = admission.New(t.admissionConfig(resolved)), newWatchdog(t.clock)
	t.binding = cmp.Or(o.binding, new(cluster.Binding))
	t.spoolLimits.memory.left.Store(spoolMemoryBytes)
	t.spoolLimits.file.left.Store(spoolFileBytes)
	return t, nil
}

// CloseBreaker closes a breaker that is not closed, for a caller who knows that the source is back.
func (t *Transport) CloseBreaker(ctx context.Context) { t.admission.CloseBreaker(ctx) }

// Close fails waiting and later calls with [ErrClosed], aborts the requests and
// streams in flight, and closes the connections. It returns an error only if
// recording is on and a request could not be recorded.
func (t *Transport) Close() error {
	t.admission.Close()
	var err error
	if t.recorder != nil {
		err = t.recorder.Close() // first, so that an aborted stream is not recorded as the server's failure
	}
	t.watchdog.close()
	t.network.close()
	return err
}
