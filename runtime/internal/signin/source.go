package signin

import (
	"maps"
	"net/url"
	"sync"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// fewAccounts are kept however idle. There are more only if credentials keep changing.
const fewAccounts = 64

// A Source holds what the clients of one source share: what is known of their
// credentials, and the transports to the hosts that issue tokens.
type Source struct {
	// Main returns the source's own transport.
	Main func() *resilience.Transport
	// Another returns a new transport with the same settings.
	Another func() (*resilience.Transport, error)

	mu       sync.Mutex
	accounts map[digest]*account
	swept    int // how many accounts the last sweep left
	issuers  map[string]*resilience.Transport
	closed   bool
}

// NewSource takes functions that return the source's own transport, and a new one
// with the same settings.
func NewSource(transport func() *resilience.Transport, newTransport func() (*resilience.Transport, error)) *Source {
	return &Source{Main: transport, Another: newTransport}
}

func (s *Source) account(d digest) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.accounts[d]
	if a != nil {
		return a
	}
	if s.accounts == nil {
		s.accounts = map[digest]*account{}
	}
	if len(s.accounts) >= max(fewAccounts, 2*s.swept) {
		maps.DeleteFunc(s.accounts, func(_ digest, a *account) bool { return a.forget() })
		s.swept = len(s.accounts)
	}
	a = newAccount()
	s.accounts[d] = a
	return a
}

// transportFor gives another host limits and a breaker of its own, so that its
// failures are not taken for the source's.
func (s *Source) transportFor(base, target *url.URL) (*resilience.Transport, error) {
	main := s.Main()
	if leaves, _ := main.Leaves(base, target); !leaves {
		return main, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, resilience.ErrClosed
	}
	if t := s.issuers[target.Host]; t != nil {
		return t, nil
	}
	t, err := s.Another()
	if err != nil {
		return nil, err
	}
	if s.issuers == nil {
		s.issuers = map[string]*resilience.Transport{}
	}
	s.issuers[target.Host] = t
	return t, nil
}

// Close closes the transports to other hosts.
func (s *Source) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, t := range s.issuers {
		t.Close()
	}
}
