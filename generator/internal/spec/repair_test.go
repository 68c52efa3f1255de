package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

func TestNoOperationIsDroppedSilently(t *testing.T) {
	for _, version := range []string{version2, version30} {
		doc := parsed(t, version+"paths: {/a: {GET: {}, trace: {}, query: {}, additionalOperations: {COPY: {}}}}\nx-ms-paths: {'/a?b': {put: {}}}").accepted(`method "GET"`)
		equal(t, fmt.Sprint(slices.Sorted(maps.Keys(doc.Paths.Value("/a").Operations()))), "[COPY GET QUERY TRACE]")
		equal(t, len(doc.Paths.Value("/a?b").Operations()), 1)

		for item, message := range map[string]string{
			"{gett: {responses: {}}}":                      "looks like an operation",
			"{Get: {responses: {}}, GET: {responses: {}}}": "looks like an operation",
			"{get: {}, additionalOperations: {GET: {}}}":   "two GET operations",
			"{get: text}": "an operation must be a mapping",
		} {
			parsed(t, version+"paths: {/a: "+item+"}").rejected(message)
		}
	}
}

func TestATypeFromAProgrammingLanguageIsReadAsItsJSONType(t *testing.T) {
	for written, want := range map[string]string{
		"Integer": "[integer] ", "long": "[integer] ", "datetime": "[string] date-time", "file": "[string] binary", "[bool, null]": "[boolean null] ",
	} {
		doc := parsed(t, withSchemas("A: {type: "+written+"}"))
		equal(t, fmt.Sprint(doc.schema("A").Type.Slice(), " ", doc.schema("A").Format), want)
	}
}

func TestAValueOfTheWrongKindIsIgnoredWithAWarning(t *testing.T) {
	for _, keyword := range []string{"title: [a]", "nullable: 5", "properties: [a]", "oneOf: a", "items: a", "xml: a", "discriminator: [a]"} {
		a := parsed(t, withSchemas("A: {format: kept, "+keyword+"}")).accepted("it is ignored").schema("A")
		equal(t, a.Format, "kept")
	}
}

func TestARepairLeavesTheOtherUsesOfAnAnchorAlone(t *testing.T) {
	doc := parsed(t, version30+"paths: {/a: {parameters: [&p {name: p, in: QUERY, type: int}]}}\nx: *p").accepted(`type "int"`)
	equal(t, doc.Paths.Value("/a").Parameters[0].Value.In, "query")
	equal(t, doc.Root.Get("x").JSON(), `{"in":"QUERY","name":"p","type":"int"}`)
}

func TestAParameterWithSchemaAndContentKeepsItsSchema(t *testing.T) {
	doc := parsed(t, version30+"paths: {/a: {parameters: [{name: p, in: query, schema: {title: kept}, content: {a/b: {}}}]}}").accepted("both schema and content")
	equal(t, doc.Paths.Value("/a").Parameters[0].Value.Schema.Value.Title, "kept")
}

func TestASwagger2OperationInheritsWhatItDoesNotSet(t *testing.T) {
	doc := parsed(t, version2+`
produces: [application/xml]
consumes: [text/plain]
paths:
  /a:
    parameters: [{name: p, in: query, description: shared}, {name: q, in: query}, {name: f, in: formData}]
    put:
      parameters: [{name: p, in: query, description: own}, {name: b, in: body, schema: {}}, {name: c, in: body, schema: {}}]
      responses: {200: {schema: {x-nullable: true, oneOf: [{}, {}]}}}
`).accepted(`parameter "c" is a second body`)
	op := doc.Paths.Value("/a").Put
	equal(t, len(op.Parameters), 2)
	equal(t, op.Parameters.GetByInAndName("query", "p").Description, "own")
	equal(t, fmt.Sprint(slices.Collect(maps.Keys(op.RequestBody.Value.Content))), "[text/plain]")
	response := op.Responses.Value("200").Value.Content["application/xml"].Schema.Value
	equal(t, response.Nullable && len(response.OneOf) == 2, true)
}

func TestAVariantKeepsItsLabelInAnyOrder(t *testing.T) {
	branches := parsed(t, version31+`x: [{title: Timed}, {properties: {op: {const: open}}}, {$ref: "#/components/schemas/Tag"},
  {items: {type: string}}, {properties: {rack: {}}}, {properties: {slot: {}}}, {type: integer, maximum: 1}, {type: integer, maximum: 2}]`).Root.Get("x").Items
	label := func(branches []*tree.Node) map[*tree.Node]string {
		labels := map[*tree.Node]string{}
		for i, text := range variantLabels(branches) {
			labels[branches[i]] = text
		}
		return labels
	}
	equal(t, strings.Join(variantLabels(branches), ", "), "Timed, open, Tag, string list, with rack, with slot, integer 1, integer 2")
	before := label(branches)
	slices.Reverse(branches)
	equal(t, maps.Equal(label(branches), before), true)
}

func TestASwagger2ParameterWithContentGetsTheSchemaInside(t *testing.T) {
	o := parsed(t, version2+"paths: {/x: {post: {parameters: [{name: a, in: formData, content: {text/plain: {schema: {title: found}}}}]}}}")
	form := o.accepted("no content in a parameter").Paths.Value("/x").Post.RequestBody.Value.Content[formType]
	equal(t, form.Schema.Value.Properties["a"].Value.AllOf[0].Value.Title, "found")
}
