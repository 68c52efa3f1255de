package changes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// compareSymbols lists the differences between symbols of the same Go name. It finds all the changes
// that break the build.
func (c *comparison) compareSymbols() {
	if c.old.Package != c.now.Package {
		s := &symbol{Entry: naming.Entry{Kind: "package", Name: c.now.Package, Place: "package"}}
		s.node.usedBy(&c.now.whole)
		c.report(pair{s, s}, "was "+c.old.Package).breaks(breaksBuild, "")
	}
	for _, s := range c.old.symbols {
		if c.now.byID[s.ID()] == nil && (s.Kind == naming.Const || !ownerIsMissing(s, c.now)) {
			c.reportType(pair{old: s}).breaks(breaksBuild, "")
		}
	}
	for _, s := range c.now.symbols {
		if old := c.old.byID[s.ID()]; old != nil {
			c.compareSymbol(pair{old, s})
		} else if !ownerIsMissing(s, c.old) && s.Kind != naming.Var && s.Type != "params" {
			c.reportType(pair{now: s})
		}
	}
}

// ownerIsMissing reports whether s belongs to a type that the other client does not have. The report
// then lists only the type, not each of its fields.
func ownerIsMissing(s *symbol, other *client) bool {
	return s.ownerName() != "" && other.byID[s.ownerName()] == nil
}

func (c *comparison) compareSymbol(p pair) {
	if p.old.Kind != p.now.Kind || p.old.Type != p.now.Type {
		c.reportType(p).breaks(breaksBuild, "")
	}
	if p.old.Kind != p.now.Kind {
		return
	}
	c.compareFact(p, naming.FactDeprecated, compatible)
	switch p.now.Kind {
	case naming.Method:
		if c.now.operationOf(p.now) != nil {
			c.compareFact(p, naming.FactRule, breaksSilently|breaksOlderServers)
			c.compareFact(p, naming.FactSignals, compatible)
		}
	case naming.Type:
		c.compareFact(p, naming.FactDiscriminator, compatible)
		if p.differs(naming.FactKeys) {
			c.reportFact(p, naming.FactKeys)
		}
	case naming.Field:
		c.listFieldChanges(p)
	case naming.Const:
		c.compareFact(p, naming.FactValue, breaksSilently)
	case naming.Var:
		c.compareServers(p)
	case naming.Func:
		c.compareFact(p, naming.FactLimits, compatible)
		c.compareFact(p, naming.FactODataDates, breaksOlderServers)
		c.compareBehaviour(p, naming.FactClassify)
		if p.old.Place != p.now.Place {
			c.report(p, "from "+p.old.Place+" to "+p.now.Place).breaks(breaksOlderServers, "an older server expects the old credential")
		}
	}
}

// listFieldChanges lists a field's changes as compatible. What they break depends on whether the
// field is in a request or in a response.
func (c *comparison) listFieldChanges(p pair) {
	for _, fact := range []string{
		naming.FactRequired, naming.FactReadOnly, naming.FactWriteOnly, naming.FactConst, naming.FactWhen, naming.FactFallback, naming.FactXML,
	} {
		c.compareFact(p, fact, compatible)
	}
	// These three come and go with "required", and are then no news.
	if !p.differs(naming.FactRequired) {
		c.compareFact(p, naming.FactNullable, compatible)
		c.compareFact(p, naming.FactFilledIn, compatible)
		if c.defaultDiffers(p) {
			c.reportFact(p, naming.FactDefault)
		}
	}
	if before, after := c.wireOptions(p); !slices.Equal(before, after) {
		c.reportFact(p, naming.FactWire)
	}
	if isRenamed(p) {
		c.reportRename(p)
	}
}

// defaultDiffers ignores how a default is written: 10, 10.0 and "10" are the same.
func (c *comparison) defaultDiffers(p pair) bool {
	before, after := p.old.value(naming.FactDefault), p.now.value(naming.FactDefault)
	if !c.differs(p, naming.FactDefault) || before != "" && after != "" && strings.Trim(before, `"`) == strings.Trim(after, `"`) {
		return false
	}
	x, errX := strconv.ParseFloat(before, 64)
	y, errY := strconv.ParseFloat(after, 64)
	return errX != nil || errY != nil || x != y
}

