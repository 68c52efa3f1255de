package changes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

type direction bool

const inRequest, inResponse direction = true, false

// useKey is a type of the old client, and the type that the new client has at the same position in
// a request or a response. The old type is nil if the old spec declared no fields there.
type useKey struct {
	types     pair
	direction direction
}

// use is the comparison of the two types in a useKey. It is made once, however many operations
// lead to it.
type use struct {
	*comparison
	useKey
	// operation is the first operation that led here.
	operation pair
	node      *node
}

// useQueue holds the uses that have been found so far.
type useQueue struct {
	uses      []*use
	usesByKey map[useKey]*use
	// replacedFields counts the fields in the uses whose two types have different names.
	replacedFields int
	// unmatched holds the fields that only one client has.
	unmatched []unmatchedField
}

// rootUse returns the starting point for an operation's requests or responses. It has no types.
func (c *comparison) rootUse(operation pair, d direction) *use {
	return &use{comparison: c, useKey: useKey{direction: d}, operation: operation, node: &operation.now.node}
}

// follow queues the comparison of two types that are inside the types of u.
func (u *use) follow(types pair) {
	key := useKey{types, u.direction}
	next := u.usesByKey[key]
	if next == nil {
		next = &use{comparison: u.comparison, useKey: key, operation: u.operation, node: &node{}}
		if next.isReplacement() {
			// Recursive types can pair every old type with every new one, which would take quadratic
			// time. The replacement that led here is already reported as breaking.
			limit := 10 * (len(u.old.symbols) + len(u.now.symbols))
			if u.replacedFields += 1 + len(types.old.members) + len(types.now.members); u.replacedFields > limit {
				return
			}
		}
		if u.usesByKey == nil {
			u.usesByKey = map[useKey]*use{}
		}
		u.usesByKey[key], u.uses = next, append(u.uses, next)
	}
	next.node.usedBy(u.node)
}

func (u *use) isReplacement() bool { return u.types.old != nil && u.types.old.Name != u.types.now.Name }

// compareUses works through the queue, which grows as fields lead to further types.
func (c *comparison) compareUses() {
	for i := 0; i < len(c.uses); i++ {
		c.uses[i].compareTypes()
	}
	c.findLikelyRenames()
}

// breaks records that a change breaks something in this use.
func (u *use) breaks(f *finding, i impact, reason string) *finding {
	if i == compatible {
		return f
	}
	f.brokenUses = append(f.brokenUses, u.node)
	if u.isReplacement() {
		f.replacement = cmp.Or(f.replacement, u.types.now.Name+" replaces "+u.types.old.Name)
	} else if u.types.old == nil {
		f.replacement = cmp.Or(f.replacement, u.types.now.Name+" replaces a value without declared fields")
	}
	return f.breaks(i, reason)
}

func (u *use) compareTypes() {
	old, now := u.types.old, u.types.now
	if old != nil && old.form() != now.form() {
		if !u.fitsOtherForm(old.Name, now.Name) {
			u.breaks(u.reportType(u.types), breaksOlderServers, u.wrongTypeReason())
		}
		return
	}
	if old != nil && !u.fits(old.target(), now.target()) {
		u.suggestRelax(u.breaks(u.reportType(u.types), breaksOlderServers, u.wrongTypeReason()), now.Name+".Extra", "raw")
	}
	if old != nil && u.differs(u.types, naming.FactDiscriminator) && (u.direction == inResponse || old.has(naming.FactDiscriminator)) {
		u.breaks(u.reportFact(u.types, naming.FactDiscriminator), breaksOlderServers, "an older server tells the variants apart in the old way")
	}
	if u.direction == inRequest {
		u.compareRequestKeys()
	} else {
		u.compareResponseKeys()
	}
	oldKeys := setOf(old.list(naming.FactKeys))
	for _, p := range u.matchMembers() {
		switch {
		case now.form() == "enum":
			if p.old != nil && p.now != nil && p.differs(naming.FactValue) {
				u.breaks(u.reportFact(p, naming.FactValue), breaksOlderServers, "an older server uses the old value")
			}
			continue
		case p.old == nil || p.now == nil:
			u.unmatched = append(u.unmatched, unmatchedField{p, u})
		}
		if u.direction == inRequest {
			u.compareRequestField(p)
		} else {
			u.compareResponseField(p, oldKeys)
		}
	}
}

// matchMembers pairs the fields or constants by their Go names, and the rest by their names on the
// wire. A path parameter has no name on the wire, so its position counts instead.
func (u *use) matchMembers() []pair {
	var old []*symbol
	if u.types.old != nil {
		old = u.types.old.members
	}
	return match(old, u.types.now.members, (*symbol).shortName, (*symbol).wireName, func(s *symbol) string {
		name, inPath := strings.CutPrefix(s.wireName(), "path:")
		if !inPath || !s.isParameter() {
			return ""
		}
		method := u.operation.now
		if s.owner == u.types.old {
			method = u.operation.old
		}
		return strconv.Itoa(slices.Index(placeholder.FindAllString(callOf(method), -1), "{"+name+"}"))
	})
}

// compareField compares what matters in both directions, for a field that both clients have.
func (u *use) compareField(p pair) {
	if isRenamed(p) {
		u.breaks(u.reportRename(p), breaksOlderServers, "an older server knows only the old name")
	}
	// Any scalar is text in a parameter, so a server that takes a string there takes them all.
	staysText := u.direction == inRequest && p.now.isParameter() && unwrap(p.old.Type) == "string" && u.now.isScalar(p.now.Type)
	if !staysText && !u.fits(p.old.Type, p.now.Type) {
		u.suggestRelax(u.breaks(u.reportType(p), breaksOlderServers, u.wrongTypeReason()), p.now.Name, "raw")
	}
	// In a response, a const only matters for choosing a variant, but then it decides the choice.
	if p.old.has(naming.FactConst) && p.now.has(naming.FactConst) && p.differs(naming.FactConst) {
		u.breaks(u.reportFact(p, naming.FactConst), breaksOlderServers, "an older server uses the old value")
	}
	u.compareEncodings(p)
}

func (u *use) wrongTypeReason() string {
	if u.direction == inRequest {
		return "an older server expects the old type"
	}
	return "an older server sends the old type"
}

// suggestRelax adds a line for the relax setting, which applies to the fields of objects in responses.
func (u *use) suggestRelax(f *finding, field, how string) {
	// A raw field is also optional, so that suggestion is never replaced.
	if u.direction == inResponse && u.types.now.form() == "object" && !strings.HasSuffix(f.relax, "raw") {
		f.relax = field + ": " + how
	}
}
