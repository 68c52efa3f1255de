package sharing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/internal/cluster"
	"github.com/sturdy/sturdy/runtime/resilience"
)

const capOfOne = `"MaxConcurrentRequests": 1`

func TestNodeAloneIsAsFastAsAClientAndSeldomUsesTheStore(t *testing.T) {
	run(t, 1, func(f *fixture) {
		f.latency = 5 * time.Millisecond
		f.join("").load(8)
		requests, peak := f.measure(10 * time.Second)
		between(f, "requests, of a possible 8000", requests, 7990, 8004)
		expect.Equal(f, "peak", peak, 4)
		between(f, "statements", locked(f, func() int { return f.statements }), 1, 50)
	})
}

func TestBusyNodeGetsTheWholeCapAndRateFromIdleNodes(t *testing.T) {
	run(t, 1, func(f *fixture) {
		const settings = `"RequestsPerSecond": 20`
		f.latency = 190 * time.Millisecond
		stopSecond, stopThird := f.join(settings).load(8), f.join(settings).load(8)
		f.join(settings).load(8)
		requests, peak := f.measure(10 * time.Second)
		between(f, "requests of three nodes", requests, 150, 203)
		expect.Equal(f, "peak of three nodes", peak, 4)

		stopSecond()
		stopThird()
		time.Sleep(1500 * time.Millisecond)
		requests, peak = f.measure(10 * time.Second)
		between(f, "requests of one node", requests, 199, 201)
		expect.Equal(f, "peak of one node", peak, 4)
	})
}

func TestNodesTakeTurnsUnderACapOfOne(t *testing.T) {
	run(t, 1, func(f *fixture) {
		members := []*member{f.join(capOfOne), f.join(capOfOne), f.join(capOfOne)}
		for _, m := range members {
			m.load(2)
		}
		_, peak := f.measure(30 * time.Second)
		expect.Equal(f, "peak", peak, 1)
		for _, m := range members {
			between(f, "a node's calls, of 600 for all", m.served.Load(), 160, 220)
		}
	})
}

func TestClientsOfOneNodeTakeTurnsWithoutTheStore(t *testing.T) {
	run(t, 1, func(f *fixture) {
		first := f.join(capOfOne)
		second := first.withClient(capOfOne)
		first.load(4)
		second.load(1)
		requests, peak := f.measure(10 * time.Second)
		expect.Equal(f, "peak", peak, 1)
		between(f, "requests", requests, 199, 201)
		between(f, "calls of the second client", second.served.Load(), 60, 101)
	})
}

func TestLowestLimitsApplyWhileTheyAreInUse(t *testing.T) {
	for _, sameNode := range []bool{false, true} {
		run(t, 1, func(f *fixture) {
			high := f.join("")
			high.load(8)
			low := high.withClient(`"MaxConcurrentRequests": 2`)
			if !sameNode {
				low = f.join(`"MaxConcurrentRequests": 2`)
			}
			stop := low.load(8)
			time.Sleep(time.Second)
			_, peak := f.measure(5 * time.Second)
			expect.Equal(f, "peak with both", peak, 2)
			stop()
			_, peak = f.measure(5 * time.Second)
			expect.Equal(f, "peak afterwards", peak, 4)
		})
	}
}

func TestStoppedNodeGivesItsShareBackAtOnce(t *testing.T) {
	run(t, 1, func(f *fixture) {
		m := f.join("")
		m.get()
		expect.Equal(f, "the row has a claim", strings.Contains(f.row(), `"Slots":4`), true)
		expect.Equal(f, "the row has a secret", strings.Contains(f.row(), "secret"), false)
		m.Stop()
		expect.Equal(f, "row", f.row(), "")
		between(f, "a call of the next node", f.join("").get().Elapsed, f.latency, f.latency+5*time.Millisecond)
		between(f, "a call after the stop", m.get().Elapsed, f.latency, f.latency)
	})
}

func TestIdleNodeLeavesNothingBehind(t *testing.T) {
	run(t, 1, func(f *fixture) {
		m := f.join("")
		m.get()
		time.Sleep(3 * time.Second)
		expect.Equal(f, "row", f.row(), "")
		m.mu.Lock()
		defer m.mu.Unlock()
		expect.Equal(f, "gates", len(m.gates), 0)
	})
}

