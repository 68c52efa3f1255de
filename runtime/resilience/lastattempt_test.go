package resilience_test

import (
	"testing"
	"testing/synctest"
)

func TestLimitIsNotTriedAtTheCostOfALastAttempt(t *testing.T) {
	const capacity = 8
	for range 30 {
		synctest.Test(t, func(t *testing.T) {
			f := newFake(t, `"MaxConcurrentRequests":32, "MaxRetries":1`, func(a arrival) reply {
				if a.inFlight > capacity {
					return reply{status: 429}
				}
				return reply{status: 200, after: 100 * ms}
			})
			together(64, func() (e end) {
				for range 8 {
					if e = f.get(); e.status() != 200 {
						t.Errorf("a call was lost after %d attempts, to status %d", e.Attempts, e.status())
					}
				}
				return e
			})
		})
	}
}
