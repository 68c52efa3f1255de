package source

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// Source is one source system: its connections, its limits and its breaker. Each
// client has its own, unless several are given one through [WithSource].
type Source struct {
	config  Config
	options []resilience.Option
	hooks   []Hook
	missing missingFields
	binding cluster.Binding
	// healthClient is the client that makes the health checks.
	healthClient atomic.Pointer[Conn]

	auth        *signin.Source
	certificate []auth.Scheme

	// Until the first call, a client may still supply the default limits from its spec.
	mu           sync.Mutex
	started      atomic.Bool
	specDefaults resilience.Settings
	transport    *resilience.Transport
}

// Open returns a source for several clients to share. It sends no request. It accepts
// only the options about the network, such as [WithLogger] and a client
// certificate; other credentials and headers belong to each client.
func Open(cfg Config, opts ...Option) (*Source, error) {
	o := collectOptions(opts)
	if o.shared != nil || o.header != nil || o.schemes != nil {
		return nil, errors.New("source.Open takes no credentials, headers or source; give them to each client's New")
	}
	s, err := open(cfg, resilience.Settings{}, o)
	if err == nil {
		s.hooks = o.hooks
	}
	return s, err
}

func collectOptions(opts []Option) clientOptions {
	var o clientOptions
	for _, opt := range opts {
		if opt != nil {
			opt.applyToClient(&o)
		}
	}
	return o
}

func open(cfg Config, defaults resilience.Settings, o clientOptions) (*Source, error) {
	base, err := cfg.parseBaseURL()
	if err != nil {
		return nil, err
	}
	s := &Source{config: cfg, options: o.transport, certificate: o.certificate, specDefaults: defaults}
	s.binding.BaseURL = &url.URL{Scheme: base.Scheme, Host: base.Host}
	if s.transport, err = s.newTransport(defaults); err != nil {
		return nil, err
	}
	s.missing.logger = o.logger
	s.auth = s.newAuthSource()
	return s, nil
}

func (s *Source) newTransport(specDefaults resilience.Settings) (*resilience.Transport, error) {
	return resilience.New(s.config.Or(specDefaults), append(slices.Clip(s.options), resilience.WithClusterBinding(&s.binding))...)
}

// JoinCluster makes the source's calls count against the limits of a cluster. Only package jobs calls it.
func (s *Source) JoinCluster(n cluster.Node) { s.binding.Bind(n) }

// checkLimits checks that sharing the source gives a client every limit that its own
// settings or its spec ask for.
func (s *Source) checkLimits(own, defaults resilience.Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	specDefaults := s.specDefaults
	if !s.started.Load() {
		specDefaults = specDefaults.Or(defaults)
	}
	effective := s.config.Or(specDefaults).Or(resilience.Defaults())
	if names := differences(own.Or(s.config.Settings).Or(defaults), effective); names != nil {
		return fmt.Errorf("%s: the client or its spec asks for another value than the shared source has; set it in the Config of source.Open",
			strings.Join(names, ", "))
	}
	if reflect.DeepEqual(specDefaults, s.specDefaults) {
		return nil
	}
	transport, err := s.newTransport(specDefaults)
	if err != nil {
		return err
	}
	unused := s.transport
	s.transport, s.specDefaults = transport, specDefaults
	return unused.Close()
}

// differences names the settings that wanted has and actual does not match.
func differences(wanted, actual resilience.Settings) []string {
	var names []string
	for field, value := range reflect.ValueOf(wanted).Fields() {
		if !value.IsZero() && !reflect.DeepEqual(value.Interface(), reflect.ValueOf(actual).FieldByIndex(field.Index).Interface()) {
			names = append(names, field.Name)
		}
	}
	return names
}

// start returns the transport, and fixes its limits from then on.
func (s *Source) start() *resilience.Transport {
	if !s.started.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.started.Store(true)
	}
	return s.transport
}

// Snapshot returns the present state of the source's limits and breaker.
func (s *Source) Snapshot() resilience.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.transport.Snapshot()
}

// RecentFailures returns the last ten requests to the source that failed, newest first.
func (s *Source) RecentFailures() []resilience.Failure {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.transport.RecentFailures()
}

// Close ends the calls in flight, fails later ones with [ErrClosed], and closes
// the connections.
func (s *Source) Close() error {
	s.auth.Close()
	return s.start().Close()
}

// Format prints the source as its Config does, without secrets.
func (s *Source) Format(f fmt.State, verb rune) { s.config.Format(f, verb) }
