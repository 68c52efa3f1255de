package groups

import (
	"container/heap"
	"iter"
	"sort"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// FirstKeys finds the first Count keys of many groups, by the rank of their group and then by name.
// It merges the groups' sorted keys, which is many times faster than sorting them all.
type FirstKeys struct {
	Count int
	runs  keyRuns
}

// Add takes the sorted keys of a group.
func (f *FirstKeys) Add(g store.Group, rank int, keys []string) {
	if len(keys) > 0 {
		f.runs = append(f.runs, &keyRun{g, rank, keys})
	}
	if len(f.runs)/2 > f.Count { // the first keys cannot come from more groups than there are keys
		sort.Sort(f.runs)
		f.runs = f.runs[:f.Count]
	}
}

// From yields the keys from an index on, each with its group. It can be used once.
func (f *FirstKeys) From(index int) iter.Seq2[*store.Group, string] {
	return func(yield func(*store.Group, string) bool) {
		merged := heap.Interface(f.runs)
		heap.Init(merged)
		for i := 0; i < f.Count && len(f.runs) > 0 && len(f.runs[0].keys) > 0; i++ {
			run := f.runs[0]
			if i >= index && !yield(&run.group, run.keys[0]) {
				return
			}
			run.keys = run.keys[1:]
			heap.Fix(merged, 0)
		}
	}
}

// A keyRun holds the keys of a group that have not been taken.
type keyRun struct {
	group store.Group
	rank  int
	keys  []string
}

type keyRuns []*keyRun

func (r keyRuns) Len() int      { return len(r) }
func (r keyRuns) Swap(i, j int) { r[i], r[j] = r[j], r[i] }
func (keyRuns) Push(any)        {} // a run stays in the heap, and sinks to its end once it is empty
func (keyRuns) Pop() any        { return nil }

func (r keyRuns) Less(i, j int) bool {
	a, b := r[i], r[j]
	if len(a.keys) == 0 || len(b.keys) == 0 {
		return len(a.keys) > 0
	}
	return a.rank < b.rank || a.rank == b.rank && a.keys[0] < b.keys[0]
}
