package httpdec

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
)

var keySeed = maphash.MakeSeed()

// groupBy yields the elements that share each key, in the order in which the keys first appear.
// A map of slices would take longer to build than the value that is being decoded. Here, a group
// whose elements are adjacent, as most are, is a part of elements.
func groupBy(elements []*element, key func(*element) string) iter.Seq[[]*element] {
	return func(yield func([]*element) bool) {
		runs := findRuns(elements, key)
		for _, r := range runs {
			if r.continues {
				continue
			}
			group := slices.Clip(elements[r.start:r.end])
			for r.next != 0 {
				r = runs[r.next]
				group = append(group, elements[r.start:r.end]...)
			}
			if !yield(group) {
				return
			}
		}
	}
}

// run is a range of adjacent elements with the same key.
type run struct {
	start, end int32
	next       int32 // the next run with the key, or 0
	continues  bool  // an earlier run has the key
}

func findRuns(elements []*element, key func(*element) string) []run {
	if len(elements) == 0 {
		return nil
	}
	runs := make([]run, 0, min(len(elements), 8))
	for i, last := 0, ""; i < len(elements); i++ {
		if k := key(elements[i]); i == 0 || k != last {
			if len(runs) == cap(runs) {
				runs = slices.Grow(runs, len(elements)-i)
			}
			runs, last = append(runs, run{start: int32(i)}), k
		}
		runs[len(runs)-1].end = int32(i + 1)
	}
	latest := make([]int32, 2<<bits.Len(uint(len(runs)))) // a hash table of each key's latest run, plus one
	for i, r := range runs {
		k, mask := key(elements[r.start]), uint64(len(latest)-1)
		slot := maphash.String(keySeed, k) & mask
		for latest[slot] != 0 && key(elements[runs[latest[slot]-1].start]) != k {
			slot = (slot + 1) & mask
		}
		if latest[slot] != 0 {
			runs[latest[slot]-1].next, runs[i].continues = int32(i), true
		}
		latest[slot] = int32(i + 1)
	}
	return runs
}
