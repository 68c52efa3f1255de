package resilience_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func TestAMonitorShowsARetryUntilItsCallEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, m := newFake(t, ``, always(reply{status: 502})), new(resilience.Monitor)
		ctx, cancel := context.WithCancel(withDefaults(t.Context(), &resilience.CallDefaults{MaxRetries: 5, RetryInterval: 30 * time.Second}))
		go f.call(resilience.WithMonitor(ctx, m), "/", resilience.Call{Operation: "ListTags"})
		time.Sleep(40 * time.Second)
		d, _ := m.Delay(time.Second)
		expect.Equal(t, "operation", d.Operation, "ListTags")
		expect.Equal(t, "status", d.StatusCode, 502)
		expect.Equal(t, "time to the retry", time.Until(d.RetryAt), 20*time.Second)
		expect.Equal(t, "requests", m.Requests(), 2)

		cancel()
		synctest.Wait()
		_, found := m.Delay(0)
		expect.Equal(t, "a delay after the call", found, false)
	})
}
