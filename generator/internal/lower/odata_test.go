package lower_test

import (
	"testing"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/lower"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

func TestODataVersionIsRecognizedFromTheWholeSpec(t *testing.T) {
	schema := func(text string) string { return "components: {schemas: {" + text + "}}\n" }
	query := func(name string) string {
		return "paths: {/x: {get: {parameters: [{name: " + name + ", in: query, schema: {type: string}}]}}}\n"
	}
	list, envelope := schema("A: {properties: {value: {items: {}}}}"), schema("A: {properties: {d: {type: object}}}")
	for text, want := range map[string]int{
		"x-sap-api-type: ODATAV4\n" + envelope:                                                   4,
		"x-odata-version: 4.01":                                                                  4,
		"servers: [{url: 'https://s.test/sap/opu/odata4/sap/x'}]":                                4,
		schema("A: {properties: {'@odata.etag': {}}}"):                                           4,
		schema("odata.error: {}, A: {anyOf: [{type: number}, {type: string}], format: decimal}"): 4,
		list + query("$top"):                                                                     4,
		list + "x-sap-api-type: ODATA":                                                           4,
		"x-sap-api-type: ODATA\n" + query("$top"):                                                2,
		"x-odata-version: '2.0'":                                                                 2,
		envelope + query("$top"):                                                                 2,
		list + query("$inlinecount"):                                                             0,
		list:                                                                                     0,
		schema("A: {type: string, format: int64}") + query("$filter"):                            0,
	} {
		var report diag.List
		doc := spec.Parse("api.yaml", []byte("openapi: 3.0.3\ninfo: {title: t, version: v}\n"+text), spec.Options{}, &report)
		if doc == nil {
			t.Fatal(text, report.Grouped())
		}
		if c := lower.Client(doc, nil, nil, &report); c.ODataDates != (want == 2) || c.ODataV4 != (want == 4) {
			t.Errorf("%s\ngave version 2 %t and version 4 %t, want %d", text, c.ODataDates, c.ODataV4, want)
		}
	}
}