func TestRestartAfterAKillWaitsNoLongerThanTheTakeover(t *testing.T) {
	for _, shift := range []time.Duration{0, -time.Hour} {
		run(t, 1, func(f *fixture) {
			m := f.join(`"RequestsPerSecond": 1`)
			m.get()
			m.kill()
			f.set(func() { f.clockShift = shift })
			between(f, "the first call", f.join(`"RequestsPerSecond": 1`).get().Elapsed, takeover*8/10, takeover)
		})
	}
}

func TestSlowRateHoldsAcrossRestarts(t *testing.T) {
	run(t, 1, func(f *fixture) {
		for range 4 {
			m := f.join(`"RequestsPerSecond": 0.01`)
			m.get()
			m.Stop()
		}
		for i := 1; i < 4; i++ {
			between(f, "gap", f.arrivals[i].Sub(f.arrivals[i-1]), 100*time.Second, 101*time.Second)
		}
	})
}

func TestNodeThatIsCutOffAbortsItsRequestsBeforeOthersGetItsSlots(t *testing.T) {
	run(t, 1, func(f *fixture) {
		f.latency = 25 * time.Second
		m := f.join(capOfOne + `, "MaxRetries": 0`)
		other := f.join(capOfOne)
		f.callers.Go(func() {
			time.Sleep(time.Second)
			m.cutOff.Store(true)
			other.load(1)
		})
		_, err := m.do(f.ctx, resilience.Call{})
		expect.Equal(f, fmt.Sprint(err), errors.Is(err, cluster.ErrLeaseExpired), true)
		expect.Equal(f, "failures for the breaker", m.client.Snapshot().Failed, 0)
		requests, peak := f.measure(takeover / 5)
		expect.Equal(f, "requests of the other node, and their peak", [2]int{requests, peak}, [2]int{1, 1})
	})
}

func TestRequestAdmittedBeforeAFreezeIsNotSentAfterIt(t *testing.T) {
	run(t, 1, func(f *fixture) {
		m := f.join("")
		client := &cluster.Client{Address: address, Limits: cluster.Limits{MaxConcurrent: 1}, Wake: func() {}}
		m.Take(client, 1)
		time.Sleep(time.Second)
		slot, _ := m.Take(client, 1)
		m.cutOff.Store(true)
		time.Sleep(takeover)
		m.cutOff.Store(false)
		time.Sleep(time.Second) // the node has a new lease, which does not cover the slot
		var cause error
		slot.Watch(func(err error) { cause = err })
		expect.Equal(f, "cause", cause, cluster.ErrLeaseExpired)
		slot.Release()
	})
}

// A lateStore fails the first deletion of a row, and hands it to the test to carry out.
type lateStore struct {
	*member
	deletion chan func()
}

func (s *lateStore) SwapShares(ctx context.Context, address, old, shares string) (bool, error) {
	if deletion := s.deletion; shares == "" && deletion != nil {
		s.deletion = nil
		deletion <- func() { _, _ = s.member.SwapShares(ctx, address, old, shares) }
		return false, errStore
	}
	return s.member.SwapShares(ctx, address, old, shares)
}

func TestFailedWriteThatLandsLateCannotFreeASlotInUse(t *testing.T) {
	run(t, 1, func(f *fixture) {
		m, deletion := f.join(capOfOne), make(chan func())
		m.Node = NewNode(&lateStore{m, deletion}, time.Hour) // no renewal changes the row
		defer m.Stop()
		m.get()
		land := <-deletion // the idle node gives its claim up
		m.load(1)
		time.Sleep(time.Second)
		land()
		expect.Equal(f, "the row has the claim", strings.Contains(f.row(), `"Slots":1`), true)
	})
}

func TestPauseReachesOtherNodesAndSurvivesARestart(t *testing.T) {
	for name, refuse := range map[string]func(*http.Response){
		"Retry-After": func(r *http.Response) { r.StatusCode = http.StatusTooManyRequests; r.Header.Set("Retry-After", "60") },
		"quota": func(r *http.Response) {
			r.Header.Set("X-RateLimit-Remaining", "0")
			r.Header.Set("X-RateLimit-Reset", "60")
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 1, func(f *fixture) {
				members := []*member{f.join(""), f.join(""), f.join("")}
				for _, m := range members {
					m.load(2)
				}
				time.Sleep(2 * time.Second)
				f.set(func() { f.respond = func(r *http.Response) { refuse(r); f.respond = nil } })
				time.Sleep(500 * time.Millisecond)
				requests, _ := f.measure(10 * time.Second)
				expect.Equal(f, "requests in the pause", requests, 0)

				for _, m := range members {
					m.kill()
				}
				restarted := f.join("")
				ctx, cancel := context.WithTimeout(f.ctx, 30*time.Second)
				defer cancel()
				result, err := restarted.do(ctx, resilience.Call{})
				expect.ErrorSays(f, err, "the source takes no request for another")
				between(f, "RetryAt", time.Until(result.RetryAt), 49*time.Second, 50*time.Second)
				between(f, "the first call after a restart", restarted.get().Elapsed, 49*time.Second, 50*time.Second)
			})
		})
	}
}

