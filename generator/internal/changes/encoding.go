package changes

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/internal/mediatype"
)

const otherEncoding = "an older server uses the old encoding"

// compareEncodings compares how a field is written on the wire.
func (u *use) compareEncodings(p pair) {
	before, after := u.wireOptions(p)
	if u.direction == inRequest && slices.Contains(before, "encoded") != slices.Contains(after, "encoded") {
		u.breaks(u.reportFact(p, naming.FactWire), breaksSilently, "this changes whether the caller must percent-encode the value")
	}
	if !slices.Equal(u.effectiveOptions(before, p.now), u.effectiveOptions(after, p.now)) {
		u.breaks(u.reportFact(p, naming.FactWire), breaksOlderServers, otherEncoding)
	}
	if u.differs(p, naming.FactXML) && u.old.usesXML() {
		u.breaks(u.reportFact(p, naming.FactXML), breaksOlderServers, otherEncoding)
	}
	if u.types.now.form() == "params" {
		u.compareParts(p)
	}
}

// wireOptions returns the options in the FactWire of both fields, as far as the old lock has them.
func (c *comparison) wireOptions(p pair) (before, after []string) {
	if !p.differs(naming.FactWire) {
		return nil, nil
	}
	return splitOptions(p.old.value(naming.FactWire)),
		slices.DeleteFunc(splitOptions(p.now.value(naming.FactWire)), func(option string) bool { return !c.old.RecordsWireOption(option) })
}

func splitOptions(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// effectiveOptions drops the options that make no difference to an older server.
func (u *use) effectiveOptions(options []string, field *symbol) []string {
	name := field.wireName()
	isSimple := field.isParameter() && (strings.HasPrefix(name, "path:") || strings.HasPrefix(name, "header:")) &&
		!slices.Contains(options, "style=label") && !slices.Contains(options, "style=matrix")
	return slices.DeleteFunc(slices.Clone(options), func(option string) bool {
		switch key, value, _ := strings.Cut(option, "="); key {
		case "encoded":
			return true
		case "string": // the decoder reads numbers with and without quotes, and a parameter has none
			return u.direction == inResponse || field.isParameter() && !slices.Contains(options, "json")
		case "explode": // the simple style writes a list in the same way whether it is exploded or not
			return u.now.isScalar(field.Type) || isSimple && strings.HasPrefix(unwrap(field.Type), "[]")
		case "style": // only these two styles put something before a single value
			return u.now.isScalar(field.Type) && value != "label" && value != "matrix"
		}
		return false
	})
}

// compareParts compares the encodings of the properties of a form or multipart body.
func (u *use) compareParts(body pair) {
	types := pair{u.old.typeNamed(unwrap(body.old.Type)), u.now.typeNamed(unwrap(body.now.Type))}
	if types.old == nil || types.now == nil || slices.Equal(body.old.Facts, body.now.Facts) || u.operation.differs(naming.FactSends) {
		return
	}
	oldFacts, newFacts := factsOf(body.old), factsOf(body.now)
	for _, p := range match(types.old.members, types.now.members, (*symbol).wireName) {
		if p.old == nil || p.now == nil {
			continue
		}
		fact := naming.PartFact(p.now.wireName())
		before, after := u.effectiveOptions(splitOptions(oldFacts[fact]), p.now), u.effectiveOptions(splitOptions(newFacts[fact]), p.now)
		if u.old.Records(fact) && !slices.Equal(before, after) {
			u.breaks(u.reportFact(body, fact), breaksOlderServers, otherEncoding)
		}
	}
}

func factsOf(s *symbol) map[string]string {
	facts := map[string]string{}
	for _, fact := range s.Facts {
		key, value, _ := strings.Cut(fact, "=")
		facts[key] = value
	}
	return facts
}

// findXML reports whether the client sends or receives XML. Many specs give XML names to schemas
// that are only used as JSON.
func (c *client) findXML() bool {
	return slices.ContainsFunc(c.symbols, func(s *symbol) bool {
		if s.owner.form() == "params" {
			return mediatype.IsXML(strings.TrimPrefix(s.wireName(), "body:"))
		}
		return mediatype.IsXML(s.value(naming.FactSends)) || mediatype.IsXML(s.value(naming.FactAccepts)) ||
			s.Kind == naming.Method && strings.Contains(s.Place, " as ") && strings.HasSuffix(s.Place, "xml")
	})
}
