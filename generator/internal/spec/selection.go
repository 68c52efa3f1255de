package spec

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// selection applies the include, exclude and operations settings of sturdy.yaml.
type selection struct {
	config.Client
	seen []config.Operation
	kept int
}

// keep returns an operation's attributes, and whether it is generated. It also sets the configured
// extensions on the operation's node, which must not be shared.
func (s *selection) keep(path, method string, n *tree.Node) (config.Operation, bool) {
	op := config.Operation{
		ID: n.Get("operationId").String(), Method: strings.ToUpper(method), Path: path, Tags: n.Get("tags").Strings(),
	}
	s.seen = append(s.seen, op)
	matches := func(selector *config.Selector) bool { return selector.Matches(op) }
	if s.Include != nil && !slices.ContainsFunc(s.Include, matches) || slices.ContainsFunc(s.Exclude, matches) {
		return op, false
	}
	s.kept++
	for _, settings := range s.Operations {
		if settings.Matches(op) {
			for _, field := range settings.Extensions {
				n.Set(field.Key, field.Value)
			}
		}
	}
	return op, true
}

// omitsPath reports whether a path has no selected operation, whatever operations it may hold.
func (s *selection) omitsPath(path string) bool {
	matches := func(selector *config.Selector) bool {
		return selector.By == config.ByPath && selector.Matches(config.Operation{Path: path})
	}
	mayMatch := func(selector *config.Selector) bool { return selector.By != config.ByPath || matches(selector) }
	return slices.ContainsFunc(s.Exclude, matches) || s.Include != nil && !slices.ContainsFunc(s.Include, mayMatch)
}

// setRootExtensions sets the configured extensions at the root. A mapping, such as the connection
// settings, is merged with the spec's; the configured keys win, whatever their letter case.
func setRootExtensions(root *tree.Node, extensions []tree.Field) {
	for _, field := range extensions {
		value := field.Value
		if own := root.Get(field.Key); own.Is(tree.Map) && value.Is(tree.Map) {
			value = value.Copy()
			for _, setting := range own.Fields {
				if !slices.ContainsFunc(field.Value.Fields, func(o tree.Field) bool { return strings.EqualFold(o.Key, setting.Key) }) {
					value.Set(setting.Key, setting.Value)
				}
			}
		}
		root.Set(field.Key, value)
	}
}

// check reports each selector that matches nothing. Otherwise, an operation that the vendor renames
// would silently lose its settings or disappear from the client.
func (s *selection) check(report *diag.List) {
	selectors := slices.Concat(s.Include, s.Exclude)
	for _, settings := range s.Operations {
		selectors = append(selectors, settings.Selector)
	}
	for _, selector := range selectors {
		if slices.ContainsFunc(s.seen, selector.Matches) {
			continue
		}
		var known []string
		for _, op := range s.seen {
			known = append(known, selector.Candidates(op)...)
		}
		hint := spelling.Suggest(selector.Pattern, known)
		if hint == "" && selector.By == config.ByOperation {
			hint = `; write an operationId, or a method and path such as "GET /tags/{id}"`
		}
		report.Errorf(selector.Position, "%q matches none of the spec's %s%s", selector.Pattern, selector.By, hint)
	}
	if s.kept == 0 && s.Exclude != nil && !report.Failed() {
		report.Errorf(s.Exclude[0].Position, "exclude leaves no operation")
	}
}
