package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// alike reports whether two schemas are one, or are written the same but for order.
func (l *lowerer) alike(a, b *schema) bool { return a == b || l.textOf(a) == l.textOf(b) }

func (l *lowerer) textOf(s *schema) string {
	if l.texts[s] == "" {
		l.texts[s] = sortedText("", l.place(s).Node)
	}
	return l.texts[s]
}

// sortedText spells the value of a key with its lists sorted, tuples aside.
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
