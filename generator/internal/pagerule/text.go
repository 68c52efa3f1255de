package pagerule

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/runtime/paging"
)

var plainYAML = regexp.MustCompile(`^[A-Za-z_$][-\w./$]*$`)

// YAML returns text as a YAML scalar that may stand in a flow mapping, on one line.
func YAML(text string) string {
	if plainYAML.MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return text
	}
	// YAML has Go's escapes. Runs of spaces would not survive in a reference page.
	return strings.ReplaceAll(strconv.Quote(text), "  ", ` \x20`)
}

// pathText joins names by dots, unless that could be read as another path or a header.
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

// text spells a rule so that declaring it gives the same rule.
func (o *Operation) text(p *model.Paging, declared *tree.Node) model.PagingText {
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
			undeclared = undeclared || fieldAt(in, path) == nil
		}
	}
	output := func(key string, path []string, header string) {
		field(key, o.op.Result, path)
		add(key, header != "", YAML("header."+header))
		undeclared = undeclared || header != "" && (o.op.Headers == nil || !slices.ContainsFunc(o.op.Headers.Fields, func(f *model.Field) bool { return f.Wire == header }))
	}
	style := paging.Style(p.Style)

	add("style", true, p.Style)
	field("items", o.op.Result, p.Items)
	input("param", p.Param)
	if style == paging.Link || style == paging.Cursor {
		output("next", p.Next, p.NextHeader)
	}
	field("last", p.Item, p.Last)
	add("alone", p.Alone, "true")
	add("exclusive", p.Exclusive, "true")
	coreUndeclared := undeclared
	add("undeclared", coreUndeclared, "true")
	core := len(entries)

	if style == paging.Offset || style == paging.PageNumber {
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
