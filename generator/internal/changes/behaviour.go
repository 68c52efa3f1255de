package changes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// This file finds the changes in behaviour, which the compiler does not catch.

func (c *comparison) compareMethods(old, now naming.Entry) {
	// The All and Pages methods record only the paging rule. The base method records the rest.
	if strings.HasSuffix(now.Place, " all") || strings.HasSuffix(now.Place, " pages") {
		// A version 1 lock has no rule to compare with.
		if has(old, naming.FactRule) {
			c.compareFact(old, now, naming.FactRule, breaksSilently)
			c.compareFact(old, now, naming.FactSignals, compatible)
		}
		return
	}
	if before, after := cmp.Or(value(old, naming.FactCall), old.Place), cmp.Or(value(now, naming.FactCall), now.Place); before != after {
		c.add(changed, now, breaksSilently, "calls "+after+", and no longer "+before)
	}
	c.compareFlag(old, now, naming.FactHealthCheck, "a health check, which is outside the breaker and never retried")
	c.compareFlag(old, now, naming.FactIdempotent, "marked idempotent, so that it may be repeated")
	c.compareFact(old, now, naming.FactErrorField, breaksSilently)
	c.compareFact(old, now, naming.FactClassify, breaksSilently)
	c.compareFact(old, now, naming.FactServer, breaksSilently)
	// A paging position that was stored under one style is meaningless under another.
	c.compareFact(old, now, naming.FactPaging, breaksIf(has(old, naming.FactPaging)))
	// If the first page's number is not declared, it is detected at run time, so there is nothing
	// to compare. A version 1 lock omits a first page of 0.
	if first, declared := now.Fact(naming.FactFirst); declared && (first != "0" || has(old, naming.FactFirst)) {
		c.compareFact(old, now, naming.FactFirst, breaksIf(has(old, naming.FactPaging)))
	}
	c.compareFact(old, now, naming.FactSends, compatible)
	c.compareFact(old, now, naming.FactAccepts, breaksIf(old.Type == now.Type && strings.HasSuffix(now.Type, "ReadCloser")))
	losesScheme := has(now, naming.FactSecurity) && losesAlternative(old, now, naming.FactSecurity)
	c.compareFact(old, now, naming.FactSecurity, breaksIf(losesScheme))

	// If the type of a status's error body changes, source.ErrorBody no longer finds the old type.
	statuses := map[string]bool{}
	for _, fact := range slices.Concat(old.Facts, now.Facts) {
		if status, _, _ := strings.Cut(fact, "="); status == "default" || len(status) == 3 && status[0] <= '9' {
			statuses[status] = true
		}
	}
	const undeclared = "not declared"
	for _, status := range slices.Sorted(maps.Keys(statuses)) {
		if before, after := errorBody(old, status), errorBody(now, status); before != after {
			detail := "the error body of " + status + " is " + cmp.Or(after, undeclared) + ", and was " + cmp.Or(before, undeclared)
			c.add(changed, now, breaksIf(before != ""), detail)
		}
	}
}

// losesAlternative reports whether a fact of the form "a|b|c" has lost one of its alternatives.
func losesAlternative(old, now naming.Entry, fact string) bool {
	before, after := strings.Split(value(old, fact), "|"), strings.Split(value(now, fact), "|")
	return slices.ContainsFunc(before, func(alternative string) bool { return !slices.Contains(after, alternative) })
}

// errorBody returns the type of the error body that a method declares for a status, or "".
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
		c.add(changed, now, breaksSilently, "requests must now set it")
	case old.Type != now.Type, has(old, naming.FactRequired) == has(now, naming.FactRequired):
	case has(now, naming.FactRequired):
		c.add(changed, now, compatible, "now required")
	default:
		c.add(changed, now, compatible, "now optional")
	}
	if readOnly := has(now, naming.FactReadOnly); readOnly && !has(old, naming.FactReadOnly) {
		c.add(changed, now, breaksIf(sent), "now read-only, and left out of requests")
	} else if !readOnly && has(old, naming.FactReadOnly) {
		c.add(changed, now, compatible, "no longer read-only")
	}
	c.compareFact(old, now, naming.FactConst, breaksIf(sent && has(old, naming.FactConst) && has(now, naming.FactConst)))
	c.compareFact(old, now, naming.FactWhen, breaksIf(has(old, naming.FactWhen) && losesAlternative(old, now, naming.FactWhen)))
	c.compareFlag(old, now, naming.FactFallback, "the default variant, for a discriminator value that is not mapped")
	c.compareFact(old, now, naming.FactWire, compatible)
	before := strings.TrimPrefix(old.Place, c.old[ownerOf(old)].Place)
	if after := strings.TrimPrefix(now.Place, c.now[ownerOf(now)].Place); before != after && strings.HasPrefix(after, ".") {
		c.add(changed, now, compatible, "sent as "+after[1:]+", and no longer as "+strings.TrimPrefix(before, "."))
	}
}

func (c *comparison) compareRequiredKeys(old, now naming.Entry) {
	if keys := value(now, naming.FactKeys); keys != "" && losesAlternative(now, old, naming.FactKeys) {
		c.add(changed, now, breaksIf(c.sent[now.Name]), "Extra must now hold "+strings.ReplaceAll(keys, "|", ", "))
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
		c.add(changed, now, breaksSilently, "now "+meaning)
	case has(old, fact) && !has(now, fact):
		c.add(changed, now, breaksSilently, "no longer "+meaning)
	}
}

func (c *comparison) compareFact(old, now naming.Entry, fact string, s severity) {
	if before, after := value(old, fact), value(now, fact); before != after || has(old, fact) != has(now, fact) {
		c.add(changed, now, s, fact+" from "+cmp.Or(before, "none")+" to "+cmp.Or(after, "none"))
	}
}
