package naming

import (
	"net/url"
	"strings"
)

// The keys of the facts in an entry, since version 1 of the lock. A method also has the type of each
// error body as a fact, with the status as its key.
const (
	FactID          = "id"
	FactCall        = "call"
	FactHealthCheck = "health-check"
	FactIdempotent  = "idempotent"
	FactPaging      = "paging"
	FactErrorField  = "error-field"
	FactSecurity    = "security"
	FactRequired    = "required"
	FactReadOnly    = "readonly"
	FactConst       = "const"
	// FactWire lists the options of a field's encoding, such as style=label,explode=true.
	FactWire    = "wire"
	FactWhen    = "when"
	FactFirst   = "first"
	FactSends   = "sends"
	FactAccepts = "accepts"
	FactURLs    = "urls"
	FactLimits  = "limits"
	FactValue   = "value"
)

// The keys that version 2 added.
const (
	FactClassify = "classify"
	FactServer   = "server"
	FactFallback = "fallback"
	FactKeys     = "keys"
	FactRule     = "rule"
	FactSignals  = "signals"
	FactInferred = "inferred"
)

// The keys that version 3 added. It also added those of [PartFact].
const (
	FactDeprecated    = "deprecated"
	FactAnonymous     = "anonymous"
	FactClosed        = "closed"
	FactDiscriminator = "discriminator"
	FactWriteOnly     = "writeonly"
	FactXML           = "xml"
	FactODataDates    = "odata-dates"
	// FactSuccess lists the success statuses, such as 200|202:nullable|204:empty.
	FactSuccess = "success"
	// FactNullable marks a required field that may be null although its Go type is not a pointer.
	FactNullable = "nullable"
	// FactDefault is what the server assumes for an unset field. FactFilledIn is what the client sends.
	FactDefault  = "default"
	FactFilledIn = "filled-in"
	// FactDefaultURLs is FactURLs with each variable replaced by its default.
	FactDefaultURLs    = "default-urls"
	FactIdempotencyKey = "idempotency-key"
)

// The words in the value of FactSuccess.
const (
	// DefaultSuccess is the value that the lock leaves out.
	DefaultSuccess = "200"
	// NullableBody follows a status whose body may be null.
	NullableBody = "nullable"
	// EmptyBody follows a status without a body, if the method has a result.
	EmptyBody = "empty"
)

const partPrefix = "part:"

// PartFact returns the key of the fact that has the encoding of one property of a form or multipart
// body. The fact belongs to the body's field, and its value is like that of FactWire.
func PartFact(property string) string { return partPrefix + url.QueryEscape(property) }

// firstVersions holds the version that first recorded each fact, unless that is version 1. The keys
// that start with FactWire are options inside that fact.
var firstVersions = map[string]int{
	FactClassify: 2, FactServer: 2, FactFallback: 2, FactKeys: 2, FactRule: 2, FactSignals: 2, FactInferred: 2,

	FactDeprecated: 3, FactAnonymous: 3, FactClosed: 3, FactDiscriminator: 3, FactWriteOnly: 3, FactXML: 3, FactODataDates: 3,
	FactSuccess: 3, FactNullable: 3, FactDefault: 3, FactFilledIn: 3, FactDefaultURLs: 3, FactIdempotencyKey: 3, partPrefix: 3,
	FactWire + ":reserved": 3, FactWire + ":inner": 3, FactWire + ":whole": 3,

	FactWire + ":edm": 4,
}

// Records reports whether the lock's version records a fact. If it does not, an entry without that
// fact says nothing about it.
func (l *Lock) Records(fact string) bool {
	if strings.HasPrefix(fact, partPrefix) {
		fact = partPrefix
	}
	return l.Version >= firstVersions[fact]
}

// RecordsWireOption is like Records for one option of FactWire, such as "reserved" or "style=label".
func (l *Lock) RecordsWireOption(option string) bool {
	name, _, _ := strings.Cut(option, "=")
	return l.Records(FactWire + ":" + name)
}
