package changes

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// compareRequestField finds what a change to a parameter or to a field of a request body breaks.
func (u *use) compareRequestField(p pair) {
	if mustBeSet(p.now) && !mustBeSet(p.old) {
		cause := naming.FactRequired
		if p.old.has(naming.FactReadOnly) {
			cause = naming.FactReadOnly
		} else if p.old.has(naming.FactRequired) {
			cause = naming.FactConst
		}
		u.breaks(u.reportFact(p, cause), breaksSilently, "requests must now set it")
	}
	const stillRequired = "an older server still requires it"
	wasRequired := p.old.has(naming.FactRequired) && !p.old.has(naming.FactReadOnly)
	switch {
	case p.old == nil:
		u.checkNewRequestField(p)
	case p.now == nil:
		if wasRequired {
			u.breaks(u.reportType(p), breaksOlderServers, stillRequired)
		}
	case p.old.has(naming.FactReadOnly):
		if mustBeSet(p.now) {
			u.breaks(u.reportFact(p, naming.FactReadOnly), breaksOlderServers, "an older server ignores or rejects it")
		}
	case p.now.has(naming.FactReadOnly):
		f := u.breaks(u.reportFact(p, naming.FactReadOnly), breaksSilently, "requests leave it out")
		u.breaks(f, breaksOlderServers.when(wasRequired), stillRequired)
	default:
		if wasRequired && u.mayNowBeOmitted(p) {
			u.breaks(u.reportFact(p, naming.FactRequired), breaksOlderServers, stillRequired)
		}
		u.compareField(p)
		u.compareUnsetValues(p)
		// A request fills in the first of a variant's discriminator values.
		before, after := p.old.list(naming.FactWhen), p.now.list(naming.FactWhen)
		if len(before) > 0 && (len(after) == 0 || !slices.Contains(before, after[0])) {
			u.breaks(u.reportFact(p, naming.FactWhen), breaksOlderServers, "an older server expects another discriminator value")
		}
	}
}

// mustBeSet reports whether a caller has to give a field a value.
func mustBeSet(field *symbol) bool {
	return field.has(naming.FactRequired) && !field.has(naming.FactReadOnly) && !field.has(naming.FactConst)
}

// mayNowBeOmitted reports whether requests may leave out a field that used to be required.
func (u *use) mayNowBeOmitted(p pair) bool {
	// A required list parameter had to be set, so callers that still compile still send it.
	stillSet := p.now.isParameter() && p.old.Type == p.now.Type
	// A patch type makes fields optional without a change to the spec.
	isPatch := u.isReplacement() && strings.HasSuffix(u.types.now.Place, "{patch}")
	return !p.now.has(naming.FactRequired) && !p.now.has(naming.FactFilledIn) && !stillSet && !isPatch
}

// checkNewRequestField looks for the additions that affect requests even if no caller uses them.
func (u *use) checkNewRequestField(p pair) {
	filledIn := p.now.has(naming.FactRequired) || strings.HasPrefix(p.now.value(naming.FactConst), `"`)
	if filledIn && !p.now.has(naming.FactReadOnly) && u.types.old.has(naming.FactClosed) {
		u.breaks(u.reportType(p), breaksOlderServers, "it is always sent, and an older server allows no other fields")
	}
	if p.now.has(naming.FactIdempotencyKey) && !u.wasRetried() {
		u.breaks(u.reportType(p), breaksOlderServers, "the call is now retried, and an older server that ignores the key may apply it twice")
	}
}

// wasRetried reports whether the old client treated the operation of a params struct as idempotent.
func (u *use) wasRetried() bool {
	method, _, _ := strings.Cut(callOf(u.operation.old), " ")
	return u.operation.old.has(naming.FactIdempotent) || method != "POST" && method != "PATCH" ||
		u.types.old != nil && slices.ContainsFunc(u.types.old.members, func(f *symbol) bool { return f.has(naming.FactIdempotencyKey) })
}

// compareUnsetValues compares what it means if the caller does not set a field.
func (u *use) compareUnsetValues(p pair) {
	// A default that appears or disappears usually only documents what the server has always done.
	if p.old.has(naming.FactDefault) && p.now.has(naming.FactDefault) && u.defaultDiffers(p) {
		u.breaks(u.reportFact(p, naming.FactDefault), breaksSilently|breaksOlderServers, "set it to get the same result from every server")
	}
	if p.differs(naming.FactRequired) {
		return
	}
	if u.differs(p, naming.FactNullable) && p.now.has(naming.FactNullable) {
		u.breaks(u.reportFact(p, naming.FactNullable), breaksOlderServers, "nil is now sent as null, which an older server does not allow")
	} else if u.differs(p, naming.FactNullable) {
		u.breaks(u.reportFact(p, naming.FactNullable), breaksSilently, "nil is no longer sent as null")
	}
	if u.differs(p, naming.FactFilledIn) && p.old.has(naming.FactFilledIn) {
		if p.now.has(naming.FactFilledIn) {
			u.breaks(u.reportFact(p, naming.FactFilledIn), breaksOlderServers, "an older server uses the old value")
		} else if !p.now.has(naming.FactConst) {
			u.breaks(u.reportFact(p, naming.FactFilledIn), breaksSilently, "requests must now set it")
		}
	}
}

// compareRequestKeys compares the names that an object requires and has no field for.
func (u *use) compareRequestKeys() {
	// The clients of a version 1 lock did not check these names, so the check itself is a change.
	if keys := missingFrom(u.types.old.list(naming.FactKeys), u.types.now.list(naming.FactKeys)); len(keys) > 0 && u.types.old != nil {
		u.breaks(u.reportFact(u.types, naming.FactKeys), breaksSilently, "Extra must now hold "+strings.Join(keys, ", "))
	}
}
