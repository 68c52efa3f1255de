package lower_test

import "testing"

func TestOnlyANameThatNothingDeclaresIsARequiredKey(t *testing.T) {
	const none = `Extra wire.Extra json:"-" wire:"extra" }`
	check(t, []example{
		{name: "no properties", schemas: "A: {type: object, required: [b, a]}", want: []string{`wire:"extra,required=a|b"`}},
		{name: "a short name near another", schemas: "A: {required: [id], properties: {ids: {}}}", want: []string{`wire:"extra,required=id"`}},
		{name: "beside a choice", schemas: "A: {required: [id], oneOf: [{properties: {a: {}}}, {properties: {b: {}}}]}", want: []string{`wire:"extra,required=id"`}},
		{name: "declared by another part", schemas: "A: {allOf: [{required: [a]}, {properties: {a: {type: string}}}]}", want: []string{`A string json:"a" ` + none}},
		{name: "branches that only require", schemas: "A: {properties: {a: {}}, anyOf: [{required: [a]}, {required: [b]}]}", want: []string{none}},
		{
			name: "declared by another branch", schemas: "A: {required: [a, b], properties: {z: {}}, oneOf: [{properties: {a: {}}}, {properties: {b: {}}}]}",
			want: []string{`A wire.Value json:"a" Z wire.Value json:"z,omitzero" ` + none},
		},
		{name: "another case", schemas: "A: {required: [Tag_ID], properties: {tagId: {}}}", want: []string{none}},
		{name: "swapped letters", schemas: "A: {required: [notificatinos], properties: {notifications: {}}}", want: []string{none}},
		{name: "a closed object", schemas: "A: {required: [b], properties: {a: {}}, additionalProperties: false}", want: []string{`wire:"extra,closed"`}},
		{
			name: "a discriminator", schemas: "A: {oneOf: [{@B}, {type: string}], discriminator: {propertyName: k}}, B: {required: [k], properties: {b: {}}}",
			want: []string{none},
		},
	})
}
