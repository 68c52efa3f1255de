package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

func TestFailingGroupIsNarrowedToTheKeysAtFaultAndMergedAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		err  error
		want jobs.KeyState
	}{"retried": {errDown, jobs.KeyParked}, "refused": {&source.Error{StatusCode: 404}, jobs.KeyFailed}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			tags := tagNames(300)
			h := newHistorian(tags...)
			h.failKeys(c.err, tags[0], tags[257])
			settings, start := keyedSettings(`, "RecheckSeconds": 0`)
			n := f.start(settings, h.input())
			n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 298, c.want: 2})
			n.wantEachKeyContiguous(start)
			expect.Equal(t, "reads are few", h.reads.len() < 70, true)
			bad, _ := n.keys(jobs.KeyQuery{Limit: 2})
			expect.Equal(t, "listed first", fmt.Sprint(bad[0].Key, bad[1].Key, bad[1].Error), fmt.Sprint(tags[0], tags[257], c.err.Error()))
			expect.Equal(t, "has a next retry", bad[0].NextRetry.IsZero(), c.want == jobs.KeyFailed)
			if c.want == jobs.KeyFailed {
				expect.Eventually(f, "the callback names the key", func() bool {
					return slices.ContainsFunc(f.exhausted.all(), func(e jobs.Exhausted) bool { return e.Keys == 1 && e.Key == tags[257] })
				})
			}

			before := h.reads.len()
			n.nextRound()
			n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 298, c.want: 2})
			n.wantEachKeyContiguous(start)
			healthy := slices.DeleteFunc(h.reads.all()[before:], func(keys []string) bool { return keys[0] == tags[0] || keys[0] == tags[257] })
			expect.Equal(t, "reads of the other keys in the next run", len(healthy), 3)

			h.failKeys(nil)
			expect.NoError(f, n.RetryKeys(t.Context(), "in", []string{tags[0], tags[257]}))
			n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 300})
			n.nextRound()
			expect.Equal(t, "state", n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 300}).State, jobs.StateIdle)
			n.wantEachKeyContiguous(start)
			expect.Equal(t, "groups", n.count("sturdy_group"), 3)
		})
	}
}

func TestKeysAtFaultDoNotOpenTheBreaker(t *testing.T) {
	f := newFixture(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); strings.Contains(r.URL.Path, "TT-0001") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, `{"id": "a"}`)
	}))
	t.Cleanup(server.Close)
	km, err := abbkm.New(source.Config{BaseURL: server.URL})
	expect.NoError(f, err)
	t.Cleanup(func() { km.Close() })
	h := newHistorian(tagNames(100)...)
	h.failWith(func(ctx context.Context, keys []string, _ span) error {
		_, err := km.GetTag(ctx, &abbkm.GetTagParams{ID: keys[0]})
		return err
	})
	settings, start := keyedSettings(`, "SplitSeconds": 0`)
	n := f.start(`"Http": {"RetryIntervalMs": 1}, `+settings, h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 100})

	h.keys.Store(new(tagNames(200))) // the new hundred all fail
	for range 2 {
		n.nextRound()
		n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 100, jobs.KeyParked: 100})
	}
	n.wantEachKeyContiguous(start)
	expect.Equal(t, "groups", n.count("sturdy_group"), 101)
	expect.Equal(t, "times that the breaker opened", km.Source().Snapshot().BreakerOpened, 0)
}

func TestKeyThatHangsHoldsUpNoOther(t *testing.T) {
	f := newFixture(t)
	tags := tagNames(20)
	h := newHistorian(tags...)
	h.failWith(func(ctx context.Context, keys []string, _ span) error {
		if slices.Contains(keys, tags[3]) {
			<-ctx.Done()
		}
		return nil
	})
	settings, start := keyedSettings(`, "GroupSize": 10, "TimeoutSeconds": 0.5, "BackoffSeconds": 900, "SplitSeconds": 0`)
	n := f.start(settings, h.input())
	expect.Eventually(f, "the key is found", func() bool { return n.in().Keys[jobs.KeyIdle] == 19 && n.in().Keys[jobs.KeyParked] == 1 })
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 19, jobs.KeyParked: 1})
	n.wantEachKeyContiguous(start)
}

func TestTimeoutInTheReadOfSeveralKeysIsNotRetriedByTheClient(t *testing.T) {
	f := newFixture(t)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(server.Close)
	cfg := source.Config{BaseURL: server.URL}
	cfg.HeaderTimeoutMs = new(20)
	km, err := abbkm.New(cfg)
	expect.NoError(f, err)
	t.Cleanup(func() { km.Close() })
	var attempts syncList[string]
	h := newHistorian("a", "b")
	h.failWith(func(ctx context.Context, keys []string, _ span) error {
		_, err := km.GetTag(ctx, &abbkm.GetTagParams{ID: keys[0]})
		e, _ := errors.AsType[*source.Error](err)
		attempts.add(fmt.Sprint(len(keys), " keys: ", e.Attempts))
		return err
	})
	settings, _ := keyedSettings(`, "SplitSeconds": 0`)
	f.start(`"Http": {"RetryIntervalMs": 1}, `+settings, h.input()).waitFor(jobs.StateParked, 2)
	expect.Equal(t, "attempts of the read and its controls", strings.Join(attempts.all(), ", "), "2 keys: 1, 1 keys: 1, 1 keys: 1")
}

func TestSourceThatIsDownSetsOffNoSearch(t *testing.T) {
	t.Parallel()
	for name, err := range map[string]error{"plain": errDown, "502": &source.Error{StatusCode: 502, Attempts: 4}, "404": &source.Error{StatusCode: 404}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			h := newHistorian(tagNames(2000)...)
			settings, start := keyedSettings(`, "BackoffSeconds": 900`)
			n := f.start(settings, h.input())
			n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 2000})

			h.failWith(func(context.Context, []string, span) error { return err })
			n.nextRound()
			expect.Eventually(f, "every group has failed", func() bool { s := n.in(); return s.Keys[jobs.KeyParked]+s.Keys[jobs.KeyFailed] == 2000 })
			expect.Equal(t, "reads: two rounds and one control", h.reads.len(), 41)
			expect.Equal(t, "groups", n.count("sturdy_group"), 20)

			h.failKeys(nil)
			n.runNow()
			n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 2000})
			n.wantEachKeyContiguous(start)
		})
	}
}
