// Package fingerprint remembers which records were delivered, in 8 bytes for each, so that a second
// read of the same time range can deliver only what is new or changed. The bytes are stored, so a
// change to how they are computed is a new version of the store's format.
package fingerprint

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A Fingerprint stands for a record. Its upper half depends only on the record's ID.
type Fingerprint uint64

const (
	size      = 8
	lowerBits = 1<<32 - 1
)

// OfJSON returns the fingerprint of a record that only its whole content identifies.
func OfJSON(line []byte) Fingerprint { return Fingerprint(xxhash.Sum64(line)) }

// OfID returns the fingerprint of one version of a record.
func OfID(id, version string) Fingerprint {
	return Fingerprint(xxhash.Sum64String(id) ^ xxhash.Sum64String(version)&lowerBits)
}

// Append adds f to a list in its stored form.
func (f Fingerprint) Append(list []byte) []byte {
	return binary.BigEndian.AppendUint64(list, uint64(f))
}

// A Set holds the fingerprints of a first read, each as often as it occurred.
type Set struct {
	sorted []Fingerprint
	// taken counts the matches of a fingerprint, at the index of its first occurrence.
	taken []uint32
}

// NewSet returns the set of a stored list.
func NewSet(list []byte) *Set {
	s := &Set{make([]Fingerprint, len(list)/size), make([]uint32, len(list)/size)}
	for i := range s.sorted {
		s.sorted[i] = Fingerprint(binary.BigEndian.Uint64(list[i*size:]))
	}
	slices.Sort(s.sorted)
	return s
}

// Take reports whether a record was delivered. If the first read had it twice, so may the second,
// and a third is new.
func (s *Set) Take(f Fingerprint) bool {
	first, found := slices.BinarySearch(s.sorted, f)
	if !found {
		return false
	}
	next := first + int(s.taken[first])
	if next == len(s.sorted) || s.sorted[next] != f {
		return false
	}
	s.taken[first]++
	return true
}

// HasID reports whether some version of a record was delivered. It is wrong with a chance of the
// set's size in 4 billion, so it serves only for counting.
func (s *Set) HasID(f Fingerprint) bool {
	i, _ := slices.BinarySearch(s.sorted, f&^lowerBits)
	return i < len(s.sorted) && s.sorted[i]&^lowerBits == f&^lowerBits
}