func TestWaitForAShareIsBoundedAndExplained(t *testing.T) {
	const settings = capOfOne + `, "QueueStallTimeoutMs": 60000`
	for reason, block := range map[string]func(*member){
		"2 nodes share a cap of 1 (MaxConcurrentRequests)": func(m *member) {
			_, err := m.f.join(settings).do(m.f.ctx, resilience.Call{Stream: true})
			expect.NoError(m.f, err)
		},
		"the job store failed: connection refused": func(m *member) { m.cutOff.Store(true) },
	} {
		run(t, 1, func(f *fixture) {
			m := f.join(settings)
			block(m)
			reason = "waiting for a share of the limits of " + address + ": " + reason

			monitor := new(resilience.Monitor)
			time.AfterFunc(11*time.Second, func() {
				delay, _ := monitor.Delay(10 * time.Second)
				expect.ErrorSays(f, delay.Err, reason)
			})
			result, err := m.do(resilience.WithMonitor(f.ctx, monitor), resilience.Call{})
			expect.ErrorSays(f, err, "QueueStallTimeoutMs", reason)
			expect.Equal(f, "is ErrQueueStalled", errors.Is(err, resilience.ErrQueueStalled), true)
			expect.Equal(f, "wait", result.Elapsed, time.Minute)

			ctx, cancel := context.WithTimeout(f.ctx, time.Second)
			defer cancel()
			_, err = m.do(ctx, resilience.Call{})
			expect.ErrorSays(f, err, "deadline exceeded", reason)

			result, err = m.do(f.ctx, resilience.Call{HealthCheck: true})
			expect.NoError(f, err)
			expect.Equal(f, "a health check's wait", result.Elapsed, f.latency)
		})
	}
}

func TestCallInsideAStreamsLoopDoesNotDeadlock(t *testing.T) {
	run(t, 1, func(f *fixture) {
		const settings = `"MaxConcurrentRequests": 2`
		first, second := f.join(settings), f.join(settings)
		for _, inner := range []*member{first, first.withClient(settings)} {
			var streams []io.ReadCloser
			for _, m := range []*member{first, second} {
				result, err := m.do(f.ctx, resilience.Call{Stream: true})
				expect.NoError(f, err)
				streams = append(streams, result.Response.Body)
			}
			between(f, "the inner call", inner.get().Elapsed, f.latency, time.Second)
			for _, stream := range streams {
				text, err := io.ReadAll(stream)
				expect.Equal(f, "stream", fmt.Sprint(string(text), err), "text<nil>")
			}
		}
		expect.Equal(f, "peak", f.peak, 2)
	})
}

func TestRowOfFormat2IsUnderstood(t *testing.T) {
	run(t, 1, func(f *fixture) {
		// The clock of synctest starts at 946684800000.
		f.rows[address] = `{"Version":7,"Written":946684799000,"Claims":[{"ID":"aaaaaaaaaaaaaaaa","SendsUntil":946684811000,` +
			`"Expires":946684817000,"MaxConcurrent":1,"Interval":10000000000,"Wanted":1,"Streams":1,"Slots":1,"RateParts":720720}],` +
			`"RateFreeAt":946684790000,"PausedUntil":946684805000,"RequestedUntil":946688400000}`
		m := f.join(`"RequestsPerSecond": 1`)
		ctx, cancel := context.WithTimeout(f.ctx, time.Second)
		defer cancel()
		result, _ := m.do(ctx, resilience.Call{})
		expect.Equal(f, "RetryAt", result.RetryAt.UTC().Format(time.TimeOnly), "01:00:00")
		m.get()
		expect.Equal(f, "the first request", f.arrivals[0].UTC().Format(time.TimeOnly), "00:00:21")
	})
}
