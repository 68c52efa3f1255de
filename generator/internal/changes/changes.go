// Package changes compares two locks. It lists what a regeneration adds, changes and removes, and
// which of those changes break callers. It imports only naming.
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
	// Breaking means that code written for the old client may fail to compile. If Silent is also
	// set, that code still compiles but behaves differently.
	Breaking bool `json:"breaking"`
	Silent   bool `json:"silent"`
}

const added, changed, removed = "added", "changed", "removed"

type severity int

const (
	compatible severity = iota
	breaksBuild
	breaksSilently
)

type comparison struct {
	old, now map[string]naming.Entry // keyed by Entry.ID
	// sent holds the types that callers of the old client could put into a request.
	sent    map[string]bool
	changes []Change
}

// Compare returns the changes from one lock to another, the breaking ones first.
func Compare(old, now *naming.Lock) []Change {
	c := &comparison{old: index(old), now: index(now), sent: sentTypes(old)}
	if old.Package != now.Package {
		c.add(changed, naming.Entry{Kind: "package", Name: now.Package, Place: "package"}, breaksBuild, "was "+old.Package)
	}
	for _, e := range old.Entries {
		if _, kept := c.now[e.ID()]; !kept && (e.Kind == naming.Const || !ownerIsMissing(e, c.now)) {
			c.add(removed, e, breaksBuild, "")
		}
	}
	for _, e := range now.Entries {
		if before, kept := c.old[e.ID()]; kept {
			c.compare(before, e)
		} else if !ownerIsMissing(e, c.old) && e.Kind != naming.Var && e.Type != "params" {
			c.addNew(e)
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(c.changes, func(a, b Change) int {
		return cmp.Or(rank[a.Breaking]-rank[b.Breaking], strings.Compare(a.Symbol, b.Symbol))
	})
	return c.changes
}

func index(l *naming.Lock) map[string]naming.Entry {
	byID := make(map[string]naming.Entry, len(l.Entries))
	for _, e := range l.Entries {
		byID[e.ID()] = e
	}
	return byID
}

// ownerOf returns the name of the type that a field or constant belongs to, or "".
func ownerOf(e naming.Entry) string {
	if e.Kind == naming.Const {
		return e.Type
	}
	if owner, _, isField := strings.Cut(e.Name, "."); isField {
		return owner
	}
	return ""
}

// ownerIsMissing reports whether e belongs to a type that the other lock does not have. The report
// then lists only the type, not each of its fields.
func ownerIsMissing(e naming.Entry, other map[string]naming.Entry) bool {
	_, there := other[ownerOf(e)]
	return ownerOf(e) != "" && !there
}

func (c *comparison) add(action string, e naming.Entry, s severity, detail string) {
	c.changes = append(c.changes, Change{action, e.Kind, e.ID(), e.Place, detail, s != compatible, s == breaksSilently})
}

func (c *comparison) addNew(e naming.Entry) {
	switch {
	case c.mustBeSent(e):
		c.add(added, e, breaksSilently, e.Type+", which requests must now set")
	case e.Kind == naming.Field:
		c.add(added, e, compatible, e.Type)
	case e.Kind == naming.Method:
		c.add(added, e, compatible, e.Place)
	default:
		c.add(added, e, compatible, "")
	}
}

// mustBeSent reports whether a caller has to give the field a value.
func (c *comparison) mustBeSent(e naming.Entry) bool {
	return has(e, naming.FactRequired) && !has(e, naming.FactReadOnly) && !has(e, naming.FactConst) && c.sent[ownerOf(e)]
}

func has(e naming.Entry, fact string) bool {
	_, ok := e.Fact(fact)
	return ok
}

func value(e naming.Entry, fact string) string {
	text, _ := e.Fact(fact)
	return text
}

func (c *comparison) compare(old, now naming.Entry) {
	if old.Kind != now.Kind || old.Type != now.Type {
		c.add(changed, now, breaksBuild, "from "+old.Type+" to "+now.Type)
	}
	if old.Kind != now.Kind {
		return
	}
	switch now.Kind {
	case naming.Method:
		c.compareMethods(old, now)
	case naming.Type:
		c.compareRequiredKeys(old, now)
	case naming.Field:
		c.compareFields(old, now)
	case naming.Const:
		c.compareFact(old, now, naming.FactValue, breaksSilently)
	case naming.Var:
		// Callers select a server by its index, so only appending a URL is compatible.
		appended := strings.HasPrefix(value(now, naming.FactURLs)+" ", value(old, naming.FactURLs)+" ")
		c.compareFact(old, now, naming.FactURLs, breaksIf(!appended))
	case naming.Func:
		c.compareFact(old, now, naming.FactLimits, compatible)
		c.compareFact(old, now, naming.FactClassify, breaksSilently)
		if old.Place != now.Place {
			c.add(changed, now, compatible, "from "+old.Place+" to "+now.Place)
		}
	}
}

// sentTypes returns the types that are reachable from a params struct through writable fields.
func sentTypes(l *naming.Lock) map[string]bool {
	uses := map[string][]string{}
	var queue []string
	for _, e := range l.Entries {
		if e.Type == "params" {
			queue = append(queue, e.Name)
		}
		if owner := cmp.Or(ownerOf(e), e.Name); (e.Kind == naming.Field || e.Kind == naming.Type) && !has(e, naming.FactReadOnly) {
			names := strings.FieldsFunc(e.Type, func(r rune) bool { return strings.ContainsRune("*[](), ", r) })
			uses[owner] = append(uses[owner], names...)
		}
	}
	sent := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		if name := queue[i]; !sent[name] {
			sent[name] = true
			queue = append(queue, uses[name]...)
		}
	}
	return sent
}
