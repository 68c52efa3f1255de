package lower_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestVariantsHaveWhatIsDeclaredBesideThem(t *testing.T) {
	check(t, []example{
		{
			name:    "properties",
			schemas: `A: {properties: {id: {type: string}}, oneOf: [{title: x, properties: {x: {type: boolean}}}, {title: y, properties: {y: {type: boolean}}}]}`,
			want:    []string{`type AX struct { ID *string json:"id,omitzero" X *bool`},
		},
		{
			name:    "the type of a property that the branch only mentions",
			schemas: `A: {properties: {id: {type: string}}, oneOf: [{title: x, properties: {id: {minLength: 1}, x: {type: boolean}}}, {title: y, properties: {y: {type: boolean}}}]}`,
			want:    []string{`type AX struct { ID *string`},
		},
		{
			name:    "the type of further properties",
			schemas: `A: {additionalProperties: {type: integer}, oneOf: [{title: x, properties: {x: {type: integer}}}, {title: y, properties: {y: {type: integer}}}]}`,
			want:    []string{`X *int64 json:"x,omitzero" Extra map[string]int64`},
		},
		{
			name:    "for a branch that is only a type",
			schemas: `A: {properties: {id: {type: string}}, oneOf: [{title: x, type: object, maxProperties: 1}, {title: y, required: [y], properties: {y: {type: boolean}}}]}`,
			want:    []string{`X *AX wire:"variant"`, `type AX struct { ID *string json:"id,omitzero" Extra`},
		},
		{
			name:    "items",
			schemas: `A: {items: {type: integer}, oneOf: [{title: many, type: array}, {title: one, type: integer}]}`,
			want:    []string{`Many []int64 wire:"variant" One *int64`},
		},
	})
}

func TestChoiceIsAUnionOnlyIfItsBranchesDifferInStructure(t *testing.T) {
	check(t, []example{
		{
			name:    "required properties only",
			schemas: `A: {properties: {x: {type: string}, y: {type: string}}, oneOf: [{required: [x]}, {required: [y]}]}`,
			want:    []string{`type A struct { X *string json:"x,omitzero" Y *string`},
		},
		{
			name:    "closed objects",
			schemas: `A: {oneOf: [{title: x, properties: {x: {}}, additionalProperties: false}, {title: y, properties: {y: {}}}]}`,
			want:    []string{`"x,omitzero" Extra wire.Extra json:"-" wire:"extra,closed"`, `"y,omitzero" Extra wire.Extra json:"-" wire:"extra" }`},
		},
		{name: "constants", schemas: `A: {oneOf: [{const: a}, {const: b}]}`, want: []string{`type A string`}},
		{
			name:    "a property that each branch types",
			schemas: `A: {properties: {v: {}}, oneOf: [{title: x, properties: {v: {type: string}}}, {title: y, properties: {v: {type: integer}}}]}`,
			want:    []string{`type AX struct { V *string`, `type AY struct { V *int64`},
		},
		{
			name:    "a property that each branch gives properties",
			schemas: `A: {properties: {v: {type: object}}, oneOf: [{title: x, properties: {v: {properties: {p: {type: string}}}}}, {title: y, properties: {v: {properties: {q: {type: string}}}}}]}`,
			want:    []string{`P *string`, `Q *string`},
		},
		{
			name:    "items that each branch types",
			schemas: `A: {type: array, items: {}, oneOf: [{title: x, items: {type: string}}, {title: y, items: {type: integer}}]}`,
			want:    []string{`X []string wire:"variant" Y []int64`},
		},
		{
			name:    "a union that lists itself",
			schemas: `A: {anyOf: [{@A}, {type: string}, {type: boolean}]}`,
			want:    []string{`type A struct { Boolean *bool wire:"variant" String *string`},
		},
		{
			name:    "a union inside its own list",
			schemas: `A: {oneOf: [{title: all, items: {@A}}, {type: string}]}`,
			want:    []string{`All []A wire:"variant" String *string`},
		},
	})
}

func TestNumberOfTypesIsBoundedWhenChoicesMultiply(t *testing.T) {
	var choices []string
	for i := range 30 {
		choices = append(choices, fmt.Sprintf(`{oneOf: [{properties: {a%d: {type: string}}}, {properties: {b%[1]d: {type: string}}}]}`, i))
	}
	client, warnings := example{schemas: `A: {allOf: [` + strings.Join(choices, ", ") + `]}`}.lower(t)
	if len(client.Types) > 5000 || client.Raw == 0 || len(warnings) != 1 {
		t.Errorf("2^30 combinations gave %d types, %d of raw JSON and the warnings %v", len(client.Types), client.Raw, warnings)
	}
}
