package naming

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// moves tells where the lock has the things whose place has changed. Two kinds of
// thing can move and stay the same: an operation, whose path a vendor changes, and
// a variant without a name, whose place is told by its members.
type moves struct {
	// operations maps to "" an operation that is not in the lock.
	operations map[*model.Operation]string
	variants   map[string]string
}

func findMoves(c *model.Client, lock *Lock) *moves {
	m := &moves{operations: map[*model.Operation]string{}, variants: map[string]string{}}
	m.matchOperations(c, lock)
	m.matchVariants(c, lock)
	return m
}

// matchOperations trusts an operationId before a path. If two operations swapped
// paths and the names stayed with the paths, callers would call the wrong one.
func (m *moves) matchOperations(c *model.Client, lock *Lock) {
	unclaimed, byID := map[string]string{}, map[string][]string{}
	for _, e := range lock.Entries {
		if e.Kind == Method {
			id, _ := e.Fact(FactID)
			unclaimed[e.Place], byID[id] = id, append(byID[id], e.Place)
		}
	}
	for _, candidates := range []func(*model.Operation) []string{
		func(op *model.Operation) []string {
			if id, ok := unclaimed[op.Key]; ok && id == op.ID && id != "" {
				return []string{op.Key}
			}
			return nil
		},
		func(op *model.Operation) []string {
			if op.ID == "" {
				return nil
			}
			return byID[op.ID]
		},
		func(op *model.Operation) []string { return []string{op.Key} },
	} {
		for _, op := range c.Operations {
			for _, place := range candidates(op) {
				if _, free := unclaimed[place]; free && m.operations[op] == "" && op.Base == nil {
					m.operations[op] = place
					delete(unclaimed, place)
				}
			}
		}
	}
	// A method for another media type goes where its operation went.
	byBase := map[*model.Symbol]*model.Operation{}
	for _, op := range c.Operations {
		byBase[&op.Symbol] = op
		if base := byBase[op.Base]; base != nil && m.operations[base] != "" {
			m.operations[op] = m.operations[base] + strings.TrimPrefix(op.Key, base.Key)
		}
	}
}

// matchVariants pairs the inline variants of each union with those in the lock that
// have the most members in common with them.
func (m *moves) matchVariants(c *model.Client, lock *Lock) {
	members := map[string][]Entry{} // of each type, by its Go name
	for _, e := range lock.Entries {
		if owner, _, _ := strings.Cut(e.Name, "."); e.Kind == Field {
			members[owner] = append(members[owner], e)
		} else if e.Kind == Const {
			members[e.Type] = append(members[e.Type], e)
		}
	}
	locked := map[string][]Entry{} // the variants of each union, by its place
	for _, e := range lock.Entries {
		if i := strings.LastIndex(e.Place, "|"); e.Kind == Type && i >= 0 && !strings.ContainsAny(e.Place[i:], ".[{") {
			locked[e.Place[:i]] = append(locked[e.Place[:i]], e)
		}
	}

	unions := slices.DeleteFunc(slices.Clone(c.Types), func(d *model.Decl) bool { return d.Form != model.Union })
	slices.SortStableFunc(unions, func(a, b *model.Decl) int { return cmp.Compare(len(a.Key), len(b.Key)) }) // outer ones first
	for _, union := range unions {
		at := m.lockedPlace(located{place: union.Key, op: union.Owner})
		pairs := pairings(union, at, locked[at], members)
		slices.SortStableFunc(pairs, func(a, b pairing) int { return cmp.Compare(b.likeness, a.likeness) })
		taken := map[string]bool{}
		for _, p := range pairs {
			if _, done := m.variants[p.now]; !done && !taken[p.then] && p.likeness > 0 {
				m.variants[p.now], taken[p.then] = p.then, true
			}
		}
		// A new variant may have got the label that an old one had.
		for _, p := range pairs {
			if _, done := m.variants[p.now]; !done {
				m.variants[p.now] = ""
			}
		}
	}
}

type pairing struct {
	now, then string
	likeness  int
}

// pairings rates a union's inline variants against the locked ones. One that has kept
// its label and all its members is rated only against those that have not, so that a
// large union with few changes takes linear time.
func pairings(union *model.Decl, at string, locked []Entry, members map[string][]Entry) (pairs []pairing) {
	type variant struct {
		key, place string
		own        map[string]string
	}
	var variants []variant
	byPlace := map[string]variant{}
	for _, f := range union.Fields {
		if d := f.Type.Leaf().Decl; d != nil && d.Key == union.Key+"|"+f.Key && !strings.ContainsAny(f.Key, ".[{|") {
			v := variant{d.Key, at + "|" + f.Key, membersOf(d)}
			variants, byPlace[v.place] = append(variants, v), v
		}
	}
	var changed []Entry
	kept := map[string]Entry{}
	for _, e := range locked {
		v, labelled := byPlace[e.Place]
		if labelled && countShared(v.own, e, members[e.Name]) == len(members[e.Name]) {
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
			// One pair without likeness is enough to show that the variant has no match.
			if score := likeness(v.own, e, members[e.Name], e.Place == v.place); score > 0 || i == 0 {
				pairs = append(pairs, pairing{v.key, e.Place, score})
			}
		}
	}
	return pairs
}

// membersOf returns the const of each member, or "".
func membersOf(d *model.Decl) map[string]string {
	own := map[string]string{}
	for _, f := range d.Fields {
		own[fieldSeparator(d)+f.Key] = f.Const
	}
	for _, v := range d.Values {
		own["="+v.Key] = ""
	}
	return own
}

// countShared returns 0 for a variant with another const, which is another variant:
// a caller who sets Open must not come to send a purge.
func countShared(own map[string]string, e Entry, lockedMembers []Entry) (shared int) {
	for _, member := range lockedMembers {
		now, has := own[strings.TrimPrefix(member.Place, e.Place)]
		if then, _ := member.Fact(FactConst); then != "" && now != "" && now != then {
			return 0
		} else if has {
			shared++
		}
	}
	return shared
}

// likeness is highest for a variant that has kept all that the locked one had, and
// among those for the one with the same label, then with the fewest additions.
func likeness(own map[string]string, e Entry, lockedMembers []Entry, sameLabel bool) int {
	shared := countShared(own, e, lockedMembers)
	const step = 1 << 14
	score := 0
	if shared > 0 {
		score = shared*step - min(len(own)-shared, step/4)
		if shared == len(lockedMembers) {
			score += step * step
		}
	}
	if sameLabel {
		score += step / 2
	}
	return score
}

// lockedPlace returns where the lock has the symbol, or "" if it cannot have it.
func (m *moves) lockedPlace(s located) string {
	// The innermost variant around the place has the moves of all outer ones in it.
	if strings.Contains(s.place, "|") {
		for end := len(s.place); end > 0; end = strings.LastIndexAny(s.place[:end], ".|=[{") {
			if then, ok := m.variants[s.place[:end]]; ok {
				return replacePrefix(s.place, s.place[:end], then)
			}
		}
	}
	if s.op != nil {
		return replacePrefix(s.place, s.op.Key, m.operations[s.op])
	}
	return s.place
}

func replacePrefix(place, now, then string) string {
	if then == "" {
		return ""
	}
	return then + strings.TrimPrefix(place, now)
}
