package lower

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/model"
	"github.com/sturdy/sturdy/generator/tree"
	"github.com/sturdy/sturdy/runtime/paging"
)

// The names by which paging gives itself away, in lower case and without punctuation.
var (
	nextLinkName   = regexp.MustCompile(`^(odata)?next(page)?(link|url|uri|href)$`)
	nextCursorName = regexp.MustCompile(`^(next(page)?(cursor|token|marker|key)?|cursor|endcursor|continuation(token)?|continue|after)$`)
	cursorName     = regexp.MustCompile(`^((page|next|nextpage|start)?(cursor|marker)|(page|next|nextpage|continuation)token|continuation|continue|after)$`)
	offsetName     = regexp.MustCompile(`^(offset|skip|startindex|startat|pageoffset)$`)
	pageName       = regexp.MustCompile(`^page(number|num|no|index)?$`)
	startTimeName  = regexp.MustCompile(`^(starttime|from|start|since)$`)
	limitName      = regexp.MustCompile(`^(limit|maxcount|maxresults|pagesize)$`)
	timeName       = regexp.MustCompile(`^(timestamp|time)$`)
	moreName       = regexp.MustCompile(`^hasmore$`)
	afterItemName  = regexp.MustCompile(`^startingafter$`)
)

func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

// recognisePaging returns the paging of an operation whose description leaves no doubt.
func (l *lowerer) recognisePaging(op operation) *model.Paging {
	rule := func(style paging.Style, items, next []string) *model.Paging {
		if item := itemOf(typeAt(op.Result, items...)); item != nil {
			return &model.Paging{Style: string(style), Item: item, Items: items, Next: next}
		}
		return nil
	}
	if n := op.at.Node.Get("x-ms-pageable"); n.Is(tree.Map) {
		if next := n.Get("nextLinkName").String(); next != "" {
			return rule(paging.Link, []string{cmp.Or(n.Get("itemName").String(), "value")}, []string{next})
		}
		return nil
	}
	// No SAP description mentions the link, yet every service sends one.
	for _, items := range [][]string{{"d", "results"}, {"value"}} {
		if p := rule(paging.OData, items, odataNext(items)); p != nil && (items[0] == "d" || isODataV4(op)) {
			return p
		}
	}
	if op.Method == http.MethodGet && op.Headers != nil && slices.ContainsFunc(op.Headers.Fields, func(f *model.Field) bool { return f.Key == "header:link" }) {
		if items, item := onlyList(op.Result); item != nil {
			return rule(paging.LinkHeader, items, nil)
		}
	}
	return nil
}

func odataNext(items []string) []string {
	if len(items) > 1 {
		return append(slices.Clone(items[:len(items)-1]), "__next")
	}
	return []string{"@odata.nextLink"}
}

// isODataV4 tells an OData collection from a look-alike with a link of its own,
// which would seem to end after one page.
func isODataV4(op operation) bool {
	members := membersOf(op.Result)
	if slices.ContainsFunc(members, func(f *model.Field) bool { return f.Wire == "@odata.nextLink" }) {
		return true
	}
	if slices.ContainsFunc(members, func(f *model.Field) bool { return f.Wire != "value" && !strings.HasPrefix(f.Wire, "@") }) {
		return false
	}
	return len(members) > 1 || slices.ContainsFunc(op.Params.Fields, func(f *model.Field) bool {
		return slices.Contains([]string{"$top", "$skip", "$filter", "$orderby", "$skiptoken"}, f.Wire)
	})
}

// hintPaging warns of an operation that looks paged, since a caller who takes its
// first page for the whole loses data without a word.
func (l *lowerer) hintPaging(op operation) {
	items, item := onlyList(op.Result)
	if item == nil || op.at.Node.Get("x-ms-pageable") != nil {
		return
	}
	guess := guessPaging(op, item)
	if guess == "" {
		return
	}
	if strings.HasPrefix(guess, "page,") && l.firstOf(op, findInput(op, pageName).fields) == "" {
		guess += ", first: 1"
	}
	if items != nil {
		guess += ", items: " + yamlText(strings.Join(items, "."))
	}
	op.PagingHint = yamlText(cmp.Or(op.ID, op.Key)) + ": {paging: {style: " + guess + "}}"
	l.report.Warnf(op.at.Position(), "%s looks paged, but its method returns one page; check this line and add it under operations in sturdy.yaml (REFERENCE.md has one for each): %s", op.Key, op.PagingHint)
}

func guessPaging(op operation, item *model.Type) string {
	param := func(pattern *regexp.Regexp) string { return yamlText(findInput(op, pattern).name) }
	member := func(t *model.Type, pattern *regexp.Regexp) string {
		for _, m := range shallowMembers(t) {
			name := plainName(m.path[len(m.path)-1])
			if plainName(m.path[0]) == "links" {
				name += "link"
			}
			if pattern.MatchString(name) && membersOf(m.typ) == nil {
				return yamlText(strings.Join(m.path, "."))
			}
		}
		return ""
	}
	cursor, next, link := param(cursorName), member(op.Result, nextCursorName), member(op.Result, nextLinkName)
	switch after := param(afterItemName); {
	case cursor != "" && next != "":
		return "cursor, param: " + cursor + ", next: " + next
	case link != "":
		return "link, next: " + link
	case after != "" && member(op.Result, moreName) != "" && typeAt(item, "id") != nil:
		return "cursor, param: " + after + ", last: id, more: " + member(op.Result, moreName)
	case param(offsetName) != "":
		return "offset, param: " + param(offsetName)
	case param(pageName) != "":
		return "page, param: " + param(pageName)
	case param(startTimeName) != "" && param(limitName) != "" && member(item, timeName) != "":
		return "time, param: " + param(startTimeName) + ", limit: " + param(limitName) + ", last: " + member(item, timeName)
	}
	return ""
}

func findInput(op operation, pattern *regexp.Regexp) input {
	for _, in := range inputsOf(op) {
		last := in.fields[len(in.fields)-1]
		if pattern.MatchString(plainName(last.Wire)) && in.fields[0].Input.In != model.InPath && membersOf(last.Type) == nil {
			return in
		}
	}
	return input{}
}

var plainYAML = regexp.MustCompile(`^([A-Za-z_$][-\w./$]*)?$`)

func yamlText(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return tree.Quote(text)
}
