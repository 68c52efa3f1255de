package console

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A single address gets far fewer guesses than all addresses together, so it cannot use up the guesses
// of the others.
const (
	addressBurst, addressInterval = 5, 10 * time.Second
	globalBurst, globalInterval   = 50, time.Second
)

// A loginLimiter limits the rate of wrong passwords. Over the limit it refuses the correct password
// too, or the response would still tell an attacker which guess was correct.
type loginLimiter struct {
	mu        sync.Mutex
	global    *rate.Limiter
	byAddress map[netip.Prefix]*rate.Limiter
}

func newLoginLimiter() *loginLimiter {
	return &loginLimiter{global: rate.NewLimiter(rate.Every(globalInterval), globalBurst), byAddress: map[netip.Prefix]*rate.Limiter{}}
}

// try calls check if the limit allows it. Otherwise it returns how long the client must wait.
func (t *loginLimiter) try(remote string, check func() bool) (correct bool, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, from := time.Now(), networkOf(remote)
	// The map stays small, because each entry needs a recent guess within the global limit.
	maps.DeleteFunc(t.byAddress, func(_ netip.Prefix, l *rate.Limiter) bool { return l.TokensAt(now) >= addressBurst })
	address := t.byAddress[from]
	if address == nil {
		address = rate.NewLimiter(rate.Every(addressInterval), addressBurst)
	}
	if wait := max(untilAllowed(address, now), untilAllowed(t.global, now)); wait > 0 {
		return false, wait
	}
	if check() {
		return true, 0
	}
	address.ReserveN(now, 1)
	t.global.ReserveN(now, 1)
	t.byAddress[from] = address
	return false, 0
}

func untilAllowed(l *rate.Limiter, now time.Time) time.Duration {
	return time.Duration((1 - l.TokensAt(now)) / float64(l.Limit()) * float64(time.Second))
}

// networkOf treats an IPv6 /64 as one address, since one host may use all of it. All peers without an
// IP address, as on a Unix socket, also count as one.
func networkOf(remote string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(remote)
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}
