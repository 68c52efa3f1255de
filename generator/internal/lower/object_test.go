package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

func TestInheritanceThatMultipliesPropertiesIsRejected(t *testing.T) {
	var properties, subtypes strings.Builder
	for i := range 600 {
		fmt.Fprintf(&properties, "p%d: {},", i)
		fmt.Fprintf(&subtypes, ", S%d: {allOf: [{@Base}]}", i)
	}
	_, found := example{schemas: "Base: {properties: {" + properties.String() + "}}" + subtypes.String()}.lower(t)
	if len(found) != 1 || found[0].Severity != diag.Error || !strings.Contains(found[0].Message, "which is the limit") {
		t.Errorf("got %v, want one error that names the limit", found)
	}
}

func TestObjectFieldsKeepTheirDefaultsNamesAndTypes(t *testing.T) {
	check(t, []example{
		{
			name:    "a subtype names itself",
			schemas: "Pet: {required: [kind], properties: {kind: {type: string}}, discriminator: {propertyName: kind, mapping: {cat: Cat}}}, Cat: {allOf: [{@Pet}]}",
			want:    []string{`type Cat struct { Kind string json:"kind" wire:"default=%22cat%22"`},
		},
		{
			name:    "two properties of one XML schema",
			schemas: "Order: {properties: {billTo: {@Addr}, shipTo: {@Addr}}}, Addr: {xml: {name: address}, properties: {a: {}}}",
			want:    []string{`BillTo *Addr json:"billTo,omitzero" ShipTo *Addr json:"shipTo,omitzero" Extra`},
		},
		{
			name:    "a pattern types only what it matches",
			schemas: "Some: {patternProperties: {'^n_': {type: integer}}}, All: {patternProperties: {'.*': {type: integer}}}",
			want:    []string{"type Some = map[string]wire.Value", "type All = map[string]int64"},
		},
		{
			name:    "an integer beside a number",
			schemas: "Reading: {oneOf: [{type: integer}, {type: number}]}",
			want:    []string{`Integer *int64 wire:"variant" Number *float64 wire:"variant"`},
		},
		{
			name: "an optional constant parameter, and a file's media type",
			post: "parameters: [{name: force, in: query, schema: {const: true}}], requestBody: {content: {multipart/form-data: {schema: {properties: {photo: {contentMediaType: image/png}}}}}}",
			want: []string{`Force *bool query:"force" `, `encoding:"photo,type=image/png"`},
		},
	})
}

func TestContradictionsGiveWarnings(t *testing.T) {
	for schemas, want := range map[string]string{
		"A: {allOf: [{properties: {a: {type: string}}}, {properties: {a: {type: integer}}}]}": "exclude each other",
		"A: {@B}, B: {@A}": "only through itself",
	} {
		if _, found := (example{schemas: schemas}).lower(t); len(found) != 1 || !strings.Contains(found[0].Message, want) {
			t.Errorf("%s gave %v, want a warning with %q", schemas, found, want)
		}
	}
}
