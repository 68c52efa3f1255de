package naming

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// scope is a set of names that must be distinct, such as those of a package or of one struct.
type scope struct {
	taken map[string]bool
	// next is the last numeric suffix tried for each name, so that n equal names take n steps.
	next map[string]int
}

func newScope(reserved ...string) *scope {
	s := &scope{taken: map[string]bool{}, next: map[string]int{}}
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
			return fmt.Errorf("the name %s is given to two symbols, one of them at %s; choose another under names", symbol.Name, symbol.Key)
		}
	}
	return nil
}

// assign names the symbols that have no name yet. Every symbol tries its first choice before any
// tries a fallback, so that a fallback such as Unit2 never displaces a schema really named Unit2.
func (s *scope) assign(symbols []*model.Symbol, prefix string) {
	symbols = slices.DeleteFunc(slices.Clone(symbols), func(symbol *model.Symbol) bool { return symbol.Name != "" })
	slices.SortStableFunc(symbols, func(a, b *model.Symbol) int {
		return cmp.Or(cmp.Compare(priority(a), priority(b)), strings.Compare(a.Key, b.Key))
	})
	var losers []*model.Symbol
	first := map[*model.Symbol]string{}
	winners := map[string]*model.Symbol{}
	for _, symbol := range symbols {
		name := exported(prefix + preferredName(symbol, false))
		if s.take(symbol, name) {
			winners[name] = symbol
		} else {
			losers, first[symbol] = append(losers, symbol), name
		}
	}
	for _, symbol := range losers {
		name := first[symbol]
		if s.take(symbol, exported(prefix+preferredName(symbol, true))) {
			continue
		}
		// A qualifier that the winner shares would not tell the two symbols apart.
		shared := winners[name] != nil && winners[name].Qualifier == symbol.Qualifier
		if shared || !s.take(symbol, join(name, words(symbol.Qualifier, false))) {
			s.takeNumbered(symbol, name)
		}
	}
}

func (s *scope) takeNumbered(symbol *model.Symbol, name string) {
	if last := name[len(name)-1]; last >= '0' && last <= '9' {
		name += "_"
	}
	for s.next[name]++; !s.take(symbol, name+strconv.Itoa(s.next[name]+1)); {
		s.next[name]++
	}
}

// priority ranks the symbols that want the same name. The lowest rank gets the name.
func priority(symbol *model.Symbol) int {
	switch {
	case symbol.Requested != "":
		return -3
	case symbol.Key == "body":
		return -2
	case strings.HasPrefix(symbol.Key, "path:"):
		return -1
	}
	// Prefer the plainest spelling: unit before @unit, and a query parameter before a header.
	rank := 0
	if strings.HasPrefix(symbol.Key, "header:") || strings.HasPrefix(symbol.Key, "cookie:") {
		rank++
	}
	for _, r := range symbol.Words {
		if !isWordRune(r) && r != ' ' {
			rank += 2
		}
	}
	return rank
}

// preferredName returns a symbol's first choice of name. See [words] for keepPunctuation.
func preferredName(symbol *model.Symbol, keepPunctuation bool) string {
	if isExportedName(symbol.Requested) {
		return symbol.Requested
	}
	base := ""
	if symbol.Base != nil {
		if base = symbol.Base.Name; base == "" {
			base = preferredName(symbol.Base, false)
		}
	}
	text := symbol.Words
	if symbol.Requested != "" {
		base, text = "", symbol.Requested
	}
	own := words(text, keepPunctuation || !strings.ContainsFunc(text, isWordRune))
	if own == nil && base == "" {
		return "Empty"
	}
	return join(base, own)
}
