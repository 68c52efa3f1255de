package changes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// compareSuccesses compares the success statuses of an operation.
func (c *comparison) compareSuccesses(p pair) {
	if !c.differs(p, naming.FactSuccess) {
		return
	}
	f := c.report(p, "success statuses from "+successFact(p.old)+" to "+successFact(p.now))
	before, after := successes(p.old), successes(p.now)
	for _, status := range slices.Sorted(maps.Keys(before)) {
		body, declared := after[status]
		if !declared {
			body, declared = after["2XX"]
		}
		switch {
		case !declared:
			f.breaks(breaksOlderServers.when(status != "2XX"), "an older server may still respond with "+status)
		case body == naming.EmptyBody || body == before[status]:
		case before[status] == naming.NullableBody:
			f.breaks(breaksOlderServers, "an older server may respond with null")
		case before[status] == naming.EmptyBody:
			f.breaks(breaksOlderServers, "an older server sends no body with "+status)
		}
	}
	// A caller that only checks the error would dereference the nil.
	_, result := p.now.signature()
	isPointer := strings.HasPrefix(result, "*") && c.now.typeNamed(result[1:]).form() != "result"
	if p.old.Type == p.now.Type && isPointer && !mayBeNil(p.old) && mayBeNil(p.now) {
		f.breaks(breaksSilently, "the result may now be nil")
	}
}

func successFact(method *symbol) string {
	return cmp.Or(method.value(naming.FactSuccess), naming.DefaultSuccess)
}

func mayBeEmpty(method *symbol) bool { return strings.Contains(successFact(method), naming.EmptyBody) }

func mayBeNil(method *symbol) bool {
	return mayBeEmpty(method) || strings.Contains(successFact(method), naming.NullableBody)
}

// successes maps each success status to NullableBody, to EmptyBody, or to "" for an ordinary body.
func successes(method *symbol) map[string]string {
	_, result := method.signature()
	bodies := map[string]string{}
	for item := range strings.SplitSeq(successFact(method), "|") {
		status, body, _ := strings.Cut(item, ":")
		if bodies[status] = body; result == "error" {
			bodies[status] = naming.EmptyBody
		}
	}
	return bodies
}

// compareErrorBodies compares the types that source.ErrorBody decodes. If the type for a status
// changes, that function no longer finds the old type.
func (c *comparison) compareErrorBodies(p pair) {
	const undeclared = "not declared"
	statuses := slices.Concat(errorStatuses(p.old), errorStatuses(p.now))
	slices.Sort(statuses)
	for _, status := range slices.Compact(statuses) {
		before, after := errorBody(p.old, status), errorBody(p.now, status)
		responses := c.rootUse(p, inResponse)
		fits := before == "" || after == "" || responses.fits(before, after)
		if before != after {
			c.report(p, "the error body of "+status+" is "+cmp.Or(after, undeclared)+", and was "+cmp.Or(before, undeclared)).
				breaks(breaksSilently.when(before != ""), "").breaks(breaksOlderServers.when(!fits), responses.wrongTypeReason())
		}
	}
}

// errorStatuses returns the statuses for which a method declares an error body.
func errorStatuses(method *symbol) (statuses []string) {
	for _, fact := range method.Facts {
		if status, _, _ := strings.Cut(fact, "="); status == "default" || len(status) == 3 && status[0] <= '9' {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// errorBody returns the type of the error body that a method declares for a status, or "".
func errorBody(method *symbol, status string) string {
	return cmp.Or(method.value(status), method.value(status[:1]+"XX"), method.value("default"))
}
