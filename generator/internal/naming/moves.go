package naming

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// moves maps symbols whose place has changed to their places in the lock. Two things can move and
// remain the same: an operation whose path changes, and an inline variant of a union, whose place
// is derived from its properties.
type moves struct {
	// Both maps give "" for an operation or variant that is new.
	operations map[*model.Operation]string
	variants   map[string]string
}

func findMoves(c *model.Client, lock *Lock) *moves {
	m := &moves{operations: map[*model.Operation]string{}, variants: map[string]string{}}
	m.matchOperations(c, lock)
	m.matchVariants(c, lock)
	return m
}

// matchOperations matches by operationId and path, then by operationId, then by path. If two
// operations swapped paths and the names stayed with the paths, callers would call the wrong one.
func (m *moves) matchOperations(c *model.Client, lock *Lock) {
	unclaimed, byID := map[string]string{}, map[string][]string{}
	for _, e := range lock.Entries {
		if e.Kind == Method {
			id, _ := e.Fact(FactID)
			unclaimed[e.Place], byID[id] = id, append(byID[id], e.Place)
		}
	}
	delete(byID, "")
	match := func(op *model.Operation, place string) {
		if _, free := unclaimed[place]; free && m.operations[op] == "" && op.Base == nil {
			m.operations[op] = place
			delete(unclaimed, place)
		}
	}
	for _, op := range c.Operations {
		if op.ID != "" && unclaimed[op.Key] == op.ID {
			match(op, op.Key)
		}
	}
	for _, op := range c.Operations {
		for _, place := range byID[op.ID] {
			match(op, place)
		}
	}
	for _, op := range c.Operations {
		match(op, op.Key)
	}
	// A method for another media type, such as ListAsCSV, moves with its operation.
	byBase := map[*model.Symbol]*model.Operation{}
	for _, op := range c.Operations {
		byBase[&op.Symbol] = op
		if base := byBase[op.Base]; base != nil && m.operations[base] != "" {
			m.operations[op] = m.operations[base] + strings.TrimPrefix(op.Key, base.Key)
		}
	}
}

// matchVariants pairs the inline variants of each union with the variants in the lock that share
// the most fields with them.
func (m *moves) matchVariants(c *model.Client, lock *Lock) {
	fields := map[string][]Entry{} // the fields or constants of each type, by its Go name
	locked := map[string][]Entry{} // the variants of each union, by its place
	for _, e := range lock.Entries {
		if owner, _, _ := strings.Cut(e.Name, "."); e.Kind == Field {
			fields[owner] = append(fields[owner], e)
		} else if e.Kind == Const {
			fields[e.Type] = append(fields[e.Type], e)
		}
		if i := strings.LastIndex(e.Place, "|"); e.Kind == Type && i >= 0 && !strings.ContainsAny(e.Place[i:], ".[{") {
			locked[e.Place[:i]] = append(locked[e.Place[:i]], e)
		}
	}

	unions := slices.DeleteFunc(slices.Clone(c.Types), func(d *model.Decl) bool { return d.Form != model.Union })
	slices.SortStableFunc(unions, func(a, b *model.Decl) int { return cmp.Compare(len(a.Key), len(b.Key)) }) // outer unions first
	for _, union := range unions {
		at := m.lockedPlace(symbolInfo{place: union.Key, op: union.Owner})
		if locked[at] != nil {
			m.pairVariants(ratePairs(union, at, locked[at], fields))
		}
	}
}

// A variantPair says how similar a variant of the spec is to each of some locked variants.
type variantPair struct {
	current    string
	old        *variantGroup
	similarity int
}

// pairVariants takes the most similar pairs first. Ties go to the earlier variant of the spec, and
// then to the earlier one of the lock.
func (m *moves) pairVariants(pairs []variantPair) {
	slices.SortStableFunc(pairs, func(a, b variantPair) int { return cmp.Compare(b.similarity, a.similarity) })
	var best *lockedVariant
	for i, p := range pairs {
		if _, done := m.variants[p.current]; done {
			continue
		}
		// A variant without a match is marked as new, because it may have the label of an old one.
		if p.similarity == 0 {
			m.variants[p.current] = ""
			continue
		}
		if old := p.old.firstFree(); old != nil && (best == nil || old.order < best.order) {
			best = old
		}
		// Each variant's last pair has the similarity 0, so there is a next pair.
		if next := pairs[i+1]; best != nil && (next.current != p.current || next.similarity != p.similarity) {
			m.variants[p.current], best.taken, best = best.Place, true, nil
		}
	}
}

