package paging

import (
	"encoding/binary"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A fingerprint recognises an item in a later response, even if a field such as "retrievedAt" has
// changed. Stored positions hold fingerprints, so the hash functions must never change.
type fingerprint struct {
	// JSON is the hash of the whole item.
	JSON uint64 `json:"whole"`
	// ID is the hash of the item's ID, or zero if it has none.
	ID uint64 `json:"key,omitzero"`
	// Fields holds a four-byte hash of each field's name and value, in sorted order.
	Fields []byte `json:"fields,omitzero"`
}

var idFields = []string{"id", "Id", "ID", "_id", "uid", "uuid", "guid", "WebId", "sys_id", "sid"}

// itemHashes caches the hashes of a page's items. They are computed on demand, which must happen
// before the page is delivered, because the caller may then modify the items.
type itemHashes struct {
	buffer       []byte
	jsons, ids   []uint64
	fields       []map[string]uint32
	uniqueIDs    bool
	uniqueFields map[uint64]bool // results of fieldsAreUnique, by the hash of the names
	previous     []fingerprint   // the last items that were read before this page
}

func hashOf[T string | []byte](data T) uint64 {
	h := fnv.New64a()
	h.Write([]byte(data))
	return h.Sum64()
}

// encode returns the JSON of a decoded value. The result is valid until the next call.
func (p *page) encode(v any) []byte {
	p.buffer, _ = wire.Append(p.buffer[:0], v) // it was decoded, so it encodes
	return p.buffer
}

func (p *page) jsonHash(i int) uint64 {
	if p.jsons == nil {
		p.jsons = make([]uint64, p.len())
	}
	if p.jsons[i] == 0 {
		p.jsons[i] = hashOf(p.encode(p.item(i)))
	}
	return p.jsons[i]
}

// idHashes returns the hash of each item's ID, or zero for an item without one.
func (p *page) idHashes() []uint64 {
	if p.ids != nil || p.len() == 0 {
		return p.ids
	}
	if p.rule.Key != nil {
		p.ids = p.keyHashes()
		p.uniqueIDs = areUniqueIDs(p.ids)
		return p.ids
	}
	p.ids = make([]uint64, p.len())
	name := slices.IndexFunc(idFields, func(name string) bool { return wire.FieldAt(p.item(0), []string{name}) != nil })
	if name < 0 {
		return p.ids
	}
	for i := range p.ids {
		if id := wire.FieldAt(p.item(i), idFields[name:name+1]); id != nil && id != "" {
			p.ids[i] = hashOf(p.encode(id))
		}
	}
	p.uniqueIDs = areUniqueIDs(p.ids)
	return p.ids
}

func (p *page) idHash(i int) uint64 { return p.idHashes()[i] }

func (p *page) hasUniqueIDs() bool { return p.idHashes() != nil && p.uniqueIDs }

// areUniqueIDs reports whether no hash is zero and no two are equal.
func areUniqueIDs(hashes []uint64) bool {
	return !slices.Contains(hashes, 0) && len(slices.Compact(slices.Sorted(slices.Values(hashes)))) == len(hashes)
}

func (p *page) fieldHashes(i int) map[string]uint32 {
	if p.fields == nil {
		p.fields = make([]map[string]uint32, p.len())
	}
	if p.fields[i] == nil {
		fields, _ := jsonValue(p.item(i)).AsObject() // a scalar has no fields
		p.fields[i] = make(map[string]uint32, len(fields))
		for name, field := range fields {
			sum := hashOf(name + ":" + field.String())
			p.fields[i][name] = uint32(sum ^ sum>>32)
		}
	}
	return p.fields[i]
}

func (p *page) fingerprint(i int) fingerprint {
	f := fingerprint{JSON: p.jsonHash(i), ID: p.idHash(i)}
	for _, hash := range slices.Sorted(maps.Values(p.fieldHashes(i))) {
		f.Fields = binary.BigEndian.AppendUint32(f.Fields, hash)
	}
	return f
}

// equalFields returns the names of the fields in which item i equals f, and how many others differ.
func (p *page) equalFields(f fingerprint, i int) (names []string, differing int) {
	hashes := make([]uint32, len(f.Fields)/4)
	for j := range hashes {
		hashes[j] = binary.BigEndian.Uint32(f.Fields[4*j:])
	}
	fields := p.fieldHashes(i)
	for name, hash := range fields {
		if _, found := slices.BinarySearch(hashes, hash); found {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, max(len(fields), len(hashes)) - len(names)
}

// matchesAt reports whether item i, which may be out of range, is the item that f was taken from.
// A changed item matches by its ID. Without an ID, at least half of its fields must be unchanged
// and must be unique on the page: {tag, time} may identify a sample, but {unit, quality} does not.
func (p *page) matchesAt(f fingerprint, i int) bool {
	switch {
	case i < 0 || i >= p.len():
		return false
	case p.jsonHash(i) == f.JSON:
		return true
	case f.ID != 0 && (p.hasUniqueIDs() || p.idHash(i) != f.ID):
		return p.idHash(i) == f.ID
	}
	names, differing := p.equalFields(f, i)
	if len(names) == 0 || len(names) < differing || !p.fieldsAreUnique(names) {
		return false
	}
	// On a very short page almost any field is unique, so the item must also be more like f than
	// like the items that were read next to f.
	compared := p.len() > 1
	if p.len() <= tailLength && slices.ContainsFunc(p.previous, func(other fingerprint) bool { return other.JSON == f.JSON }) {
		for _, other := range p.previous {
			if otherNames, _ := p.equalFields(other, i); other.JSON != f.JSON && len(otherNames) >= len(names) {
				return false
			}
			compared = compared || other.JSON != f.JSON
		}
	}
	return compared || len(names) > differing
}

// fieldsAreUnique reports whether no two items of the page are equal in all the named fields.
func (p *page) fieldsAreUnique(names []string) bool {
	key := hashOf(strings.Join(names, ""))
	unique, cached := p.uniqueFields[key]
	if !cached {
		values := make(map[uint64]bool, p.len())
		for i := range p.len() {
			values[p.hashOfFields(i, names)] = true
		}
		unique = len(values) == p.len()
		p.uniqueFields[key] = unique
	}
	return unique
}

func (p *page) hashOfFields(i int, names []string) (sum uint64) {
	for _, name := range names {
		sum = sum*1099511628211 + uint64(p.fieldHashes(i)[name])
	}
	return sum
}

// contains reports whether the page has an item with f's ID or, if f has none, exactly f's content.
func (p *page) contains(f fingerprint) bool {
	if f.ID != 0 {
		return slices.Contains(p.idHashes(), f.ID)
	}
	return p.anyItem(func(i int) bool { return p.jsonHash(i) == f.JSON })
}

func (p *page) anyItem(test func(i int) bool) bool {
	for i := range p.len() {
		if test(i) {
			return true
		}
	}
	return false
}

// A pageSummary recognises a page when the server sends it again.
type pageSummary struct {
	Size  int         `json:"size"`
	First fingerprint `json:"first"`
	Last  fingerprint `json:"last"`
}

func (p *page) summary() pageSummary {
	if p.len() == 0 {
		return pageSummary{}
	}
	return pageSummary{p.len(), p.fingerprint(0), p.fingerprint(p.len() - 1)}
}

// resembles is like equals, but allows some fields of the items to have changed.
func (p *page) resembles(s pageSummary) bool {
	return p.len() == s.Size && p.matchesAt(s.First, 0) && p.matchesAt(s.Last, s.Size-1)
}

func (p *page) equals(s pageSummary) bool {
	return s.Size > 0 && p.len() == s.Size && p.jsonHash(0) == s.First.JSON && p.jsonHash(s.Size-1) == s.Last.JSON
}

// isConstant reports whether the first and last items are equal, as in the readings [0 0 0] of an
// idle sensor. Two such pages can be equal and still be different parts of the list.
func (p *page) isConstant() bool { return p.len() > 1 && p.jsonHash(0) == p.jsonHash(p.len()-1) }
