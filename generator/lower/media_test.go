package lower_test

import "testing"

func TestExactMediaTypeDecidesTheBody(t *testing.T) {
	var examples []example
	for _, other := range []string{`""`, `links`, `"*/*"`, `"application/*"`} {
		examples = append(examples, example{
			name: other,
			post: `requestBody: {content: {` + other + `: {schema: {items: {type: string}}}, application/json: {schema: {items: {type: integer}}}}}`,
			want: []string{`struct { Body []int64 body:"application/json" _ wire.NoCompare }`},
		})
	}
	check(t, examples)
}
