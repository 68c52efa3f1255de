package spec

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// selection applies what the configuration says of operations.
type selection struct {
	config.Client
	seen []config.Operation
	kept int
}

// keep reports whether an operation is generated, and sets on its node, which must
// be its own, the extensions that the configuration gives it.
func (s *selection) keep(path, method string, n *tree.Node) bool {
	op := config.Operation{ID: n.Get("operationId").String(), Method: strings.ToUpper(method), Path: path}
	for _, tag := range n.Get("tags").Elements() {
		op.Tags = append(op.Tags, tag.String())
	}
	s.seen = append(s.seen, op)
	matches := func(selector *config.Selector) bool { return selector.Matches(op) }
	if s.Include != nil && !slices.ContainsFunc(s.Include, matches) || slices.ContainsFunc(s.Exclude, matches) {
		return false
	}
	s.kept++
	// The longer a pattern's literal text, the more particular it is, and the later it speaks.
	matched := slices.DeleteFunc(slices.Clone(s.Operations), func(f config.Facts) bool { return !f.Matches(op) })
	slices.SortStableFunc(matched, func(a, b config.Facts) int { return precision(a.Pattern) - precision(b.Pattern) })
	for _, facts := range matched {
		for _, m := range facts.Extensions {
			n.Set(m.Key, m.Value)
		}
	}
	return true
}

// setFacts sets the configuration's extensions at the root. Its connection settings
// add to the description's.
func setFacts(root *tree.Node, facts []tree.Field) {
	for _, m := range facts {
		value := m.Value
		if own := root.Get(m.Key); own.Is(tree.Map) && value.Is(tree.Map) {
			value = value.Copy()
			for _, setting := range own.Fields {
				if !slices.ContainsFunc(m.Value.Fields, func(o tree.Field) bool { return strings.EqualFold(o.Key, setting.Key) }) {
					value.Set(setting.Key, setting.Value)
				}
			}
		}
		root.Set(m.Key, value)
	}
}

func precision(pattern string) int {
	if !strings.Contains(pattern, "*") {
		return tree.MaxBytes
	}
	return len(strings.ReplaceAll(pattern, "*", ""))
}

// check refuses a selector that matches nothing. After a vendor renames an
// operation, it would otherwise lose its facts or drop out without a word.
func (s *selection) check(report *diag.List) {
	selectors := slices.Concat(s.Include, s.Exclude)
	for _, facts := range s.Operations {
		selectors = append(selectors, facts.Selector)
	}
	for _, selector := range selectors {
		if slices.ContainsFunc(s.seen, selector.Matches) {
			continue
		}
		var known []string
		for _, op := range s.seen {
			known = append(known, selector.Spellings(op)...)
		}
		hint := spelling.Suggest(selector.Pattern, known)
		if hint == "" && selector.By == config.ByOperation {
			hint = `; write an operationId, or a method and path such as "GET /tags/{id}"`
		}
		report.Errorf(selector.Position, "%q matches none of the description's %s%s", selector.Pattern, selector.By, hint)
	}
	if s.kept == 0 && s.Exclude != nil && !report.Failed() {
		report.Errorf(s.Exclude[0].Position, "exclude leaves no operation")
	}
}
