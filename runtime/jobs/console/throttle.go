package console

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// One address gets far fewer guesses than all together, so it cannot use up the others'.
const (
	addressGuesses, addressRest = 5, 10 * time.Second
	allGuesses, allRest         = 50, time.Second
)

// A throttle limits wrong passwords. While it holds, a right one is refused too, or the
// answer would still tell a guesser which it was.
type throttle struct {
	mu        sync.Mutex
	all       *rate.Limiter
	byAddress map[netip.Prefix]*rate.Limiter
}

func newThrottle() *throttle {
	return &throttle{all: rate.NewLimiter(rate.Every(allRest), allGuesses), byAddress: map[netip.Prefix]*rate.Limiter{}}
}

// try returns the result of check, or how long to wait before it would be called.
func (t *throttle) try(remote string, check func() bool) (right bool, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, from := time.Now(), networkOf(remote)
	// Each entry took one of all the guesses within the last minute, so there are few.
	maps.DeleteFunc(t.byAddress, func(_ netip.Prefix, l *rate.Limiter) bool { return l.TokensAt(now) >= addressGuesses })
	own := t.byAddress[from]
	if own == nil {
		own = rate.NewLimiter(rate.Every(addressRest), addressGuesses)
	}
	if wait := max(untilAllowed(own, now), untilAllowed(t.all, now)); wait > 0 {
		return false, wait
	}
	if check() {
		return true, 0
	}
	own.ReserveN(now, 1)
	t.all.ReserveN(now, 1)
	t.byAddress[from] = own
	return false, 0
}

func untilAllowed(l *rate.Limiter, now time.Time) time.Duration {
	return time.Duration((1 - l.TokensAt(now)) / float64(l.Limit()) * float64(time.Second))
}

// networkOf counts an IPv6 /64 as one address, since one host may use all of it. Peers
// without an address, as on a Unix socket, count as one too.
func networkOf(remote string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(remote)
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}
