package resilience

import (
	"net/http"
	"testing"

	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

func FuzzHeadersNeverGiveANegativeOrEndlessWait(f *testing.F) {
	for _, seed := range []string{"5", "1.5", "1e400", "99999999999999999999", "1800000000000", "1, 2", "Sat, 01 Jan 9999 00:00:07 GMT", `"a";r=1;t=2`, "remaining=0, reset=3"} {
		f.Add(seed, seed)
		f.Add("0", seed)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		header := http.Header{"Ratelimit": {b}, "X-Ratelimit-Remaining": {a}, "X-Ratelimit-Reset": {b}, "Retry-After": {b}, "Date": {a}}
		wait, _ := parseRetryAfter(header)
		q := parseQuota(header)
		if min(wait, q.Reset) < 0 || max(wait, q.Reset) > clock.Never || q.Remaining < 0 {
			t.Errorf("wait %v, quota %+v", wait, q)
		}
	})
}
