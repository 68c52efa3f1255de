package naming

import (
	"cmp"
	"slices"
	"strings"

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
		pairs := ratePairs(union, at, locked[at], fields)
		slices.SortStableFunc(pairs, func(a, b variantPair) int { return cmp.Compare(b.similarity, a.similarity) })
		taken := map[string]bool{}
		for _, p := range pairs {
			if _, done := m.variants[p.current]; !done && !taken[p.old] && p.similarity > 0 {
				m.variants[p.current], taken[p.old] = p.old, true
			}
		}
		// Mark unmatched variants as new, because one may have the label of an old variant.
		for _, p := range pairs {
			if _, done := m.variants[p.current]; !done {
				m.variants[p.current] = ""
			}
		}
	}
}

type variantPair struct {
	current, old string
	similarity   int
}

// ratePairs rates a union's inline variants against those in the lock. A variant that has kept its
// label and all its fields is rated only against itself and the changed variants, so that a large
// union with few changes takes linear time.
func ratePairs(union *model.Decl, at string, locked []Entry, fields map[string][]Entry) (pairs []variantPair) {
	type variant struct {
		key, place string
		own        map[string]string
	}
	var variants []variant
	byPlace := map[string]variant{}
	for _, f := range union.Fields {
		if d := f.Type.Leaf().Decl; d != nil && d.Key == union.Key+"|"+f.Key && !strings.ContainsAny(f.Key, ".[{|") {
			v := variant{d.Key, at + "|" + f.Key, fieldConstants(d)}
			variants, byPlace[v.place] = append(variants, v), v
		}
	}
	var changed []Entry
	kept := map[string]Entry{}
	for _, e := range locked {
		v, labelled := byPlace[e.Place]
		if labelled && countShared(v.own, e, fields[e.Name]) == len(fields[e.Name]) {
			kept[e.Place] = e
		} else {
			changed = append(changed, e)
		}
	}
	for _, v := range variants {
		candidates := locked
		if e, ok := kept[v.place]; ok {
			candidates = append([]Entry{e}, changed...)
		}
		for i, e := range candidates {
			// Keep one pair even if it scores 0, so that the caller learns that the variant is new.
			if score := similarity(v.own, e, fields[e.Name], e.Place == v.place); score > 0 || i == 0 {
				pairs = append(pairs, variantPair{v.key, e.Place, score})
			}
		}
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

// countShared counts the fields that a variant shares with a locked variant. If a const differs it
// returns 0, because that is another variant: code that sets Open must not start to send a purge.
func countShared(own map[string]string, e Entry, lockedFields []Entry) (shared int) {
	for _, field := range lockedFields {
		current, has := own[strings.TrimPrefix(field.Place, e.Place)]
		if old, _ := field.Fact(FactConst); old != "" && current != "" && current != old {
			return 0
		} else if has {
			shared++
		}
	}
	return shared
}

// similarity is highest for a variant that has kept all the locked variant's fields. Ties go to the
// variant with the same label, and then to the one with the fewest new fields.
func similarity(own map[string]string, e Entry, lockedFields []Entry, sameLabel bool) int {
	shared := countShared(own, e, lockedFields)
	const step = 1 << 14
	score := 0
	if shared > 0 {
		score = shared*step - min(len(own)-shared, step/4)
		if shared == len(lockedFields) {
			score += step * step
		}
	}
	if sameLabel {
		score += step / 2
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
