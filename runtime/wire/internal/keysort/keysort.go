// Package keysort sorts the keys of a map. Comparing the keys of a large map takes longer than writing
// its JSON, so this is a radix sort.
package keysort

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Ref stands for one of the keys that are being sorted.
type Ref struct {
	word  uint64 // eight bytes of the key, padded with zeros, which compare as the bytes do
	Index int
}

// minRadixSort is the number of keys from which a radix sort is faster than comparing them.
const minRadixSort = 48

// Sort returns a Ref for each key, in the order of the keys. It uses buffer if that is large enough.
func Sort(keys []string, buffer []Ref) []Ref {
	n := len(keys)
	buffer = slices.Grow(buffer[:0], 2*n)[:2*n]
	for i := range n {
		buffer[i].Index = i
	}
	if n > 1 {
		sortFrom(keys, buffer[:n], buffer[n:], 0)
	}
	return buffer[:n]
}

// sortFrom puts refs in the order of their keys, which all start with the same depth bytes.
// Scratch must be as long as refs.
//
// It sorts by the next eight bytes, and then each run of keys that share those by the following eight.
func sortFrom(keys []string, refs, scratch []Ref, depth int) {
	var differing uint64 // the bits in which some words differ
	for ended := false; differing == 0; depth += 8 {
		if ended { // the keys differ only in how many zeros they end with
			slices.SortFunc(refs, func(a, b Ref) int { return strings.Compare(keys[a.Index], keys[b.Index]) })
			return
		}
		ended = true
		for i := range refs {
			key := keys[refs[i].Index]
			refs[i].word = wordAt(key, depth)
			differing |= refs[i].word ^ refs[0].word
			ended = ended && len(key) <= depth
		}
	}
	if len(refs) < minRadixSort {
		insertionSort(refs)
	} else {
		radixSort(refs, scratch[:len(refs)], differing)
	}
	for start, end := 0, 1; start < len(refs); start, end = end, end+1 {
		for end < len(refs) && refs[end].word == refs[start].word {
			end++
		}
		if end-start > 1 {
			sortFrom(keys, refs[start:end], scratch, depth)
		}
	}
}

func wordAt(key string, depth int) (word uint64) {
	switch rest := key[min(depth, len(key)):]; {
	case len(rest) >= 8:
		return binary.BigEndian.Uint64([]byte(rest[:8]))
	case len(rest) >= 4: // the two halves may overlap
		first, last := binary.BigEndian.Uint32([]byte(rest[:4])), binary.BigEndian.Uint32([]byte(rest[len(rest)-4:]))
		return uint64(first)<<32 | uint64(last)<<(64-8*len(rest))
	default:
		for i := range len(rest) {
			word |= uint64(rest[i]) << (56 - 8*i)
		}
		return word
	}
}

func insertionSort(refs []Ref) {
	for i, ref := range refs {
		for ; i > 0 && refs[i-1].word > ref.word; i-- {
			refs[i] = refs[i-1]
		}
		refs[i] = ref
	}
}

// radixSort sorts by one byte of the words at a time, from the last, and skips the bytes in which
// no words differ.
func radixSort(refs, scratch []Ref, differing uint64) {
	from, to := refs, scratch
	for shift := uint(0); shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [256]int // for each value of the byte, a count and then a position in to
		for _, ref := range from {
			next[byte(ref.word>>shift)]++
		}
		position := 0
		for value, count := range &next {
			next[value], position = position, position+count
		}
		for _, ref := range from {
			value := byte(ref.word >> shift)
			to[next[value]] = ref
			next[value]++
		}
		from, to = to, from
	}
	if &from[0] != &refs[0] {
		copy(refs, from)
	}
}
