package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

// A keySpan is the record that a historian emits for each key and range.
type keySpan struct {
	Key []byte // any bytes, which a JSON string cannot hold
	span
}

// A historian is the source of a keyed input.
type historian struct {
	keys  atomic.Pointer[[]string]
	fail  atomic.Pointer[func(ctx context.Context, keys []string, s span) error]
	reads syncList[[]string]
}

func newHistorian(keys ...string) *historian {
	h := &historian{}
	h.keys.Store(&keys)
	h.failKeys(nil)
	return h
}

func (h *historian) failWith(fail func(context.Context, []string, span) error) { h.fail.Store(&fail) }

// failKeys fails each read that includes one of the keys.
func (h *historian) failKeys(err error, bad ...string) {
	h.failWith(func(_ context.Context, keys []string, _ span) error {
		if slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(bad, key) }) {
			return err
		}
		return nil
	})
}

func (h *historian) input() jobs.Input {
	return jobs.KeyedTimeInput("in", onlyOnce, func(context.Context) ([]string, error) {
		if keys := h.keys.Load(); keys != nil {
			return *keys, nil
		}
		return nil, errDown
	}, func(ctx context.Context, keys []string, from, to time.Time, emit jobs.Emit[keySpan]) error {
		h.reads.add(slices.Clone(keys))
		s := span{from.Unix(), to.Unix()}
		for _, key := range keys {
			if err := emit(keySpan{[]byte(key), s}); err != nil {
				return err
			}
		}
		defer clear(keys) // the slice is the function's own
		return (*h.fail.Load())(ctx, keys, s)
	})
}

// keyedSettings start the input ten minutes ago.
func keyedSettings(more string) (settings string, start int64) {
	start = time.Now().Unix() - 600
	return inputSettings(`"StartTime": %q, "SettleSeconds": 0 %s`, rfc3339(start), more), start
}

// waitForKeys waits until nothing runs or is pending, and the keys are in the given states.
func (n *node) waitForKeys(want map[jobs.KeyState]int) (in jobs.InputStatus) {
	n.f.Helper()
	expect.Eventually(n.f, fmt.Sprint("the keys are ", want), func() bool {
		s := n.status()
		in = s.Inputs[0]
		return maps.Equal(in.Keys, want) && in.Running+in.Waiting == 0 && s.Outputs[0].Pending.Batches == 0
	})
	return in
}

// nextRound starts a run whose range is not empty.
func (n *node) nextRound() {
	time.Sleep(time.Second)
	n.scheduleWhileDue()
}

func (n *node) keys(q jobs.KeyQuery) (page []jobs.KeyStatus, matches int) {
	n.f.Helper()
	page, matches, err := n.Keys(n.f.Context(), "in", q)
	expect.NoError(n.f, err)
	return page, matches
}

// wantEachKeyContiguous checks that each key's ranges cover the time from start to its checkpoint once.
func (n *node) wantEachKeyContiguous(start int64) {
	n.f.Helper()
	sent := map[string][]span{}
	for _, b := range n.f.sent.all() {
		records, err := jobs.Records[keySpan](b)
		expect.NoError(n.f, err)
		for _, r := range records {
			sent[string(r.Key)] = append(sent[string(r.Key)], r.span)
		}
	}
	all, _ := n.keys(jobs.KeyQuery{Limit: 100_000})
	for _, k := range all {
		reached := start
		for _, s := range slices.SortedFunc(slices.Values(sent[k.Key]), func(a, b span) int { return int(a.From - b.From) }) {
			if s.From != reached {
				n.f.Fatalf("key %q: the range %v follows one that ended at %d", k.Key, s, reached)
			}
			reached = s.To
		}
		expect.Equal(n.f, fmt.Sprintf("checkpoint of %q", k.Key), k.Checkpoint.Unix(), reached)
	}
}

func TestKeysAreReadInGroupsAndShareBatches(t *testing.T) {
	f := newFixture(t)
	odd := []string{"", "a\x00b", "\xff\xfe", "line\r\nbreak", `'; DROP TABLE sturdy_keys; --`, "é", strings.Repeat("long", 10_000)}
	keys := append(tagNames(993), odd...)
	h := newHistorian(append(slices.Clone(keys), keys[:10]...)...)
	settings, start := keyedSettings(`, "GroupSize": 50, "BatchRecords": 500`)
	n := f.start(settings, h.input())
	s := n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 1000})
	n.wantEachKeyContiguous(start)
	expect.Equal(t, "keys that were read, each once", slices.Equal(slices.Sorted(slices.Values(slices.Concat(h.reads.all()...))), slices.Sorted(slices.Values(keys))), true)
	expect.Equal(t, "reads", h.reads.len(), 20)
	// On a slow machine, a batch may be cut because it has waited too long.
	expect.Equal(t, "far fewer batches than reads", f.sent.len() <= 10, true)
	expect.Equal(t, "status", fmt.Sprint(s.State, " ", s.CheckpointKind, " ", s.Checkpoint > rfc3339(start)), "idle time true")
}

