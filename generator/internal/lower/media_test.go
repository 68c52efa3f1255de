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

func TestRequiredBodyThatMayBeNullIsAlwaysSent(t *testing.T) {
	check(t, []example{{
		post: `requestBody: {required: true, content: {application/json: {schema: {type: [string, "null"]}}}}`,
		want: []string{`Body *string body:"application/json,nullable"`},
	}})
}

func TestOrderOfListsMakesNoSecondMethod(t *testing.T) {
	for other, want := range map[string]int{`[b, a]`: 1, `[a]`: 2} {
		client, _ := example{post: `responses: {"200": {description: d, content: {
			application/json: {schema: {properties: {a: {}, b: {}}, required: [a, b]}},
			application/xml: {schema: {properties: {a: {}, b: {}}, required: ` + other + `}}}}}`}.lower(t)
		if len(client.Operations) != want {
			t.Errorf("required %s gave %d methods, want %d", other, len(client.Operations), want)
		}
	}
}

func TestListOfMediaTypesInOneKeyHasTheFormatOfTheLast(t *testing.T) {
	check(t, []example{{
		post: `responses: {"200": {description: d, content: {"text/json, application/json": {schema: {items: {type: integer}}}}}}`,
		want: []string{`([]int64, error)`},
	}})
}
