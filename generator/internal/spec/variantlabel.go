package spec

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// variantLabels labels each branch of a union by the first feature that distinguishes it: its
// title, the value of a constant property, its type, or a property that no other branch has.
func variantLabels(branches []*tree.Node) []string {
	owners := map[string]int{} // how many branches have each property
	for _, b := range branches {
		for _, field := range b.Get("properties").Entries() {
			owners[field.Key]++
		}
	}
	uniqueProperty := func(b *tree.Node) string {
		required := slices.Sorted(slices.Values(b.Get("required").Strings()))
		for _, name := range append(required, b.Get("properties").Keys()...) {
			if owners[name] <= 1 {
				return "with " + name
			}
		}
		return ""
	}

	labels := make([]string, len(branches))
	taken := map[string]bool{"": true}
	for _, describe := range []func(*tree.Node) string{titleOf, constantOf, shapeOf, uniqueProperty} {
		found, counts := make([]string, len(branches)), map[string]int{}
		for i, b := range branches {
			if labels[i] == "" {
				found[i] = describe(b)
				counts[found[i]]++
			}
		}
		for i, label := range found {
			if !taken[label] && counts[label] == 1 {
				labels[i], taken[label] = label, true
			}
		}
	}

	// The remaining branches are numbered in the order of their JSON text.
	var rest []int
	texts := make([]string, len(branches))
	for i, b := range branches {
		if labels[i] == "" {
			rest, texts[i] = append(rest, i), b.JSON()
		}
	}
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(texts[a], texts[b]) })
	for n, i := range rest {
		labels[i] = cmp.Or(shapeOf(branches[i]), "variant") + " " + strconv.Itoa(n+1)
	}
	return labels
}

func titleOf(n *tree.Node) string {
	const longest = 40 // a longer title is a sentence, not a name
	if title := n.Get("title").String(); len(title) <= longest {
		return title
	}
	return ""
}

// constantOf returns the value of the schema's first property that allows only one string.
func constantOf(n *tree.Node) string {
	for _, part := range append([]*tree.Node{n}, n.Get("allOf").Elements()...) {
		for _, field := range part.Get("properties").Entries() {
			value := field.Value.Get("const")
			if enum := field.Value.Get("enum").Elements(); len(enum) == 1 {
				value = enum[0]
			}
			if value.Is(tree.String) && len(value.Text) <= maxNameBytes {
				return value.Text
			}
		}
	}
	return ""
}

func shapeOf(n *tree.Node) string {
	for _, part := range append([]*tree.Node{n}, n.Get("allOf").Elements()...) {
		if ref := part.Get("$ref").String(); ref != "" {
			name := path.Base(ref)
			if !strings.Contains(ref, "#") {
				name = strings.TrimSuffix(name, path.Ext(name))
			}
			return name
		}
	}
	switch name := n.Get("type").String(); {
	case n.Get("enum") != nil && name != "boolean":
		return "enum"
	case name == "array" || n.Get("items") != nil:
		return strings.TrimSpace(shapeOf(n.Get("items")) + " list")
	case name == "" && n.Get("properties") != nil:
		return "object"
	default:
		return name
	}
}
