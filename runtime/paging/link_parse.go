package paging

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/runtime/wire"
)

// next returns the unresolved link or the cursor from the rule's field or header. Failing that, it
// returns the link from a Link header, which means the same whether or not the spec declares it.
func (p *page) next() (none pageAddress, _ error) {
	if p.Err != nil {
		return none, nil
	}
	rule, value := p.rule, valueAt(p.Result, p.rule.Next)
	headerLink, headerErr := nextInLinkHeader(strings.Join(p.Header.Values("Link"), ","))
	switch {
	case rule.NextHeader != "":
		if value = jsonValue(p.Header.Get(rule.NextHeader)); value.IsZero() {
			return none, fmt.Errorf("the header %s is not UTF-8 text", rule.NextHeader)
		}
	case rule.Style == OData && value.IsZero():
		value = p.odataAnnotation("__next", "@odata.nextLink", "odata.nextLink", "@nextLink", "nextLink")
	case rule.Style == Cursor && rule.Last != nil && p.len() > 0:
		if headerLink != "" {
			return pageAddress{link: headerLink}, nil
		}
		if value = valueAt(p.item(p.len()-1), rule.Last); value.IsZero() {
			return none, fmt.Errorf("the last item has no %s to ask for the next page with", dotted(rule.Last))
		}
		return pageAddress{value: value}, nil
	}
	if rule.Style != Cursor || rule.Inferred && value.Kind() == wire.KindArray {
		value = hrefOf(value)
	}
	text, err := value.AsString()
	switch {
	case value.IsZero(), err == nil && (text == "" || text == "null" || value.Kind() == wire.KindBool && text == "false"):
	case rule.Style == Link, rule.Style == OData, rule.Style == Cursor && rule.Inferred && isURL(text):
		if value.Kind() != wire.KindString {
			return none, fmt.Errorf("%s is a JSON %s, and not the link to the next page", dotted(rule.Next), value.Kind())
		}
		return pageAddress{link: text}, nil
	case rule.Style == Cursor, !mayMeanEnd(value):
		return pageAddress{value: value}, nil
	}
	if rule.Style != LinkHeader {
		headerErr = nil
	}
	return pageAddress{link: headerLink}, headerErr
}

// mayMeanEnd reports whether a value is 0 or -1. Some servers mean "no next page" by those, but for
// others they are ordinary cursors.
func mayMeanEnd(next wire.Value) bool {
	text, _ := next.AsString()
	return text == "0" || text == "-1"
}

func (p *page) ownURL() string {
	own, _ := p.Resolve("", "") // the URL has just been requested, so it is valid
	return own
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://") ||
		(strings.HasPrefix(text, "/") || strings.HasPrefix(text, "?")) && strings.Contains(text, "?") && strings.Contains(text, "=")
}

// hrefOf extracts the URL from a link as HAL, HATEOAS and FHIR write it: {"href": url}, or a list
// such as [{"rel": "next", "href": url}]. It returns any other value unchanged.
func hrefOf(link wire.Value) wire.Value {
	switch link.Kind() {
	case wire.KindArray:
		links, _ := link.AsArray()
		for _, each := range links {
			for _, name := range [...]string{"rel", "relation", "Rel"} {
				if rel, _ := firstField(each, name).AsString(); strings.EqualFold(rel, "next") {
					return hrefOf(each)
				}
			}
		}
		return wire.Value{}
	case wire.KindObject:
		fields, _ := link.AsObject()
		for _, name := range [...]string{"href", "url", "uri", "Href"} {
			if href, found := fields[name]; found {
				return valueAt(href, []string{}) // turns null into the zero Value
			}
		}
		if len(fields) == 0 {
			return wire.Value{}
		}
	}
	return link
}

var offsetParamName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[$_]?(page([_\[]?(number|num|no|offset)\]?)?|offset|skip|start([_-]?(index|at))?)$`)
})

// isNumberedLink reports whether a link holds a page number or an offset, such as ?page=2.
func isNumberedLink(link string) bool {
	_, query := splitLink(link)
	for name, values := range query {
		if n, err := strconv.Atoi(values[0]); err == nil && n > 0 && offsetParamName().MatchString(name) {
			return true
		}
	}
	return false
}

func splitLink(link string) (path string, query url.Values) {
	path, text, _ := strings.Cut(link, "?")
	query, _ = url.ParseQuery(text) // a malformed pair is not an offset, and can be skipped
	return path, query
}

// nextInLinkHeader returns the target of the first link whose rel includes "next" (RFC 8288).
func nextInLinkHeader(header string) (string, error) {
	for rest := header; ; {
		if rest = strings.TrimLeft(rest, ", \t"); rest == "" {
			return "", nil
		}
		target, after, closed := strings.Cut(rest, ">")
		if !closed || !strings.HasPrefix(target, "<") {
			return "", errors.New("the Link header cannot be read, so it is unknown whether there are more pages")
		}
		var relations []string
		for rest = strings.TrimLeft(after, " \t"); strings.HasPrefix(rest, ";"); rest = strings.TrimLeft(rest, " \t") {
			var name, value string
			if name, value, rest = cutLinkParam(rest[1:]); strings.EqualFold(name, "rel") && relations == nil {
				relations = strings.Fields(strings.ToLower(value))
			}
		}
		if slices.Contains(relations, "next") {
			return strings.TrimSpace(target[1:]), nil
		}
	}
}

// cutLinkParam reads name, name=token or name="quoted" from the start of s.
func cutLinkParam(s string) (name, value, rest string) {
	end := strings.IndexAny(s+",", "=;,")
	name, rest = strings.TrimSpace(s[:end]), s[end:]
	if !strings.HasPrefix(rest, "=") {
		return name, "", rest
	}
	rest = strings.TrimLeft(rest[1:], " \t")
	if !strings.HasPrefix(rest, `"`) {
		end = strings.IndexAny(rest+",", ";,")
		return name, strings.Trim(rest[:end], "' \t"), rest[end:]
	}
	for end = 1; end < len(rest); end++ {
		switch rest[end] {
		case '\\':
			end++
		case '"':
			return name, rest[1:end], rest[end+1:]
		}
	}
	return name, "", rest // the quote is never closed, so the caller will reject the rest
}
