package lower_test

import "testing"

func TestAllOfKeepsWhatEveryPartAllows(t *testing.T) {
	check(t, []example{
		{name: "integer then number", schemas: `A: {allOf: [{type: integer}, {type: number}]}`, want: []string{"type A = int64"}},
		{name: "number then integer", schemas: `A: {allOf: [{type: number}, {type: integer}]}`, want: []string{"type A = int64"}},
		{name: "type lists", schemas: `A: {allOf: [{type: [string, boolean]}, {type: [integer, string]}]}`, want: []string{"type A = string"}},
		{name: "enums", schemas: `A: {allOf: [{enum: [a, b, c]}, {enum: [b, c, d]}]}`, want: []string{`const ( AB A = "b" AC A = "c" )`}},
		{
			name:    "required in another part",
			schemas: `A: {allOf: [{properties: {n: {type: string}}}, {required: [n]}]}`,
			want:    []string{`N string json:"n"`},
		},
		{
			name:    "a property declared in two parts",
			schemas: `A: {allOf: [{properties: {o: {properties: {x: {type: string}}}}}, {properties: {o: {properties: {y: {type: boolean}}}}}]}`,
			want:    []string{`type AO struct { X *string json:"x,omitzero" Y *bool`},
		},
	})
}

func TestSubtypeOverridesAContradictingBase(t *testing.T) {
	const base = `Base: {properties: {id: {type: string, enum: [a, b]}, n: {type: string}, l: {items: {type: string}}}}, `
	check(t, []example{
		{name: "scalar", schemas: base + `A: {allOf: [{@Base}], properties: {n: {type: integer}}}`, want: []string{`N *int64`}},
		{name: "over an enum", schemas: base + `A: {allOf: [{@Base}], properties: {id: {type: boolean}}}`, want: []string{`ID *bool`}},
		{name: "over a list", schemas: base + `A: {allOf: [{@Base}], properties: {l: {type: boolean}}}`, want: []string{`L *bool`}},
	})
}

func TestEverySpellingOfNullGivesNullable(t *testing.T) {
	var examples []example
	for spelling, typ := range map[string]string{
		`{type: string, nullable: true}`:                                 "string",
		`{type: string, x-nullable: true}`:                               "string",
		`{type: [string, "null"]}`:                                       "string",
		`{oneOf: [{type: string}, {type: "null"}]}`:                      "string",
		`{anyOf: [{type: string}, {const: null}]}`:                       "string",
		`{anyOf: [{type: string}, {enum: [null]}]}`:                      "string",
		`{anyOf: [{type: string}, {nullable: true}]}`:                    "string",
		`{anyOf: [{type: string}, {@Null}]}`:                             "string",
		`{anyOf: [{type: string}, {description: none, @Null}]}`:          "string",
		`{enum: [a, b, null]}`:                                           "AV",
		`{nullable: true, @B}`:                                           "B",
		`{anyOf: [{@B}, {type: object, nullable: true}]}`:                "B",
		`{oneOf: [{type: string}, {type: object, nullable: true}]}`:      "AV",
		`{oneOf: [{@B}, {type: [string, "null"]}]}`:                      "AV",
		`{oneOf: [{type: boolean}, {oneOf: [{@B}, {enum: [a, null]}]}]}`: "AV",
		`{anyOf: [{@B}, {}]}`:                                            "AV",
	} {
		examples = append(examples, example{
			name:    spelling,
			schemas: `"Null": {type: "null"}, B: {properties: {x: {type: string}}}, A: {properties: {v: ` + spelling + `}}`,
			want:    []string{"V wire.Nullable[" + typ + "]"},
		})
	}
	check(t, examples)
}
