package spec

import (
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

func TestAPointerIsFoundInEachSpelling(t *testing.T) {
	const targets = `
x:
  a/b~c: &found {title: found}
  a b: *found
  50%25: *found
  list: [{}, *found]
  via: {$ref: "#/x/list"}
  anchored: {$anchor: unit, title: found}
  identified: {$id: "urn:plant:unit", title: found}`
	for _, ref := range []string{"#/x/a~1b~0c", "#/x/a%20b", "#/x/a b", "#/x/50%25", "#/x/list/1", "#/x/via/1", "#x/list/1", "#unit", "urn:plant:unit"} {
		equal(t, parsed(t, referringTo(ref)+targets).accepted("").schema("A").Title, "found")
	}
}

func TestABadReferenceIsAnErrorAtItsPosition(t *testing.T) {
	const parameters = version30 + "paths: {/a: {parameters: [{$ref: '#/x'}]}}\n"
	for text, message := range map[string]string{
		withSchemas("Unit: {}, A: {$ref: '#/components/schemas/unit'}"): `api.yaml:2:44: error: $ref "#/components/schemas/unit" not found; did you mean "Unit"?`,
		referringTo("#/openapi"):                       "points at text, where a schema is needed",
		referringTo("#/x/-1") + "\nx: [{}]":            "not found",
		referringTo("#/components/schemas/A/items"):    "not found",
		parameters + "x: {$ref: '#/x'}":                "forms a cycle",
		parameters + "x: []":                           "points at a list, where a parameter is needed",
		version2 + "definitions:\n  A:\n    $ref: #/B": "api.yaml:4:10: error: $ref is empty; put its value in quotes",
	} {
		parsed(t, text).rejected(message)
	}
}

func TestKeywordsNextToARefApplyFromOpenAPI31(t *testing.T) {
	const components = "components: {schemas: {B: {}, A: {$ref: '#/components/schemas/B', nullable: true, required: [x]}}}"
	for version, required := range map[string]int{version30: 0, version31: 1} {
		a := parsed(t, version+components).accepted("").Named[0].Schema
		equal(t, a.Nullable, true)
		equal(t, len(a.Required), required)
	}
}

func TestLinkReachesEveryPlaceThatCanHoldASchema(t *testing.T) {
	doc := parsed(t, version31+`
x: [&ref {$ref: "#/components/schemas/B"}, &content {a/b: {schema: *ref, itemSchema: *ref}}]
components:
  schemas:
    B: {}
    A: {items: *ref, additionalProperties: *ref, contentSchema: *ref, allOf: [*ref], oneOf: [*ref], anyOf: [*ref],
        prefixItems: [*ref], properties: {p: {items: *ref}}, patternProperties: {p: *ref}}
paths:
  /a:
    parameters: [{name: p, in: query, schema: *ref}]
    additionalOperations:
      COPY:
        parameters: [{name: q, in: query, content: *content}]
        requestBody: {content: *content}
        responses: {200: {content: *content, headers: {h: {schema: *ref}}}}
`).accepted("")
	a, item := doc.schema("A"), doc.Paths.Value("/a")
	op := item.AdditionalOperations["COPY"]
	response := op.Responses.Value("200").Value
	refs := []*openapi3.SchemaRef{
		a.Items, a.AdditionalProperties.Schema, a.ContentSchema, a.AllOf[0], a.OneOf[0], a.AnyOf[0], a.PrefixItems[0],
		a.Properties["p"].Value.Items, a.PatternProperties["p"], item.Parameters[0].Value.Schema, response.Headers["h"].Value.Schema,
		op.Parameters[0].Value.Content["a/b"].Schema, op.RequestBody.Value.Content["a/b"].Schema, response.Content["a/b"].ItemSchema,
	}
	for _, ref := range refs {
		ref.Value = nil
	}
	doc.link()
	for _, ref := range refs {
		equal(t, ref.Value, doc.schema("B"))
	}
}
