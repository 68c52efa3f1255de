// Package imitation has what the suites' imitations of plant systems share. Those
// read the request as it arrived and write their JSON by hand, so that neither side
// of a test rests on the client's own codec.
package imitation

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/sourcetest"
)

// JSON returns an answer that is sent as it is formatted.
func JSON(status int, format string, args ...any) sourcetest.Fault {
	return sourcetest.Fault{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: fmt.Sprintf(format, args...)}
}

var troubles = []sourcetest.Fault{
	{CutBody: true},
	{Reset: true},
	{Status: http.StatusTooManyRequests, RetryAfter: time.Second},
	{LoseAnswer: true},
	{Status: http.StatusBadGateway, Body: "<html><h1>502 Bad Gateway</h1></html>"},
	{Status: http.StatusServiceUnavailable},
}

// Misbehave gives every third request of a fake a fault, each kind in its turn.
func Misbehave(fake *sourcetest.Fake) {
	var requests atomic.Int64
	fake.Inject(func(sourcetest.Request) sourcetest.Fault {
		if n := int(requests.Add(1)); n%3 == 2 {
			return troubles[n/3%len(troubles)]
		}
		return sourcetest.Fault{}
	})
}
