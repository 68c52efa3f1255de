package sourcetest

import (
	"slices"

	"github.com/sturdy/sturdy/internal/redact"
)

// An index narrows down the items whose inputs a request may match, so that the time of a replay does not
// grow with the square of the recording's length. It only rules items out; [compareInputs] decides.
type index[T any] struct {
	items []T
	// positions holds ascending indexes into items.
	positions map[term][]int
}

// A term stands for the inputs with a name and a value, or with a name and a kind of value.
type term struct {
	name, value string
	kind        valueKind
}

type valueKind uint8

const (
	exactValue valueKind = iota
	hasPlaceholder
	notPlaceholder // it may still have one as a part
)

func (x *index[T]) add(item T, inputs []input) {
	if x.positions == nil {
		x.positions = map[term][]int{}
	}
	position := len(x.items)
	x.items = append(x.items, item)
	file := func(t term) {
		if list := x.positions[t]; len(list) == 0 || list[len(list)-1] != position {
			x.positions[t] = append(list, position)
		}
	}
	for _, in := range inputs {
		file(term{name: in.name, value: in.value})
		if redact.HasPlaceholder(in.value) {
			file(term{name: in.name, kind: hasPlaceholder})
		}
		if !in.isRedacted {
			file(term{name: in.name, kind: notPlaceholder})
		}
	}
}

// candidates returns the items that the most selective of the inputs leaves, in the order of adding.
func (x *index[T]) candidates(requested []input) []T {
	var equal, similar []int
	fewest := len(x.items)
	for _, in := range requested {
		standIn := term{name: in.name, kind: hasPlaceholder}
		if in.isRedacted {
			standIn.kind = notPlaceholder
		} else if in.isSecret || redact.HasPlaceholder(in.value) {
			continue // it may match any value
		}
		if e, s := x.positions[term{name: in.name, value: in.value}], x.positions[standIn]; len(e)+len(s) < fewest {
			equal, similar, fewest = e, s, len(e)+len(s)
		}
	}
	if fewest == len(x.items) {
		return x.items
	}
	positions := slices.Concat(equal, similar)
	slices.Sort(positions)
	items := make([]T, 0, len(positions))
	for _, position := range slices.Compact(positions) {
		items = append(items, x.items[position])
	}
	return items
}
