package pagerule

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

var plainYAML = regexp.MustCompile(`^[A-Za-z_$][-\w./$]*$`)

// YAML returns text as a one-line YAML scalar that is valid inside a flow mapping.
func YAML(text string) string {
	if plainYAML.MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return text
	}
	// YAML accepts Go's escapes. Markdown would collapse a run of spaces in REFERENCE.md.
	return strings.ReplaceAll(strconv.Quote(text), "  ", ` \x20`)
}

// pathText joins names with dots, or as a list if dots could be read as another path or a header.
func pathText(path []string) string {
	if path[0] != "header" && !slices.ContainsFunc(path, func(name string) bool { return strings.ContainsAny(name, ".@") }) {
		return YAML(strings.Join(path, "."))
	}
	names := make([]string, len(path))
	for i, name := range path {
		names[i] = YAML(name)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// ruleText formats a rule so that pasting the text into sturdy.yaml gives the same rule.
func (o *operation) ruleText(p *model.Paging, declared *tree.Node) model.PagingText {
	var entries []string
	add := func(key string, set bool, value string) {
		if set {
			entries = append(entries, key+": "+value)
		}
	}
	input := func(key string, in model.InputPath) {
		if in != nil {
			add(key, true, YAML(o.inputName(in)))
		}
	}
	undeclared := false
	field := func(key string, in *model.Type, path []string) {
		if path != nil {
			add(key, true, pathText(path))
			undeclared = undeclared || in.At(path...) == nil
		}
	}
	output := func(key string, path []string, header string) {
		field(key, o.Result, path)
		add(key, header != "", YAML("header."+header))
		undeclared = undeclared || header != "" && !slices.Contains(o.headerNames(), header)
	}

	add("style", true, p.Style)
	field("items", o.Result, p.Items)
	input("param", p.Param)
	if p.Style == model.LinkStyle || p.Style == model.CursorStyle {
		output("next", p.Next, p.NextHeader)
	}
	field("last", p.Item, p.Last)
	add("alone", p.Alone, "true")
	add("exclusive", p.Exclusive, "true")
	coreUndeclared := undeclared
	add("undeclared", coreUndeclared, "true")
	core := len(entries)

	if isCounterStyle(p.Style) {
		output("next", p.Next, p.NextHeader)
	}
	output("more", p.More, "")
	output("done", p.Done, "")
	output("total", p.Total, p.TotalHeader)
	output("pages", p.PageCount, "")
	input("limit", p.Limit)
	if p.FallbackParam != nil {
		add("fallback", true, "{style: "+p.Fallback+", param: "+YAML(o.inputName(p.FallbackParam))+"}")
	}
	add("first", declared.Get("first") != nil, strconv.Itoa(p.First))
	for _, key := range []string{"next", "more", "done", "total", "pages", "limit", "fallback"} {
		add(key, declared.Get(key).Is(tree.Bool), "false")
	}
	add("undeclared", undeclared && !coreUndeclared, "true")
	return model.PagingText{Core: strings.Join(entries[:core], ", "), Signals: strings.Join(entries[core:], ", ")}
}
