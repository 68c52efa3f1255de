package changes

import (
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
)

// compareResponseField finds what a change to a response header or to a field of a response body
// breaks. oldKeys holds the names that the old type required without having fields for them.
func (u *use) compareResponseField(p pair, oldKeys map[string]bool) {
	breaksDecoding := func(fact, reason string) {
		u.suggestRelax(u.breaks(u.reportFact(p, fact), breaksOlderServers, reason), p.now.Name, "optional")
	}
	switch {
	case p.now == nil:
		if u.types.now.form() == "union" {
			u.breaks(u.reportType(p), breaksOlderServers, "an older server may still send this variant")
		}
	case p.old == nil:
		if mustBeReceived(p.now) && !oldKeys[p.now.wireName()] {
			breaksDecoding(naming.FactRequired, "it is required in responses, and an older server does not send it")
		}
	case p.now.has(naming.FactWriteOnly):
		if mustBeReceived(p.old) && u.differs(p, naming.FactWriteOnly) {
			u.breaks(u.reportFact(p, naming.FactWriteOnly), breaksSilently, "responses leave it out")
		}
	case p.old.has(naming.FactWriteOnly):
		if mustBeReceived(p.now) {
			breaksDecoding(naming.FactWriteOnly, "it is required in responses, and an older server does not send it")
		}
	default:
		if mustBeReceived(p.now) && !mustBeReceived(p.old) {
			breaksDecoding(naming.FactRequired, "an older server may leave it out")
		} else if acceptsNull(p.old) && !acceptsNull(p.now) {
			breaksDecoding(naming.FactNullable, "an older server may send null")
		}
		u.compareField(p)
		u.compareVariants(p)
	}
}

// mustBeReceived reports whether decoding fails if a response lacks a field.
func mustBeReceived(field *symbol) bool {
	return field.has(naming.FactRequired) && !field.has(naming.FactWriteOnly)
}

// acceptsNull reports whether a field can be decoded from null. An optional field always can.
func acceptsNull(field *symbol) bool {
	return !field.has(naming.FactRequired) || field.has(naming.FactNullable) || unwrap(field.Type) != field.Type || field.Type == rawValue
}

// compareVariants compares how a discriminator selects one variant of a union.
func (u *use) compareVariants(p pair) {
	if len(missingFrom(p.now.list(naming.FactWhen), p.old.list(naming.FactWhen))) > 0 {
		u.breaks(u.reportFact(p, naming.FactWhen), breaksOlderServers, "an older server sends a value that no longer selects this variant")
	}
	if u.differs(p, naming.FactFallback) {
		u.breaks(u.reportFact(p, naming.FactFallback), breaksSilently|breaksOlderServers.when(p.old.has(naming.FactFallback)), "")
	}
}

// compareResponseKeys compares the names that an object requires and has no field for.
func (u *use) compareResponseKeys() {
	keys := u.types.now.list(naming.FactKeys)
	if len(keys) == 0 || !u.old.Records(naming.FactKeys) {
		return
	}
	alwaysSent := u.types.old.list(naming.FactKeys)
	if u.types.old != nil {
		for _, field := range u.types.old.members {
			if mustBeReceived(field) {
				alwaysSent = append(alwaysSent, field.wireName())
			}
		}
	}
	if keys = missingFrom(alwaysSent, keys); len(keys) > 0 {
		f := u.breaks(u.reportFact(u.types, naming.FactKeys), breaksOlderServers, "an older server may leave out "+strings.Join(keys, ", "))
		u.suggestRelax(f, u.types.now.Name+".Extra", "optional")
	}
}
