package pagerule

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/runtime/paging"
)

var (
	nextLinkField = named(`(odata|page)?next(page|records|results)?(link|url|uri|href|path)|(link|url)next|hydranext`, text|object)
	urlField      = named(`href|url|uri|link`, text)
	relationField = named(`rel|relation`, ^kind(0))
	linksField    = named(`links?`, list)
	mentionsURL   = regexp.MustCompile(`\b(urls?|uris?|link|href|https?)\b`)
	mentionsToken = regexp.MustCompile(`\b(token|cursor|opaque)\b`)
)

// isLink reports whether the spec says that a value is the URL of the next page.
func isLink(v *value) bool {
	if strings.HasPrefix(v.parent, "next") {
		return urlField.matches(v)
	}
	if !strings.Contains(v.name, "next") || v.field().Type.Is(model.Object) {
		return false
	}
	return nextLinkField.matches(v) ||
		bareNextField.matches(v) && v.is(text) && (strings.HasSuffix(v.parent, "links") || v.says(mentionsURL) && !v.says(mentionsToken))
}

// link finds the URL of the next page. With no input that could take it, a bare next is one.
func (o *Operation) link(outputs []value) *model.Paging {
	next := findFunc(outputs, isLink)
	if next == nil {
		// Beside a counter, it could also be that counter's next value in quotes.
		next = findFunc(outputs, func(v *value) bool {
			return bareNextField.matches(v) && v.is(text) && !v.says(mentionsToken) && (o.counter() == nil || v.name == "next" && hasPrevious(outputs))
		})
	}
	if next == nil {
		return nil
	}
	p := &model.Paging{Style: string(paging.Link)}
	p.Next, p.NextHeader = next.location()
	return p
}

var mentionsLinkHeader = regexp.MustCompile(`\blink\W{0,3}(http |response )?header`)

// linkHeaderInProse finds a Link header that only a paging input's description mentions.
// The IDs in such links need not be those of the items.
func (o *Operation) linkHeaderInProse() *model.Paging {
	for _, in := range []*value{o.limit(), find(o.inputs, cursorInput, afterIDInput, maxIDInput, sinceIDInput)} {
		if in != nil && o.op.Method == http.MethodGet && in.says(mentionsLinkHeader) {
			return &model.Paging{Style: string(paging.LinkHeader)}
		}
	}
	return nil
}

var previousField = named(`prev|previous`, text)

func hasPrevious(outputs []value) bool { return find(outputs, previousField) != nil }

// linkList finds a list of links with relations, as in a FHIR bundle. Many responses have
// such a list and no next page, so there must be another sign of paging.
func (o *Operation) linkList(outputs []value) *model.Paging {
	links := find(outputs, linksField)
	if links == nil || o.limit() == nil && find(o.inputs, cursorInput) == nil && find(outputs, totalField) == nil {
		return nil
	}
	if fields := fieldsOf(links.field().Type.Item()); find(fields, relationField) == nil || find(fields, urlField) == nil {
		return nil
	}
	return &model.Paging{Style: string(paging.Link), Next: links.path()}
}