func TestWaitThatTheSourceAsksForHoldsAllKeys(t *testing.T) {
	f := newFixture(t)
	h := newHistorian(tagNames(2000)...)
	h.failWith(func(context.Context, []string, span) error {
		return &source.Error{StatusCode: 429, RetryAt: time.Now().Add(time.Hour)}
	})
	settings, _ := keyedSettings(`, "Concurrency": 1`)
	n := f.start(settings, h.input())
	n.waitFor(jobs.StateParked, 2)
	n.scheduleWhileDue()
	s := n.in()
	expect.Equal(t, "reads", h.reads.len(), 1)
	expect.Equal(t, "state", fmt.Sprint(s.Running+s.Waiting, time.Until(s.NextRun) > 50*time.Minute), "0 true")
	h.failKeys(nil)
	n.runNow()
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 2000})
}

func TestNewKeyIsBackfilledAndARemovedKeyKeepsItsCheckpoint(t *testing.T) {
	f := newFixture(t)
	h := newHistorian("a", "b", "c")
	settings, start := keyedSettings(``)
	n := f.start(settings, h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 3})

	h.keys.Store(&[]string{"d", "a", "c"})
	n.nextRound()
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 3, jobs.KeyRemoved: 1})
	n.wantEachKeyContiguous(start)
	all, _ := n.keys(jobs.KeyQuery{Limit: 4})
	expect.Equal(t, "the removed key stays behind", fmt.Sprint(all[3].Key, " ", all[3].Checkpoint.Before(all[2].Checkpoint)), "b true")
	expect.Equal(t, "the input's checkpoint ignores it", n.in().Checkpoint, rfc3339(all[2].Checkpoint.Unix()))
	n.stop()

	h.keys.Store(&[]string{"a", "b", "c", "d"})
	n = f.start(settings, h.input())
	n.nextRound()
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 4})
	n.wantEachKeyContiguous(start)
}

func TestKnownKeysAreReadWhileListingThemFails(t *testing.T) {
	f := newFixture(t)
	h := newHistorian("a", "b")
	settings, start := keyedSettings(``)
	n := f.start(settings, h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 2})
	h.keys.Store(nil)
	for reads := 2; reads <= 3; reads++ {
		n.nextRound()
		s := n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 2})
		expect.Equal(t, "status", fmt.Sprint(s.State, ": ", s.LastError), "parked: listing the keys: the source is down")
		expect.Equal(t, "reads", h.reads.len(), reads)
	}
	n.wantEachKeyContiguous(start)
}

func TestChangedGroupSizeAppliesToExistingKeys(t *testing.T) {
	f := newFixture(t)
	h := newHistorian(tagNames(60)...)
	start := time.Now().Unix() - 600
	for _, size := range []int{20, 7, 60} {
		n := f.open(inputSettings(`"StartTime": %q, "SettleSeconds": 0, "GroupSize": %d`, rfc3339(start), size), h.input())
		before := h.reads.len()
		n.nextRound()
		n.start().waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 60})
		n.wantEachKeyContiguous(start)
		expect.Equal(t, "largest read", len(slices.MaxFunc(h.reads.all()[before:], func(a, b []string) int { return len(a) - len(b) })), size)
		n.stop()
	}
}

func TestChosenKeysAreBackfilledUntilThatIsCancelled(t *testing.T) {
	f := newFixture(t)
	h := newHistorian("a", "b", "c")
	settings, start := keyedSettings(``)
	n := f.start(settings, h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 3})
	h.failWith(func(_ context.Context, _ []string, s span) error {
		if s.From < start-1000 {
			return jobs.Permanent(errors.New("beyond the retention"))
		}
		return nil
	})

	err := n.BackfillKeys(t.Context(), "in", []string{"b", "x"}, time.Unix(start-1000, 0), time.Time{})
	expect.Equal(t, "an unknown key", errors.Is(err, jobs.ErrNotFound), true)
	expect.ErrorSays(t, n.BackfillKeys(t.Context(), "in", []string{"b"}, time.Now().Add(time.Hour), time.Time{}), "in the past")
	expect.Equal(t, "groups after the refusals", n.count("sturdy_group"), 1)

	expect.NoError(f, n.BackfillKeys(t.Context(), "in", []string{"b"}, time.Unix(start-1000, 0), time.Unix(start-500, 0)))
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 3})
	records, err := jobs.Records[keySpan](f.sent.all()[1])
	expect.NoError(f, err)
	expect.Equal(t, "backfilled", fmt.Sprint(records), fmt.Sprint([]keySpan{{[]byte("b"), span{start - 1000, start - 500}}}))

	expect.NoError(f, n.BackfillKeys(t.Context(), "in", []string{"c"}, time.Unix(0, 0), time.Unix(start-2000, 0)))
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 2, jobs.KeyFailed: 1})
	expect.NoError(f, n.CancelBackfill(t.Context(), "in", []string{"c"}))
	expect.Equal(t, "state", n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 3}).State, jobs.StateIdle)
}

