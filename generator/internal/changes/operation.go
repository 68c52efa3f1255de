package changes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/internal/mediatype"
)

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// compareOperations compares the operations that both clients have, even under different Go names.
// A new operation breaks nothing, although an older server does not have it.
func (c *comparison) compareOperations() {
	name := func(s *symbol) string { return s.Name }
	endpoint := func(s *symbol) string { return placeholder.ReplaceAllString(s.Place, "{}") }
	for _, p := range match(c.old.operations, c.now.operations, name, endpoint) {
		if p.old == nil || p.now == nil {
			continue
		}
		c.compareCalls(p)
		c.compareSettings(p)
		c.compareSecurity(p)
		c.compareRequests(p)
		c.compareResults(p)
		c.compareSuccesses(p)
		c.compareErrorBodies(p)
	}
}

// callOf returns a method's HTTP method and path, such as "GET /tags/{id}".
func callOf(method *symbol) string { return cmp.Or(method.value(naming.FactCall), method.Place) }

func (c *comparison) compareCalls(p pair) {
	before, after := callOf(p.old), callOf(p.now)
	if before == after {
		return
	}
	// Renaming a placeholder changes no request, but swapping two placeholders does.
	withoutRenamed := func(call, other string) string {
		kept := setOf(placeholder.FindAllString(other, -1))
		return placeholder.ReplaceAllStringFunc(call, func(name string) string {
			if kept[name] {
				return name
			}
			return "{}"
		})
	}
	moved := withoutRenamed(before, after) != withoutRenamed(after, before)
	c.report(p, "calls "+after+", and no longer "+before).breaks(breaksOlderServers.when(moved), "")
}

// compareSettings compares how the runtime treats an operation.
func (c *comparison) compareSettings(p pair) {
	for _, fact := range []string{
		naming.FactHealthCheck, naming.FactIdempotent, naming.FactErrorField, naming.FactClassify, naming.FactServer,
	} {
		c.compareBehaviour(p, fact)
	}
	c.compareFact(p, naming.FactServer, breaksOlderServers)
	// A paging position that was stored under one style is meaningless under another.
	wasPaged := p.old.has(naming.FactPaging)
	c.compareFact(p, naming.FactPaging, breaksSilently.when(wasPaged))
	// If the first page's number is not declared, it is detected at run time, so there is nothing
	// to compare. A version 1 lock omits a first page of 0.
	if first, declared := p.now.Fact(naming.FactFirst); declared && (first != "0" || p.old.has(naming.FactFirst)) {
		c.compareFact(p, naming.FactFirst, (breaksSilently | breaksOlderServers).when(wasPaged))
	}
}

// compareRequests compares the media types of the request bodies, and queues the params structs.
func (c *comparison) compareRequests(p pair) {
	oldName, _ := p.old.signature()
	newName, _ := p.now.signature()
	params := pair{c.old.typeNamed(oldName), c.now.typeNamed(newName)}
	if params.old == nil || params.now == nil {
		return
	}
	c.rootUse(p, inRequest).follow(params)
	if c.differs(p, naming.FactSends) {
		before, after := mediaOf(p.old, naming.FactSends), mediaOf(p.now, naming.FactSends)
		// For a range such as */*, the client sends the usual media type of the body's format.
		accepted := before == after || strings.Contains(before, "*") || strings.Contains(after, "*") && before == "application/json"
		bothHaveBodies := bodyOf(params.old) != nil && bodyOf(params.now) != nil
		c.reportMedia(p, naming.FactSends, bothHaveBodies).breaks(breaksOlderServers.when(bothHaveBodies && !accepted), "")
	}
}

// compareResults compares the results and their media types, and queues the types in the responses.
func (c *comparison) compareResults(p pair) {
	responses := c.rootUse(p, inResponse)
	if headers := (pair{c.old.headersOf(p.old), c.now.headersOf(p.now)}); headers.old != nil && headers.now != nil {
		responses.follow(headers)
	}
	_, oldResult := p.old.signature()
	_, newResult := p.now.signature()
	switch {
	case newResult == "error":
	case oldResult == "error":
		// If some status still has no body, compareSuccesses checks whether it is the old one.
		c.reportType(p).breaks(breaksOlderServers.when(!mayBeEmpty(p.now)), "an older server sends no body")
	case !responses.fits(oldResult, newResult):
		c.reportType(p).breaks(breaksOlderServers, responses.wrongTypeReason())
	}
	if c.differs(p, naming.FactAccepts) {
		before, after := mediaOf(p.old, naming.FactAccepts), mediaOf(p.now, naming.FactAccepts)
		bothHaveBodies := oldResult != "error" && newResult != "error"
		other := bothHaveBodies && before != after
		c.reportMedia(p, naming.FactAccepts, bothHaveBodies).
			breaks(breaksOlderServers.when(other && !strings.Contains(before+after, "*")), "").
			breaks(breaksSilently.when(other && oldResult == download && newResult == download), "")
	}
}

// reportMedia spells out the media type that the lock omits, unless one side has no body at all.
func (c *comparison) reportMedia(p pair, fact string, bothHaveBodies bool) *finding {
	if !bothHaveBodies {
		return c.reportFact(p, fact)
	}
	return c.report(p, fact+" "+mediaOf(p.now, fact)+", and no longer "+mediaOf(p.old, fact))
}

// mediaOf returns a media type without the parts that make no difference: case, spaces and charset.
func mediaOf(method *symbol, fact string) string {
	media := cmp.Or(method.value(fact), "application/json")
	parts := strings.Split(strings.ToLower(strings.ReplaceAll(media, " ", "")), ";")
	parts[0] = mediatype.Base(media)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "charset=utf-8" }), ";")
}

// bodyOf returns the first body field of a params struct, or nil.
func bodyOf(params *symbol) *symbol {
	if i := slices.IndexFunc(params.members, func(f *symbol) bool { return f.wireName() == "body" }); i >= 0 {
		return params.members[i]
	}
	return nil
}
