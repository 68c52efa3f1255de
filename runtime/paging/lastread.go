package paging

import "slices"

// tailLength is the number of items that the state remembers: the last item read, and the two
// before it. Those two tell a list that has shifted from a single item that has moved. After
// [a b c], the page [b c d] shows a shift, but in [y c z] only c has moved, as an updated item may.
const tailLength = 3

func (s *state) lastRead() fingerprint { return s.Tail[len(s.Tail)-1] }

// extendTail records that the page's items from the given index on have been read.
func (s *state) extendTail(p *page, from int) {
	tail := slices.Clone(s.Tail)
	for i := max(from, p.len()-tailLength); i < p.len(); i++ {
		tail = append(tail, p.fingerprint(i))
	}
	s.Tail = tail[max(len(tail)-tailLength, 0):]
}

// lastReadIsAt reports whether item i is the last item read, and notes if that item has changed.
func (w *Walker) lastReadIsAt(p *page, i int) bool {
	found := p.matchesAt(w.state.lastRead(), i)
	if found {
		unchanged := p.jsonHash(i) == w.state.lastRead().JSON
		w.sawItemChange, w.sawItemUnchanged = w.sawItemChange || !unchanged, w.sawItemUnchanged || unchanged
	}
	return found
}

// findLastRead returns the index of the last item read, or -1 if it is absent or ambiguous. Of
// several matches, the best is the one that follows the most of its old predecessors. A match at
// index 0 has no predecessor to confirm it, so it counts only with trustFirst.
func (w *Walker) findLastRead(p *page, trustFirst bool) int {
	last, earlier := w.state.lastRead(), w.state.Tail[:len(w.state.Tail)-1]
	mustBeUnchanged := last.ID != 0 && w.seen.idsUnusable && !w.sawItemChange
	best, bestRun := -1, -1
	for i := range p.len() {
		if !p.matchesAt(last, i) || mustBeUnchanged && p.jsonHash(i) != last.JSON {
			continue
		}
		if i == 0 && !trustFirst || i > 0 && !w.precedesLastRead(p, i-1) {
			continue
		}
		run := 0
		for run < len(earlier) && p.matchesAt(earlier[len(earlier)-1-run], i-1-run) {
			run++
		}
		if run > bestRun {
			best, bestRun = i, run
		} else if run == bestRun {
			best = -1
		}
	}
	return best
}

// precedesLastRead reports whether item i was read just before the last item read. It is also true
// if no earlier item is known.
func (w *Walker) precedesLastRead(p *page, i int) bool {
	earlier := w.state.Tail[:len(w.state.Tail)-1]
	return len(earlier) == 0 || slices.ContainsFunc(earlier, func(f fingerprint) bool { return p.matchesAt(f, i) })
}

// findSecondLastRead returns the index of the second-last item read, or -1. That item must be unchanged
// and follow its old predecessor. It must not end a full page, since the last item read could begin the next.
func (w *Walker) findSecondLastRead(p *page) int {
	tail := w.state.Tail
	for i := 1; i < p.len() && len(tail) == tailLength; i++ {
		if p.jsonHash(i) == tail[1].JSON && p.matchesAt(tail[0], i-1) && (i < p.len()-1 || p.len() < w.state.Size) {
			return i
		}
	}
	return -1
}