// ratePairs rates a union's inline variants against those in the lock. A variant that has kept its
// label and all its fields is not rated against another such variant.
func ratePairs(union *model.Decl, at string, locked []Entry, fields map[string][]Entry) (pairs []variantPair) {
	type variant struct {
		key, place string
		own        map[string]string
	}
	var variants []variant
	ownFields := map[string]map[string]string{}
	for _, f := range union.Fields {
		if d := f.Type.Leaf().Decl; d != nil && d.Key == union.Key+"|"+f.Key && !strings.ContainsAny(f.Key, ".[{|") {
			v := variant{d.Key, at + "|" + f.Key, fieldConstants(d)}
			variants, ownFields[v.place] = append(variants, v), v.own
		}
	}
	var kept, changed []*lockedVariant
	byPlace := map[string]*lockedVariant{}
	for i, e := range locked {
		old := newLockedVariant(e, i, fields[e.Name])
		own, labelled := ownFields[e.Place]
		if old.kept = labelled && old.countShared(own) == len(old.fields); old.kept {
			kept = append(kept, old)
		} else {
			changed = append(changed, old)
		}
		byPlace[e.Place] = old
	}
	keptIndex, changedIndex := sync.OnceValue(func() variantIndex { return indexVariants(kept) }), indexVariants(changed)
	for _, v := range variants {
		old := byPlace[v.place]
		if old != nil {
			score := similarity(old.countShared(v.own), len(v.own), len(old.fields)) + sameLabel
			pairs = append(pairs, variantPair{v.key, &variantGroup{members: []*lockedVariant{old}}, score})
		}
		pairs = changedIndex.appendPairs(pairs, v.key, v.own)
		if old == nil || !old.kept {
			pairs = keptIndex().appendPairs(pairs, v.key, v.own)
		}
		pairs = append(pairs, variantPair{current: v.key})
	}
	return pairs
}

// fieldConstants maps the place suffix of each field or enum value to the field's const, or to "".
func fieldConstants(d *model.Decl) map[string]string {
	own := map[string]string{}
	for _, f := range d.Fields {
		own[fieldSeparator(d)+f.Key] = f.Const
	}
	for _, v := range d.Values {
		own["="+v.Key] = ""
	}
	return own
}

// A lockedVariant is an inline variant in the lock.
type lockedVariant struct {
	Entry
	order  int // among the variants of its union
	fields []variantField
	// kept is set if a variant of the spec has its label and all its fields, and taken once it is paired.
	kept, taken bool
}

// A variantField is a key of [fieldConstants] with its value.
type variantField struct{ name, constant string }

func newLockedVariant(e Entry, order int, fields []Entry) *lockedVariant {
	old := &lockedVariant{Entry: e, order: order}
	for _, field := range fields {
		constant, _ := field.Fact(FactConst)
		old.fields = append(old.fields, variantField{strings.TrimPrefix(field.Place, e.Place), constant})
	}
	return old
}

// countShared counts the fields that a variant shares with a locked variant. If a const differs it
// returns 0, because that is another variant: code that sets Open must not start to send a purge.
func (old *lockedVariant) countShared(own map[string]string) (shared int) {
	for _, field := range old.fields {
		if current, has := own[field.name]; field.constant != "" && current != "" && current != field.constant {
			return 0
		} else if has {
			shared++
		}
	}
	return shared
}

// These are added to a similarity. Ties in the number of shared fields go to the variant with the
// same label, and then to the one with the fewest new fields.
const (
	eachSharedField = 1 << 14
	allFieldsShared = eachSharedField * eachSharedField
	sameLabel       = eachSharedField / 2
)

// similarity takes the numbers of fields that two variants share, and that each has. It is highest
// for a variant that has kept all the locked variant's fields.
func similarity(shared, own, locked int) int {
	if shared == 0 {
		return 0
	}
	score := shared*eachSharedField - min(own-shared, eachSharedField/4)
	if shared == locked {
		score += allFieldsShared
	}
	return score
}

// lockedPlace returns the symbol's place in the lock, or "" if its operation or variant is new.
func (m *moves) lockedPlace(s symbolInfo) string {
	// Look for the innermost enclosing variant, whose entry includes the moves of the outer ones.
	if strings.Contains(s.place, "|") {
		for end := len(s.place); end > 0; end = strings.LastIndexAny(s.place[:end], ".|=[{") {
			if old, ok := m.variants[s.place[:end]]; ok {
				return replacePrefix(s.place, s.place[:end], old)
			}
		}
	}
	if s.op != nil {
		return replacePrefix(s.place, s.op.Key, m.operations[s.op])
	}
	return s.place
}

func replacePrefix(place, current, old string) string {
	if old == "" {
		return ""
	}
	return old + strings.TrimPrefix(place, current)
}
