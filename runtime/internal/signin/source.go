package signin

import (
	"maps"
	"net/url"
	"sync"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// minAccountsToSweep is how many accounts a source holds before it drops the idle ones. Only
// credentials that keep changing produce so many.
const minAccountsToSweep = 64

// A Source holds what the clients of one source share: the accounts, and the transports to the
// hosts that issue tokens.
type Source struct {
	transport    func() *resilience.Transport
	newTransport func() (*resilience.Transport, error)

	mu       sync.Mutex
	accounts map[digest]*account
	sweepAt  int                              // the number of accounts that starts the next sweep
	issuers  map[string]*resilience.Transport // by host
	closed   bool
}

// NewSource takes two functions. The first returns the source's own transport, and the second
// creates another with the same settings.
func NewSource(own func() *resilience.Transport, create func() (*resilience.Transport, error)) *Source {
	return &Source{transport: own, newTransport: create, accounts: map[digest]*account{}, issuers: map[string]*resilience.Transport{}}
}

func (s *Source) account(d digest) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accounts[d] == nil {
		if len(s.accounts) >= max(minAccountsToSweep, s.sweepAt) {
			maps.DeleteFunc(s.accounts, func(_ digest, a *account) bool { return a.isIdle() })
			s.sweepAt = 2 * len(s.accounts)
		}
		s.accounts[d] = newAccount()
	}
	return s.accounts[d]
}

// transportFor returns the transport for a request of a token fetch. Another host gets its own
// limits and circuit breaker, so that its failures do not count against the source.
func (s *Source) transportFor(base, target *url.URL) (*resilience.Transport, error) {
	if otherOrigin, _ := s.transport().IsCrossOrigin(base, target); !otherOrigin {
		return s.transport(), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, resilience.ErrClosed
	}
	if s.issuers[target.Host] == nil {
		t, err := s.newTransport()
		if err != nil {
			return nil, err
		}
		s.issuers[target.Host] = t
	}
	return s.issuers[target.Host], nil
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
