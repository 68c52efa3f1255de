package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// This file has the changes that the compiler does not catch.

func (c *comparison) compareMethods(old, now naming.Entry) {
	// The iterators of a paged operation have only its rule; its own method has the other facts.
	if strings.HasSuffix(now.Place, " all") || strings.HasSuffix(now.Place, " pages") {
		// A lock of version 1 has no rule to compare with.
		if has(old, naming.FactRule) {
			c.compareFact(old, now, naming.FactRule, breaksSilently)
			c.compareFact(old, now, naming.FactSignals, compatible)
		}
		return
	}
	if before, after := callOf(old), callOf(now); before != after {
		c.add(Changed, now, breaksSilently, "calls "+after+", and no longer "+before)
	}
	c.compareFlag(old, now, naming.FactHealthCheck, "a health check, which is outside the breaker and never retried")
	c.compareFlag(old, now, naming.FactIdempotent, "marked idempotent, so that it may be repeated")
	c.compareFact(old, now, naming.FactErrorField, breaksSilently)

	c.compareFact(old, now, naming.FactClassify, breaksSilently)
	c.compareFact(old, now, naming.FactServer, breaksSilently)
	// Positions that were stored under one style mean nothing under another.
	c.compareFact(old, now, naming.FactPaging, breaksIf(has(old, naming.FactPaging)))
	// Where the user does not say which page is the first, the responses do. A lock of
	// version 1 leaves a 0 out.
	if first, said := now.Fact(naming.FactFirst); said && (first != "0" || has(old, naming.FactFirst)) {
		c.compareFact(old, now, naming.FactFirst, breaksIf(has(old, naming.FactPaging)))
	}
	c.compareFact(old, now, naming.FactSends, compatible)
	c.compareFact(old, now, naming.FactAccepts, breaksIf(old.Type == now.Type && strings.HasSuffix(now.Type, "ReadCloser")))
	c.compareFact(old, now, naming.FactSecurity, breaksIf(has(now, naming.FactSecurity) && loses(old, now, naming.FactSecurity)))

	// source.ErrorBody stops finding a type that the status no longer has.
	var statuses []string
	for _, fact := range slices.Concat(old.Facts, now.Facts) {
		if status, _, _ := strings.Cut(fact, "="); status == "default" || len(status) == 3 && status[0] <= '9' {
			statuses = append(statuses, status)
		}
	}
	slices.Sort(statuses)
	for _, status := range slices.Compact(statuses) {
		if before, after := errorBody(old, status), errorBody(now, status); before != after {
			c.add(Changed, now, breaksIf(before != ""), "the error body of "+status+" is "+cmp.Or(after, "not declared")+", and was "+cmp.Or(before, "not declared"))
		}
	}
}

// loses reports whether a fact that lists alternatives has lost one.
func loses(old, now naming.Entry, fact string) bool {
	before, _ := old.Fact(fact)
	after, _ := now.Fact(fact)
	return slices.ContainsFunc(strings.Split(before, "|"), func(one string) bool { return !slices.Contains(strings.Split(after, "|"), one) })
}

func callOf(e naming.Entry) string {
	call, _ := e.Fact(naming.FactCall)
	return cmp.Or(call, e.Place)
}

func errorBody(e naming.Entry, status string) string {
	for _, key := range []string{status, status[:1] + "XX", "default"} {
		if body, ok := e.Fact(key); ok {
			return body
		}
	}
	return ""
}

func (c *comparison) compareFields(old, now naming.Entry) {
	sent := c.sent[ownerOf(now)]
	switch {
	case c.mustBeSent(now) && !c.mustBeSent(old):
		c.add(Changed, now, breaksSilently, "requests must now set it")
	case old.Type != now.Type:
	case has(now, naming.FactRequired) && !has(old, naming.FactRequired):
		c.add(Changed, now, compatible, "now required")
	case has(old, naming.FactRequired) && !has(now, naming.FactRequired):
		c.add(Changed, now, compatible, "now optional")
	}
	if readOnly := has(now, naming.FactReadOnly); readOnly && !has(old, naming.FactReadOnly) {
		c.add(Changed, now, breaksIf(sent), "now read-only, and left out of requests")
	} else if !readOnly && has(old, naming.FactReadOnly) {
		c.add(Changed, now, compatible, "no longer read-only")
	}
	c.compareFact(old, now, naming.FactConst, breaksIf(sent && has(old, naming.FactConst) && has(now, naming.FactConst)))
	c.compareFact(old, now, naming.FactWhen, breaksIf(has(old, naming.FactWhen) && loses(old, now, naming.FactWhen)))
	c.compareFlag(old, now, naming.FactFallback, "the variant of a value whose discriminator selects none")
	c.compareFact(old, now, naming.FactWire, compatible)
	before := strings.TrimPrefix(old.Place, c.old[ownerOf(old)].Place)
	if after := strings.TrimPrefix(now.Place, c.now[ownerOf(now)].Place); before != after && strings.HasPrefix(after, ".") {
		c.add(Changed, now, compatible, "travels as "+after[1:]+", and no longer as "+strings.TrimPrefix(before, "."))
	}
}

func (c *comparison) compareRequiredKeys(old, now naming.Entry) {
	if keys, _ := now.Fact(naming.FactKeys); keys != "" && loses(now, old, naming.FactKeys) {
		c.add(Changed, now, breaksIf(c.sent[now.Name]), "Extra must now hold "+strings.ReplaceAll(keys, "|", ", "))
	} else {
		c.compareFact(old, now, naming.FactKeys, compatible)
	}
}

func breaksIf(breaks bool) severity {
	if breaks {
		return breaksSilently
	}
	return compatible
}

func (c *comparison) compareFlag(old, now naming.Entry, fact, meaning string) {
	switch {
	case has(now, fact) && !has(old, fact):
		c.add(Changed, now, breaksSilently, "now "+meaning)
	case has(old, fact) && !has(now, fact):
		c.add(Changed, now, breaksSilently, "no longer "+meaning)
	}
}

func (c *comparison) compareFact(old, now naming.Entry, fact string, s severity) {
	before, _ := old.Fact(fact)
	if after, _ := now.Fact(fact); before != after || has(old, fact) != has(now, fact) {
		c.add(Changed, now, s, fact+" from "+cmp.Or(before, "none")+" to "+cmp.Or(after, "none"))
	}
}
