// Package changes compares two locks, and says what a regeneration adds, changes
// and removes, and which of that breaks callers. It imports only naming.
package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// Action is what happened to a symbol.
type Action string

// The actions.
const (
	Added   Action = "added"
	Changed Action = "changed"
	Removed Action = "removed"
)

// Change is one difference between two clients.
type Change struct {
	Action Action      `json:"action"`
	Kind   naming.Kind `json:"kind"`
	// Symbol is how Go code refers to it, and Place where the description has it.
	Symbol string `json:"symbol"`
	Place  string `json:"place"`
	Detail string `json:"detail,omitempty"`
	// Breaking means that code written for the old client may fail to compile, or,
	// if Silent is set too, compile and behave differently.
	Breaking bool `json:"breaking"`
	Silent   bool `json:"silent"`
}

type severity int

const (
	compatible severity = iota
	breaksBuild
	breaksSilently
)

type comparison struct {
	old, now map[string]naming.Entry // by ID
	// sent are the types that old callers could put into a request.
	sent    map[string]bool
	changes []Change
}

// Compare returns the changes from one lock to another, the breaking ones first.
func Compare(old, now *naming.Lock) []Change {
	c := &comparison{old: index(old), now: index(now), sent: sentTypes(old)}
	if old.Package != now.Package {
		c.add(Changed, naming.Entry{Kind: "package", Name: now.Package, Place: "package"}, breaksBuild, "was "+old.Package)
	}
	for _, e := range old.Entries {
		if _, kept := c.now[e.ID()]; !kept && (e.Kind == naming.Const || !goesWithItsOwner(e, c.now)) {
			c.add(Removed, e, breaksBuild, "")
		}
	}
	for _, e := range now.Entries {
		if before, kept := c.old[e.ID()]; kept {
			c.compare(before, e)
		} else if !goesWithItsOwner(e, c.old) && e.Kind != naming.Var && e.Type != "params" {
			c.added(e)
		}
	}
	rank := func(c Change) int { return slices.Index([]bool{true, false}, c.Breaking) }
	slices.SortStableFunc(c.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.Symbol, b.Symbol))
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

// ownerOf returns the name of a field's or constant's type.
func ownerOf(e naming.Entry) string {
	if e.Kind == naming.Const {
		return e.Type
	}
	if owner, _, isField := strings.Cut(e.Name, "."); isField {
		return owner
	}
	return ""
}

// goesWithItsOwner reports whether e belongs to a type that the other lock lacks,
// in which case that type's line says it all.
func goesWithItsOwner(e naming.Entry, other map[string]naming.Entry) bool {
	_, there := other[ownerOf(e)]
	return ownerOf(e) != "" && !there
}

func (c *comparison) add(action Action, e naming.Entry, s severity, detail string) {
	c.changes = append(c.changes, Change{action, e.Kind, e.ID(), e.Place, detail, s != compatible, s == breaksSilently})
}

func (c *comparison) added(e naming.Entry) {
	switch {
	case c.mustBeSent(e):
		c.add(Added, e, breaksSilently, e.Type+", which requests must now set")
	case e.Kind == naming.Field:
		c.add(Added, e, compatible, e.Type)
	case e.Kind == naming.Method:
		c.add(Added, e, compatible, e.Place)
	default:
		c.add(Added, e, compatible, "")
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

func (c *comparison) compare(old, now naming.Entry) {
	if old.Kind != now.Kind || old.Type != now.Type {
		c.add(Changed, now, breaksBuild, "from "+old.Type+" to "+now.Type)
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
		before, _ := old.Fact(naming.FactURLs)
		after, _ := now.Fact(naming.FactURLs)
		c.compareFact(old, now, naming.FactURLs, breaksIf(!strings.HasPrefix(after+" ", before+" "))) // callers go by index
	case naming.Func:
		c.compareFact(old, now, naming.FactLimits, compatible)
		c.compareFact(old, now, naming.FactClassify, breaksSilently)
		if old.Place != now.Place {
			c.add(Changed, now, compatible, "from "+old.Place+" to "+now.Place)
		}
	}
}

// sentTypes follows the fields of all params.
func sentTypes(l *naming.Lock) map[string]bool {
	uses := map[string][]string{}
	var queue []string
	for _, e := range l.Entries {
		if e.Type == "params" {
			queue = append(queue, e.Name)
		}
		if owner := cmp.Or(ownerOf(e), e.Name); (e.Kind == naming.Field || e.Kind == naming.Type) && !has(e, naming.FactReadOnly) {
			uses[owner] = append(uses[owner], strings.FieldsFunc(e.Type, func(r rune) bool { return strings.ContainsRune("*[](), ", r) })...)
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
