package changes

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// client is a lock whose entries are linked to each other.
type client struct {
	*naming.Lock
	symbols []*symbol
	byID    map[string]*symbol
	// byPlace holds the methods, the functions, and the structs of response headers.
	byPlace map[string]*symbol
	// operations holds the methods, except the iterators that belong to a paged method.
	operations []*symbol
	// whole stands for what concerns every operation, such as the constructor.
	whole   node
	usesXML func() bool // findXML, computed once
}

// symbol is an entry of a lock.
type symbol struct {
	naming.Entry
	// owner is the type that a field or a constant belongs to. members is the reverse.
	owner   *symbol
	members []*symbol
	node    node
}

func newClient(lock *naming.Lock) *client {
	c := &client{Lock: lock, byID: make(map[string]*symbol, len(lock.Entries)), byPlace: map[string]*symbol{}}
	c.usesXML = sync.OnceValue(c.findXML)
	for _, e := range lock.Entries {
		s := &symbol{Entry: e}
		c.symbols, c.byID[e.ID()] = append(c.symbols, s), s
		if e.Kind == naming.Method || e.Kind == naming.Func || e.Type == "headers" {
			c.byPlace[e.Place] = s
		}
	}
	for _, s := range c.symbols {
		if s.owner = c.typeNamed(s.ownerName()); s.owner != nil {
			s.owner.members = append(s.owner.members, s)
		}
		c.linkToUsers(s)
	}
	return c
}

// linkToUsers adds the edges by which the operations that use a symbol are found.
func (c *client) linkToUsers(s *symbol) {
	switch operation := c.operationOf(s); {
	case operation != nil:
		s.node.usedBy(&operation.node)
	case s.owner != nil:
		s.node.usedBy(&s.owner.node)
	case s.Kind == naming.Func || s.Kind == naming.Var:
		s.node.usedBy(&c.whole)
	case s.Kind == naming.Method:
		c.operations = append(c.operations, s)
		c.whole.usedBy(&s.node)
		if headers := c.headersOf(s); headers != nil {
			headers.node.usedBy(&s.node)
		}
		for _, status := range errorStatuses(s) {
			c.linkTypesIn(s.value(status), s)
		}
	}
	if s.Kind != naming.Const {
		c.linkTypesIn(s.Type, s)
	}
}

func (c *client) linkTypesIn(expression string, user *symbol) {
	for name := range strings.FieldsFuncSeq(expression, func(r rune) bool { return strings.ContainsRune("*[](), ", r) }) {
		if t := c.typeNamed(name); t != nil {
			t.node.usedBy(&user.node)
		}
	}
}

// typeNamed returns the type that the client declares with a name, or nil.
func (c *client) typeNamed(name string) *symbol {
	if s := c.byID[name]; s != nil && s.Kind == naming.Type {
		return s
	}
	return nil
}

// operationOf returns the method that an iterator or a descriptor belongs to, or nil.
func (c *client) operationOf(s *symbol) *symbol {
	if s.Kind != naming.Method && s.Kind != naming.Var {
		return nil
	}
	for _, suffix := range []string{" all", " pages", " descriptor"} {
		if place, ok := strings.CutSuffix(s.Place, suffix); ok {
			return c.byPlace[place]
		}
	}
	return nil
}

// headersOf returns the struct of a method's response headers, or nil. A method for another media
// type, such as ListAsCSV, shares the struct of its operation.
func (c *client) headersOf(method *symbol) *symbol {
	place, _, _ := strings.Cut(method.Place, " as ")
	return c.byPlace[place+" headers"]
}

// ownerName returns the name of the type that a field or constant belongs to, or "".
func (s *symbol) ownerName() string {
	if s.Kind == naming.Const {
		return s.Type
	}
	if owner, _, isField := strings.Cut(s.Name, "."); isField {
		return owner
	}
	return ""
}

// has reports whether the symbol exists and has a fact.
func (s *symbol) has(fact string) bool {
	if s == nil {
		return false
	}
	_, ok := s.Fact(fact)
	return ok
}

func (s *symbol) value(fact string) string {
	if s == nil {
		return ""
	}
	text, _ := s.Fact(fact)
	return text
}

// list returns the items of a fact of the form "a|b|c".
func (s *symbol) list(fact string) []string {
	return strings.FieldsFunc(s.value(fact), func(r rune) bool { return r == '|' })
}

// form returns what a type declares, such as "object" or "enum", and "" for a nil type.
func (s *symbol) form() string {
	if s == nil {
		return ""
	}
	form, _, _ := strings.Cut(s.Type, "(")
	return form
}

// target returns the underlying type of an enum, or the type in which a struct keeps undeclared data.
func (s *symbol) target() string {
	_, target, _ := strings.Cut(s.Type, "(")
	return cmp.Or(strings.TrimSuffix(target, ")"), "map[string]"+rawValue)
}

// shortName returns the Go name of a field without the name of its type.
func (s *symbol) shortName() string { return s.Name[strings.IndexByte(s.Name, '.')+1:] }

// wireName returns what the spec calls a field or a constant, such as "unit" or "query:limit".
func (s *symbol) wireName() string {
	if s.owner == nil || len(s.Place) <= len(s.owner.Place) {
		return s.Place
	}
	return s.Place[len(s.owner.Place)+1:] // one character separates the two
}

// isParameter reports whether a field is a parameter or a response header, which are sent as text.
func (s *symbol) isParameter() bool {
	return s.owner.form() == "headers" || s.owner.form() == "params" && !strings.HasPrefix(s.wireName(), "body")
}

// signature returns the name of a method's params struct, and the type of its result or "error".
func (s *symbol) signature() (params, result string) {
	params, result, _ = strings.Cut(strings.TrimPrefix(s.Type, "func(*"), ") ")
	return params, result
}

// match pairs the symbols of two lists. Each key function pairs those that the earlier functions
// left over, and an empty key matches nothing. The rest are paired with nil.
func match(old, now []*symbol, keys ...func(*symbol) string) (pairs []pair) {
	old, now = slices.Clone(old), slices.Clone(now)
	for _, key := range keys {
		indexes := map[string]int{}
		for i, s := range slices.Backward(old) {
			if s != nil {
				indexes[key(s)] = i
			}
		}
		delete(indexes, "")
		now = slices.DeleteFunc(now, func(s *symbol) bool {
			i, found := indexes[key(s)]
			if found = found && old[i] != nil; found {
				pairs, old[i] = append(pairs, pair{old[i], s}), nil
			}
			return found
		})
	}
	for _, s := range old {
		if s != nil {
			pairs = append(pairs, pair{old: s})
		}
	}
	for _, s := range now {
		pairs = append(pairs, pair{now: s})
	}
	return pairs
}

// missingFrom returns the items that are not in the other list.
func missingFrom(other, items []string) []string {
	present := setOf(other)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return present[item] })
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
