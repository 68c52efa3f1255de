package paging

import (
	"encoding/binary"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A fingerprint recognises an item when it comes again, even if a field such as the time
// of the response has changed. Positions hold fingerprints, so the hashes must never change.
type fingerprint struct {
	// Whole is the hash of the item's JSON.
	Whole uint64 `json:"whole"`
	// Key is the hash of its ID, or zero if it has none.
	Key uint64 `json:"key,omitzero"`
	// Fields has four bytes for each field: the hash of its name and value. They are sorted.
	Fields []byte `json:"fields,omitzero"`
}

// keyFields are the names under which an item has its ID.
var keyFields = []string{"id", "Id", "ID", "_id", "uid", "uuid", "guid", "WebId", "sys_id", "sid"}

// identities holds what has been worked out of a page's items. It is filled as needed,
// and only before the caller has the items, who may change them.
type identities struct {
	buffer       []byte
	wholes, keys []uint64
	fields       []map[string]uint32
	uniqueKeys   bool
	// distinct says, by the hash of some names, whether those fields tell all items apart.
	distinct map[uint64]bool
	// neighbours are the last items that were read before the page came.
	neighbours []fingerprint
}

func hashOf(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		h.Write([]byte(part))
	}
	return h.Sum64()
}

// encode returns the JSON of a decoded value, which is valid until the next call.
func (p *page) encode(v any) []byte {
	p.buffer, _ = wire.Append(p.buffer[:0], v) // it was decoded, so it encodes
	return p.buffer
}

func (p *page) storedHash(v any) uint64 {
	h := fnv.New64a()
	h.Write(p.encode(v))
	return h.Sum64()
}

func (p *page) whole(i int) uint64 {
	if p.wholes == nil {
		p.wholes = make([]uint64, p.len())
	}
	if p.wholes[i] == 0 {
		p.wholes[i] = p.storedHash(p.item(i))
	}
	return p.wholes[i]
}

// hasKeys reports whether every item has an ID, and no two the same.
func (p *page) hasKeys() bool {
	if p.keys != nil || p.len() == 0 {
		return p.uniqueKeys
	}
	p.keys = make([]uint64, p.len())
	at := slices.IndexFunc(keyFields, func(name string) bool { return wire.FieldAt(p.item(0), []string{name}) != nil })
	if at < 0 {
		return false
	}
	for i := range p.keys {
		if id := wire.FieldAt(p.item(i), keyFields[at:at+1]); id != nil && id != "" {
			p.keys[i] = p.storedHash(id)
		}
	}
	sorted := slices.Sorted(slices.Values(p.keys))
	p.uniqueKeys = sorted[0] != 0 && len(slices.Compact(sorted)) == p.len()
	return p.uniqueKeys
}

func (p *page) key(i int) uint64 {
	p.hasKeys()
	return p.keys[i]
}

func (p *page) fieldsOf(i int) map[string]uint32 {
	if p.fields == nil {
		p.fields = make([]map[string]uint32, p.len())
	}
	if p.fields[i] == nil {
		value, _ := wire.ValueOf(p.item(i)) // it was decoded, so it encodes
		fields, _ := value.AsObject()       // a scalar has none
		p.fields[i] = make(map[string]uint32, len(fields))
		for name, field := range fields {
			sum := hashOf(name, ":", field.String())
			p.fields[i][name] = uint32(sum ^ sum>>32)
		}
	}
	return p.fields[i]
}

func (p *page) fingerprint(i int) fingerprint {
	f := fingerprint{Whole: p.whole(i), Key: p.key(i)}
	for _, hash := range slices.Sorted(maps.Values(p.fieldsOf(i))) {
		f.Fields = binary.BigEndian.AppendUint32(f.Fields, hash)
	}
	return f
}

// shared returns the names of the fields that an item has in common with a fingerprint,
// and how many differ.
func (p *page) shared(f fingerprint, i int) (names []string, differing int) {
	hashes := make([]uint32, len(f.Fields)/4)
	for j := range hashes {
		hashes[j] = binary.BigEndian.Uint32(f.Fields[4*j:])
	}
	fields := p.fieldsOf(i)
	for name, hash := range fields {
		if _, found := slices.BinarySearch(hashes, hash); found {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, max(len(fields), len(hashes)) - len(names)
}

// holds reports whether the item at an index, which may be out of range, is the one with the
// fingerprint. If it has changed, its ID must say so, or else most of its fields must be
// as they were and be enough to tell the page's items apart.
func (p *page) holds(f fingerprint, i int) bool {
	switch {
	case i < 0 || i >= p.len():
		return false
	case p.whole(i) == f.Whole:
		return true
	case f.Key != 0 && (p.hasKeys() || p.key(i) != f.Key):
		return p.key(i) == f.Key
	}
	names, differing := p.shared(f, i)
	if len(names) == 0 || len(names) < differing || !p.tellApart(names) {
		return false
	}
	// A short page proves little, so those fields must tell the item from its neighbours too.
	compared := p.len() > 1
	for _, other := range p.neighbours {
		if p.len() <= tailLength && other.Whole != f.Whole && slices.ContainsFunc(p.neighbours, func(n fingerprint) bool { return n.Whole == f.Whole }) {
			theirs, _ := p.shared(other, i)
			if compared = true; len(theirs) >= len(names) {
				return false
			}
		}
	}
	return compared || len(names) > differing
}

func (p *page) tellApart(names []string) bool {
	id := hashOf(names...)
	distinct, known := p.distinct[id]
	if !known {
		values := make(map[uint64]bool, p.len())
		for i := range p.len() {
			values[p.hashOfFields(i, names)] = true
		}
		if distinct = len(values) == p.len(); p.distinct == nil {
			p.distinct = map[uint64]bool{}
		}
		p.distinct[id] = distinct
	}
	return distinct
}

func (p *page) hashOfFields(i int, names []string) (sum uint64) {
	for _, name := range names {
		sum = sum*1099511628211 + uint64(p.fieldsOf(i)[name])
	}
	return sum
}

// contains reports whether a page has an item unchanged, or one with its ID.
func (p *page) contains(f fingerprint) bool {
	for i := range p.len() {
		if f.Key != 0 && p.key(i) == f.Key || f.Key == 0 && p.whole(i) == f.Whole {
			return true
		}
	}
	return false
}

// hasLike is contains for an item that may have changed.
func (p *page) hasLike(f fingerprint) bool {
	for i := range p.len() {
		if p.holds(f, i) {
			return true
		}
	}
	return false
}

// An outline is enough of a page to know it when it comes again.
type outline struct {
	Size  int         `json:"size"`
	First fingerprint `json:"first"`
	Last  fingerprint `json:"last"`
}

func (p *page) outline() outline {
	if p.len() == 0 {
		return outline{}
	}
	return outline{p.len(), p.fingerprint(0), p.fingerprint(p.len() - 1)}
}

// resembles allows for fields that have changed, and equals does not.
func (p *page) resembles(o outline) bool {
	return p.len() == o.Size && p.holds(o.First, 0) && p.holds(o.Last, o.Size-1)
}

func (p *page) equals(o outline) bool {
	return o.Size > 0 && p.len() == o.Size && p.whole(0) == o.First.Whole && p.whole(o.Size-1) == o.Last.Whole
}

// isFlat reports whether a page ends with the value that it began with, as those of a
// steady signal do. Two such pages may be equal and yet be different parts of the list.
func (p *page) isFlat() bool { return p.len() > 1 && p.whole(0) == p.whole(p.len()-1) }
