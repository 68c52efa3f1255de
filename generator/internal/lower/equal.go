package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// equalSchemas reports whether two schemas are written the same, apart from order.
func (l *lowerer) equalSchemas(a, b *schema) bool {
	return a == b || l.canonicalText(a) == l.canonicalText(b)
}

func (l *lowerer) canonicalText(s *schema) string {
	if l.canonicalTexts[s] == "" {
		l.canonicalTexts[s] = sortedText("", l.place(s).Node)
	}
	return l.canonicalTexts[s]
}

// sortedText serializes the value of a key, sorting everything but the items of a tuple.
func sortedText(key string, n *tree.Node) string {
	var parts []string
	for _, m := range n.Entries() {
		parts = append(parts, tree.Quote(m.Key)+":"+sortedText(m.Key, m.Value))
	}
	for _, item := range n.Elements() {
		parts = append(parts, sortedText("", item))
	}
	if parts == nil {
		return n.JSON()
	}
	if key != "prefixItems" && key != "items" {
		slices.Sort(parts)
	}
	return "(" + strings.Join(parts, ",") + ")"
}