// isRenamed reports whether a field has another name or location on the wire. The names of variants
// and path parameters are not sent.
func isRenamed(p pair) bool {
	before, after := p.old.wireName(), p.now.wireName()
	inPath := p.now.isParameter() && strings.HasPrefix(before, "path:") && strings.HasPrefix(after, "path:")
	return before != after && !inPath && p.now.owner.form() != "union"
}

// compareServers compares the URLs in the variable Servers.
func (c *comparison) compareServers(p pair) {
	for _, fact := range []string{naming.FactURLs, naming.FactDefaultURLs} {
		if !c.differs(p, fact) {
			continue
		}
		before, after := strings.Fields(p.old.value(fact)), strings.Fields(p.now.value(fact))
		if fact == naming.FactDefaultURLs && (len(before) == 0 || len(after) == 0) {
			return
		}
		f := c.reportFact(p, fact)
		// Callers select a server by its index, so only appending a URL is compatible.
		if len(after) < len(before) || !slices.Equal(before, after[:len(before)]) {
			losesPath := len(missingFrom(basePaths(after), basePaths(before))) > 0
			f.breaks(breaksSilently, "").breaks(breaksOlderServers.when(losesPath), "an older server has the old base path")
			return
		}
	}
}

// basePaths returns the path of each URL. It does not use net/url, because a URL may have variables.
func basePaths(urls []string) (paths []string) {
	for _, path := range urls {
		if _, afterScheme, absolute := strings.Cut(path, "//"); absolute {
			_, path, _ = strings.Cut(afterScheme, "/")
		}
		paths = append(paths, strings.Trim(path, "/"))
	}
	return paths
}

// compareFact reports a fact if it has changed.
func (c *comparison) compareFact(p pair, fact string, i impact) {
	if c.differs(p, fact) {
		c.reportFact(p, fact).breaks(i, "")
	}
}

// compareBehaviour reports a changed fact as breaking callers, even if the old lock is too old to
// have it. It is for features that the clients of such a lock did not have either.
func (c *comparison) compareBehaviour(p pair, fact string) {
	if p.differs(fact) {
		c.reportFact(p, fact).breaks(breaksSilently, "")
	}
}

// reportType returns the finding that a symbol is added or removed, or has another type.
func (c *comparison) reportType(p pair) *finding {
	switch {
	case p.old != nil && p.now != nil && p.old.Type == p.now.Type:
		return c.report(p, "")
	case p.old != nil && p.now != nil:
		return c.report(p, "from "+p.old.Type+" to "+p.now.Type)
	case p.old == nil && p.now.Kind == naming.Field:
		return c.report(p, p.now.Type)
	case p.old == nil && p.now.Kind == naming.Method:
		return c.report(p, p.now.Place)
	}
	return c.report(p, "")
}

func (c *comparison) reportRename(p pair) *finding {
	return c.report(p, "is "+p.now.wireName()+" on the wire, and no longer "+p.old.wireName())
}

// flagMeanings says what each fact without a value means, after "now" or "no longer".
var flagMeanings = map[string]string{
	naming.FactRequired:    "required",
	naming.FactNullable:    "nullable",
	naming.FactReadOnly:    "read-only",
	naming.FactWriteOnly:   "write-only",
	naming.FactDeprecated:  "deprecated",
	naming.FactFallback:    "the default variant, for a discriminator value that is not mapped",
	naming.FactHealthCheck: "a health check, which is outside the breaker and never retried",
	naming.FactIdempotent:  "marked idempotent, so that it may be repeated",
	naming.FactAnonymous:   "allowed without credentials",
	naming.FactODataDates:  "sends times as OData version 2 does",
}

// reportFact returns the finding that a fact has changed.
func (c *comparison) reportFact(p pair, fact string) *finding {
	if p.old == nil || p.now == nil || p.old.Type != p.now.Type && (fact == naming.FactRequired || fact == naming.FactNullable) {
		return c.reportType(p) // the change of the type shows the change of the fact
	}
	switch meaning, isFlag := flagMeanings[fact]; {
	case isFlag && p.now.has(fact):
		return c.report(p, "now "+meaning)
	case isFlag:
		return c.report(p, "no longer "+meaning)
	}
	return c.report(p, fact+" from "+cmp.Or(p.old.value(fact), "none")+" to "+cmp.Or(p.now.value(fact), "none"))
}