func TestSkipBeforeGivesUpARangeThatTheSourceHasDeleted(t *testing.T) {
	f := newFixture(t)
	oldest := time.Now().Unix() - 7200
	h := newHistorian("a", "b")
	h.failWith(func(_ context.Context, _ []string, s span) error {
		if s.From < oldest-7200 {
			return jobs.Permanent(errors.New("beyond the retention"))
		}
		return nil
	})
	const settings = `"StartTime": "2026-01-01T00:00:00Z", "SettleSeconds": 0`
	n := f.start(inputSettings(settings), h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyFailed: 2})
	n.stop()

	h.keys.Store(&[]string{"a", "b", "c"})
	n = f.start(inputSettings(settings+`, "SkipBefore": %q`, rfc3339(oldest)), h.input())
	n.nextRound()
	s := n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 3})
	expect.Equal(t, "status", fmt.Sprint(s.State, " ", s.Overdue, " ", f.logged("level=WARN", "SkipBefore")), "idle 0s true")
	added, _ := n.keys(jobs.KeyQuery{Search: "c", Limit: 1})
	expect.Equal(t, "the start of a new key", added[0].Start.Unix(), oldest)
}

func TestKeysAreSearchedFilteredAndPaged(t *testing.T) {
	f := newFixture(t)
	tags := tagNames(1000)
	h := newHistorian(tags...)
	h.failKeys(jobs.Permanent(errDown), tags[120])
	settings, _ := keyedSettings(``)
	n := f.start(settings, h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 999, jobs.KeyFailed: 1})
	for _, c := range []struct {
		query   jobs.KeyQuery
		want    []string
		matches int
	}{
		{jobs.KeyQuery{Limit: 3}, []string{tags[120], tags[0], tags[1]}, 1000},
		{jobs.KeyQuery{Offset: 120, Limit: 2}, []string{tags[119], tags[121]}, 1000},
		{jobs.KeyQuery{Offset: 999, Limit: 5}, tags[999:], 1000},
		{jobs.KeyQuery{Offset: 2000, Limit: 5}, nil, 1000},
		{jobs.KeyQuery{Offset: -1, Limit: -1}, nil, 1000},
		{jobs.KeyQuery{Search: `h\tt-00012`, State: jobs.KeyIdle, Limit: 2}, tags[121:123], 9},
	} {
		page, matches := n.keys(c.query)
		var got []string
		for _, k := range page {
			got = append(got, k.Key)
		}
		expect.Equal(t, fmt.Sprint(c.query), fmt.Sprint(got, matches), fmt.Sprint(c.want, c.matches))
	}
}

func TestConcurrencyHoldsAcrossNodes(t *testing.T) {
	f := newFixture(t)
	h := newHistorian(tagNames(60)...)
	var mu sync.Mutex
	var running, peak int
	h.failWith(func(context.Context, []string, span) error {
		change := func(by int) { mu.Lock(); running += by; peak = max(peak, running); mu.Unlock() }
		change(1)
		defer change(-1)
		time.Sleep(30 * time.Millisecond)
		return nil
	})
	settings, start := keyedSettings(`, "GroupSize": 1, "Concurrency": 3`)
	f.start(settings, h.input())
	n := f.start(settings, h.input())
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 60})
	n.wantEachKeyContiguous(start)
	mu.Lock()
	defer mu.Unlock()
	expect.Equal(t, fmt.Sprint("the peak of ", peak, " is 2 or 3"), peak == 2 || peak == 3, true)
}

func TestKeysGoBackWithAClockThatWasAhead(t *testing.T) {
	f := newFixture(t)
	h := newHistorian(tagNames(2 * 30)...) // one run fills the history
	settings, _ := keyedSettings(`, "GroupSize": 1, "SplitSeconds": 0, "RecheckSeconds": 0`)
	n := f.start(settings, h.input())
	good := n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 60}).Checkpoint
	n.stop()

	n = f.startAhead(settings, h.input())
	n.runNow()
	n.waitForKeys(map[jobs.KeyState]int{jobs.KeyIdle: 60})
	n.stop()

	f.start(settings, h.input())
	expect.Eventually(f, "it is logged", func() bool { return f.logged("level=ERROR", "goes back to "+good) })
	expect.Equal(t, "said that records may be missing", f.logged("may be missing"), false)
}
