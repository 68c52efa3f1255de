package naming

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// scope is a set of names that must differ: a package's, or one type's.
type scope struct {
	taken map[string]bool
	// next is the number to try after a name, so that n equal names take n steps.
	next map[string]int
}

func newScope(reserved ...string) *scope {
	s := &scope{taken: map[string]bool{}}
	for _, name := range reserved {
		s.taken[name] = true
	}
	return s
}

func (s *scope) take(symbol *model.Symbol, name string) bool {
	if s.taken[name] {
		return false
	}
	s.taken[name], symbol.Name = true, name
	return true
}

// reserve takes the names that a lock or the configuration has given.
func (s *scope) reserve(groups ...[]*model.Symbol) error {
	for _, symbol := range slices.Concat(groups...) {
		if symbol.Name != "" && !s.take(symbol, symbol.Name) {
			return fmt.Errorf("the name %s is given to two things, one of them at %s; choose another under names", symbol.Name, symbol.Key)
		}
	}
	return nil
}

// assign names the symbols that have no name yet. All get a try at their first
// choice before any gets its second, so that a fallback such as Unit2 never takes
// the name of something that is really called so.
func (s *scope) assign(symbols []*model.Symbol, prefix string) {
	symbols = slices.DeleteFunc(slices.Clone(symbols), func(symbol *model.Symbol) bool { return symbol.Name != "" })
	slices.SortStableFunc(symbols, func(a, b *model.Symbol) int {
		return cmp.Or(cmp.Compare(claim(a), claim(b)), strings.Compare(a.Key, b.Key))
	})
	var losers []*model.Symbol
	first := map[*model.Symbol]string{}
	winners := map[string]*model.Symbol{}
	for _, symbol := range symbols {
		name := exported(prefix + preferred(symbol, false))
		if s.take(symbol, name) {
			winners[name] = symbol
		} else {
			losers, first[symbol] = append(losers, symbol), name
		}
	}
	for _, symbol := range losers {
		name := first[symbol]
		if s.take(symbol, exported(prefix+preferred(symbol, true))) {
			continue
		}
		// A qualifier that the winner has too would tell nothing.
		if winner := winners[name]; (winner == nil || winner.Qualifier != symbol.Qualifier) && s.take(symbol, join(name, words(symbol.Qualifier, false))) {
			continue
		}
		s.number(symbol, name)
	}
}

func (s *scope) number(symbol *model.Symbol, name string) {
	if last := name[len(name)-1]; last >= '0' && last <= '9' {
		name += "_"
	}
	if s.next == nil {
		s.next = map[string]int{}
	}
	for s.next[name]++; !s.take(symbol, name+strconv.Itoa(s.next[name]+1)); {
		s.next[name]++
	}
}

// claim ranks the symbols that want one name; the lowest gets it.
func claim(symbol *model.Symbol) int {
	switch {
	case symbol.Fixed != "":
		return -3
	case symbol.Key == "body":
		return -2
	case strings.HasPrefix(symbol.Key, "path:"):
		return -1
	}
	// The plainest spelling: unit before @unit, and a query's before a header's.
	rank := 0
	if strings.HasPrefix(symbol.Key, "header:") || strings.HasPrefix(symbol.Key, "cookie:") {
		rank++
	}
	for _, r := range symbol.Words {
		if !inWord(r) && r != ' ' {
			rank += 2
		}
	}
	return rank
}

// preferred is the name that a symbol would have if it were free.
func preferred(symbol *model.Symbol, symbols bool) string {
	if token.IsIdentifier(symbol.Fixed) && token.IsExported(symbol.Fixed) {
		return symbol.Fixed
	}
	base := ""
	if symbol.Base != nil {
		if base = symbol.Base.Name; base == "" {
			base = preferred(symbol.Base, false)
		}
	}
	text := symbol.Words
	if symbol.Fixed != "" {
		base, text = "", symbol.Fixed
	}
	own := words(text, symbols || !strings.ContainsFunc(text, inWord))
	if own == nil && base == "" {
		return "Empty"
	}
	return join(base, own)
}
