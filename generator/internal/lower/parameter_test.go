package lower_test

import "testing"

func TestWholeQueryKeepsItsEncoding(t *testing.T) {
	check(t, []example{{
		post: `parameters: [{name: q, in: querystring, content: {application/x-www-form-urlencoded: {
			schema: {properties: {ids: {items: {type: string}}}}, encoding: {ids: {style: pipeDelimited}}}}}]`,
		want: []string{`encoding:"ids,style=pipeDelimited" query:"q,whole"`},
	}})
}

func TestParameterHoldsEveryValidValue(t *testing.T) {
	check(t, []example{
		{name: "list of anything", post: `parameters: [{name: q, in: query, schema: {type: array}}]`, want: []string{`Q []string`}},
		{name: "list of objects", post: `parameters: [{name: q, in: query, schema: {items: {type: object}}}]`, want: []string{`Q []wire.Value`}},
		{name: "flat header", post: `parameters: [{name: h, in: header, schema: {properties: {a: {type: string}}}}]`, want: []string{`header:"h"`}},
		{name: "nested header", post: `parameters: [{name: h, in: header, schema: {properties: {a: {items: {}}}}}]`, want: []string{`header:"h,json"`}},
	})
}
