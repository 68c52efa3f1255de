// Package imitation has helpers for the suites that imitate plant systems. An imitation reads the
// raw request and writes its JSON by hand, so that a bug in the client's codec cannot cancel itself
// out. The package imports only sourcetest.
package imitation

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/sourcetest"
)

// JSON returns a response whose body is exactly the formatted text.
func JSON(status int, format string, args ...any) sourcetest.Fault {
	header := http.Header{"Content-Type": {"application/json"}}
	return sourcetest.Fault{Status: status, Header: header, Body: fmt.Sprintf(format, args...)}
}

var faults = []sourcetest.Fault{
	{CutBody: true},
	{Reset: true},
	{Status: http.StatusTooManyRequests, RetryAfter: time.Second},
	{LoseAnswer: true},
	{Status: http.StatusBadGateway, Body: "<html><h1>502 Bad Gateway</h1></html>"},
	{Status: http.StatusServiceUnavailable},
}

// Misbehave injects a fault into every third request, cycling through the kinds of fault.
func Misbehave(fake *sourcetest.Fake) {
	var requests atomic.Int64
	fake.Inject(func(sourcetest.Request) sourcetest.Fault {
		if n := int(requests.Add(1)); n%3 == 2 {
			return faults[n/3%len(faults)]
		}
		return sourcetest.Fault{}
	})
}
