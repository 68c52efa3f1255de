package groups

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

const (
	hour  = store.Time(time.Hour / time.Millisecond)
	month = 30 * 24 * hour
)

func TestRangesAgreeWithABitmap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var set store.Ranges
	var bits [40]bool
	for range 5000 {
		r, add := store.Range{From: store.Time(random.IntN(len(bits))), To: store.Time(random.IntN(len(bits)))}, random.IntN(2) == 0
		old, copied := set, slices.Clone(set)
		if add {
			set = With(set, r)
		} else {
			set = Without(set, r)
		}
		for i := r.From; i < r.To; i++ {
			bits[i] = add
		}
		var want store.Ranges
		for i := range store.Time(len(bits)) {
			if bits[i] && i > 0 && bits[i-1] {
				want[len(want)-1].To++
			} else if bits[i] {
				want = append(want, store.Range{From: i, To: i + 1})
			}
		}
		if !slices.Equal(set, want) || !slices.Equal(old, copied) {
			t.Fatalf("%v with %v added (%v) is %v, want %v", copied, r, add, set, want)
		}
	}
}

// A simulation reads a month with three slots, as package jobs would. A failed task is retried only
// when there is nothing else to do, which stands for its backoff.
type simulation struct {
	store.Group
	split                  Split
	tasks                  []store.Task
	collected              []store.Range
	reads, backoffs, tries int
}

func (s *simulation) run(fails func(store.Range) bool) {
	for s.backoffs < s.tries {
		for count(s.tasks, func(task store.Task) bool { return task.State == store.Running }) < 3 {
			r, kind := Next(&s.Group, s.tasks, month, s.split)
			if kind == 0 {
				break
			}
			Begin(&s.Group, r)
			s.tasks = append(s.tasks, store.Task{State: store.Running, Kind: kind, Range: r})
		}
		i := slices.IndexFunc(s.tasks, func(task store.Task) bool { return task.State == store.Running })
		if len(s.tasks) == 0 {
			return
		} else if i < 0 {
			s.backoffs++
			for i := range s.tasks {
				s.tasks[i].State = store.Running
			}
			continue
		}
		if s.reads++; fails(s.tasks[i].Range) {
			task := &s.tasks[i]
			task.State, task.Failures, task.Range = store.Parked, task.Failures+1, s.split.Failed(&s.Span, task.Range, false)
			continue
		}
		r := s.tasks[i].Range
		s.split.Succeeded(&s.Span, r, 100, time.Second)
		s.Gaps, s.collected, s.tasks = Without(s.Gaps, r), append(s.collected, r), slices.Delete(s.tasks, i, i+1)
	}
}

// covered returns what was collected, and fails the test if anything was collected twice.
func (s *simulation) covered(t *testing.T) (all store.Ranges) {
	for _, r := range s.collected {
		if !slices.Equal(Without(all, r), all) {
			t.Fatalf("%v was collected twice", r)
		}
		all = With(all, r)
	}
	return all
}

func TestMonthIsCollectedOnceInFewReads(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		name                  string
		fails                 func(store.Range) bool
		maxReads, maxBackoffs int
	}{
		{"a sparse source", func(store.Range) bool { return false }, 90, 0},
		{"one read in ten fails", func(store.Range) bool { return random.IntN(10) == 0 }, 1000, 10},
		{"one read in three fails", func(store.Range) bool { return random.IntN(3) == 0 }, 5000, 150},
		{"at most an hour", func(r store.Range) bool { return r.Duration() > time.Hour }, 800, 5},
		{"at most 10 minutes", func(r store.Range) bool { return r.Duration() > 10*time.Minute }, 6200, 10},
		{"one in each 10 hours fails", func(r store.Range) bool { return random.Int64N(int64(10*time.Hour)) < int64(r.Duration()) }, 1500, 10},
	} {
		for range 5 {
			s := &simulation{split: DefaultSplit, tries: 1000}
			s.run(c.fails)
			expect.Equal(t, c.name, fmt.Sprint(s.covered(t), s.Checkpoint()), fmt.Sprint(store.Ranges{{To: month}}, month))
			if s.reads > c.maxReads || s.backoffs > c.maxBackoffs {
				t.Errorf("%s: %d reads and %d backoffs", c.name, s.reads, s.backoffs)
			}
		}
	}
}

func TestNewestRangeIsReadFirstAndThenTheOldest(t *testing.T) {
	s := &simulation{split: Split{time.Hour, time.Hour}, tries: 1}
	s.run(func(store.Range) bool { return false })
	expect.Equal(t, "order", fmt.Sprint(s.collected[:3]), fmt.Sprint(store.Ranges{{From: month - hour, To: month}, {To: hour}, {From: hour, To: 2 * hour}}))
}

func TestSourceThatRefusesOldRangesGivesAllThatItHasToFewTasks(t *testing.T) {
	const oldest = month - 100*hour - 12_345_000
	s := &simulation{split: DefaultSplit, tries: 20}
	s.run(func(r store.Range) bool { return r.From < oldest })
	got := s.covered(t)
	expect.Equal(t, fmt.Sprint(got, " starts within a minute of ", oldest), len(got) == 1 && got[0].From-oldest < 60_000 && got[0].To == month, true)
	expect.Equal(t, fmt.Sprint(len(s.tasks), " tasks are few"), len(s.tasks) <= 16, true)
}

func TestSourceThatIsDownGetsFewTasks(t *testing.T) {
	s := &simulation{split: DefaultSplit, tries: 20}
	s.run(func(store.Range) bool { return true })
	expect.Equal(t, fmt.Sprint(len(s.tasks), " tasks are few"), len(s.tasks) <= 16, true)
}

func TestZeroSplitNeverCutsARange(t *testing.T) {
	s := &simulation{tries: 5}
	s.run(func(store.Range) bool { return s.reads < 3 })
	expect.Equal(t, "collected", fmt.Sprint(s.collected), fmt.Sprint(store.Ranges{{To: month}}))
}
