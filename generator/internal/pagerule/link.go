package pagerule

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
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
func isLink(v *candidate) bool {
	if strings.HasPrefix(v.parent, "next") {
		return urlField.matches(v)
	}
	if !strings.Contains(v.name, "next") || v.field().Type.Is(model.Object) {
		return false
	}
	return nextLinkField.matches(v) || bareNextField.matches(v) && v.is(text) &&
		(strings.HasSuffix(v.parent, "links") || v.docMatches(mentionsURL) && !v.docMatches(mentionsToken))
}

// linkRule finds the URL of the next page. It runs after cursorRule has found no input that could
// take a field named just "next", so it treats such a field as a URL too.
func (o *operation) linkRule(outputs []candidate) *model.Paging {
	next := findFunc(outputs, isLink)
	if next == nil {
		// If there is an offset or page number, the field could also be its next value as a string.
		next = findFunc(outputs, func(v *candidate) bool {
			return bareNextField.matches(v) && v.is(text) && !v.docMatches(mentionsToken) &&
				(o.counterRule() == nil || v.name == "next" && hasPrevious(outputs))
		})
	}
	if next == nil {
		return nil
	}
	path, header := next.location()
	return &model.Paging{Style: model.LinkStyle, Next: path, NextHeader: header}
}

// linkHeaderRule finds a Link header that the response declares.
func (o *operation) linkHeaderRule() *model.Paging {
	isLinkHeader := func(name string) bool { return strings.EqualFold(name, "Link") }
	if o.Method != http.MethodGet || !slices.ContainsFunc(o.headerNames(), isLinkHeader) {
		return nil
	}
	if items, item := o.defaultList(); item != nil {
		return o.ruleForList(model.LinkHeaderStyle, items, nil)
	}
	return nil
}

var mentionsLinkHeader = regexp.MustCompile(`\blink\W{0,3}(http |response )?header`)

// linkHeaderFromDoc finds a Link header that only the doc text of a paging input mentions. It is
// preferred to paging by the last item's ID, because such links may use other IDs than the items.
func (o *operation) linkHeaderFromDoc() *model.Paging {
	for _, in := range []*candidate{o.limit(), find(o.inputs, cursorInput, afterIDInput, maxIDInput, sinceIDInput)} {
		if in != nil && o.Method == http.MethodGet && in.docMatches(mentionsLinkHeader) {
			return &model.Paging{Style: model.LinkHeaderStyle}
		}
	}
	return nil
}

var previousField = named(`prev|previous`, text)

func hasPrevious(outputs []candidate) bool { return find(outputs, previousField) != nil }

// linkListRule finds a list of links with relations, as in a FHIR bundle. Many unpaged responses
// have such a list too, so the operation must also have a limit, a cursor or a total.
func (o *operation) linkListRule(outputs []candidate) *model.Paging {
	links := find(outputs, linksField)
	if links == nil || o.limit() == nil && find(o.inputs, cursorInput) == nil && find(outputs, totalField) == nil {
		return nil
	}
	if fields := fieldsOf(links.field().Type.Item()); find(fields, relationField) == nil || find(fields, urlField) == nil {
		return nil
	}
	return &model.Paging{Style: model.LinkStyle, Next: links.path()}
}
