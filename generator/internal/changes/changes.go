// Package changes compares two locks. It lists what a regeneration adds, changes and removes, which
// operations each change touches, and what it breaks. It imports only naming.
//
// A change can break two things. It breaks callers if code that was written for the old client may
// fail to compile or behave differently. It breaks older servers if a call from the new client may
// fail or change its meaning on a server that still follows the old spec.
//
// The comparison has two steps. The first lists the differences between symbols of the same Go name.
// The second follows the requests and responses of each operation through both clients at once, and
// finds out what those differences break. It also compares types that have replaced each other.
package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// Change is one difference between two clients.
type Change struct {
	// Action is "added", "changed" or "removed".
	Action string      `json:"action"`
	Kind   naming.Kind `json:"kind"`
	// Symbol is the Go name, such as Client.GetTag, and Place is its location in the spec.
	Symbol string `json:"symbol"`
	Place  string `json:"place"`
	Detail string `json:"detail,omitempty"`
	// Breaking means that the change breaks callers, older servers or both. Silent marks a breaking
	// change that the compiler does not find.
	Breaking           bool `json:"breaking"`
	Silent             bool `json:"silent"`
	BreaksCallers      bool `json:"breaksCallers"`
	BreaksOlderServers bool `json:"breaksOlderServers"`
	// Relax is the line under relax in sturdy.yaml that lets the client read an older server's
	// responses, if there is one.
	Relax string `json:"relax,omitempty"`
	// Operations holds the operations that the change touches. Changes share equal sets.
	Operations *OperationSet `json:"-"`
}

const added, changed, removed = "added", "changed", "removed"

// impact is the set of things that a change breaks.
type impact uint8

const (
	breaksBuild    impact = 1 << iota // callers may fail to compile
	breaksSilently                    // callers compile, but may behave differently
	breaksOlderServers

	compatible impact = 0
)

// when returns i if the condition holds, and compatible otherwise.
func (i impact) when(condition bool) impact {
	if condition {
		return i
	}
	return compatible
}

// pair is a symbol in the old client and its counterpart in the new one. For a symbol that is added
// or removed, one side is nil.
type pair struct{ old, now *symbol }

// finding is a change to which the steps of the comparison are still adding what they find.
type finding struct {
	pair
	findingKey
	impact impact
	// reasons say why the change breaks something.
	reasons []string
	relax   string
	// replacement names the two types that were compared, if their names differ.
	replacement string
	// brokenUses holds the requests and responses in which the change breaks something.
	brokenUses []*node
}

// findingKey identifies a change, so that it is listed once however many steps find it.
type findingKey struct{ action, symbol, detail string }

// breaks records what the change breaks. The reason may be empty if the change speaks for itself.
func (f *finding) breaks(i impact, reason string) *finding {
	if f.impact |= i; i != compatible && reason != "" && !slices.Contains(f.reasons, reason) {
		f.reasons = append(f.reasons, reason)
	}
	return f
}

type comparison struct {
	old, now *client
	findings []*finding
	byKey    map[findingKey]*finding
	useQueue
}

// Compare returns the changes from one lock to another, the breaking ones first.
func Compare(old, now *naming.Lock) []Change {
	if haveSameEntries(old, now) {
		return nil
	}
	c := &comparison{old: newClient(old), now: newClient(now), byKey: map[findingKey]*finding{}}
	c.compareSymbols()
	c.compareOperations()
	c.compareUses()

	var changes []Change
	sets := newOperationSets(c.old, c.now)
	for _, f := range c.findings {
		changes = append(changes, f.change(sets))
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(rank[a.Breaking]-rank[b.Breaking], strings.Compare(a.Symbol, b.Symbol))
	})
	return changes
}

// haveSameEntries is a shortcut for the usual regeneration, which changes nothing.
func haveSameEntries(old, now *naming.Lock) bool {
	if old.Package != now.Package || len(old.Entries) != len(now.Entries) {
		return false
	}
	byID := make(map[string]*naming.Entry, len(old.Entries))
	for i, e := range old.Entries {
		byID[e.ID()] = &old.Entries[i]
	}
	return !slices.ContainsFunc(now.Entries, func(e naming.Entry) bool {
		o := byID[e.ID()]
		return o == nil || o.Place != e.Place || o.Kind != e.Kind || o.Type != e.Type || !slices.Equal(o.Facts, e.Facts)
	})
}

// report returns the finding for a difference, and lists it as compatible if it is not yet listed.
func (c *comparison) report(p pair, detail string) *finding {
	key := findingKey{changed, cmp.Or(p.now, p.old).ID(), detail}
	if p.old == nil {
		key.action = added
	} else if p.now == nil {
		key.action = removed
	}
	if c.byKey[key] == nil {
		c.byKey[key] = &finding{pair: p, findingKey: key}
		c.findings = append(c.findings, c.byKey[key])
	}
	return c.byKey[key]
}

// differs reports whether a fact has changed. It is false if the old lock is too old to have the fact.
func (c *comparison) differs(p pair, fact string) bool {
	return c.old.Records(fact) && p.differs(fact)
}

func (p pair) differs(fact string) bool {
	return p.old.value(fact) != p.now.value(fact) || p.old.has(fact) != p.now.has(fact)
}

func (f *finding) change(sets *operationSets) Change {
	// A change that only breaks a response does not touch an operation that only sends the type.
	touched := f.brokenUses
	if touched == nil || f.impact&breaksBuild != 0 {
		for _, s := range []*symbol{f.old, f.now} {
			if s != nil {
				touched = append(touched, &s.node)
			}
		}
	}
	s := cmp.Or(f.now, f.old)
	details := slices.DeleteFunc(slices.Concat([]string{f.detail}, f.reasons, []string{f.replacement}), func(d string) bool { return d == "" })
	return Change{
		Action: f.action, Kind: s.Kind, Symbol: f.symbol, Place: s.Place, Detail: strings.Join(details, "; "),
		Breaking: f.impact != compatible, Silent: f.impact != compatible && f.impact&breaksBuild == 0,
		BreaksCallers: f.impact&(breaksBuild|breaksSilently) != 0, BreaksOlderServers: f.impact&breaksOlderServers != 0,
		Relax: f.relax, Operations: sets.using(touched),
	}
}
