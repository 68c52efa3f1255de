package spec

import (
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
)

func TestABrokenRefIsAnErrorOnlyIfASelectedOperationNeedsIt(t *testing.T) {
	inTempDir(t, map[string]string{"api.yaml": version31 + `
paths:
  /fine: {get: {}}
  /schema: {get: {parameters: [{name: a, in: query, schema: {$ref: '#/components/schemas/List'}}]}}
  /subtype: {get: {parameters: [{name: a, in: query, schema: {$ref: '#/components/schemas/Base'}}]}}
  /mapping: {get: {parameters: [{name: a, in: query, schema: {discriminator: {propertyName: k, mapping: {a: List}}}}]}}
  /parameter: {parameters: [{$ref: '#/gone/parameter'}], get: {}}
  /item: {$ref: '#/gone/item'}
components:
  schemas:
    List: {items: {$ref: '#/gone/schema'}}
    Base: {discriminator: {propertyName: k}}
    Subtype: {allOf: [{$ref: '#/components/schemas/Base'}, {$ref: '#/gone/subtype'}]}
    Unused: {$ref: 'https://example.invalid/unused.yaml'}
`})
	paths := func(patterns ...string) (selectors []*config.Selector) {
		for _, pattern := range patterns {
			selectors = append(selectors, config.NewSelector(config.ByPath, pattern, diag.Position{}))
		}
		return selectors
	}
	loaded(t, "api.yaml", Options{Include: paths("/fine")}).accepted("")
	loaded(t, "api.yaml", Options{Exclude: paths("/s*", "/mapping", "/parameter", "/item")}).accepted("")
	for path, ref := range map[string]string{"schema": "schema", "subtype": "subtype", "mapping": "schema", "parameter": "parameter", "item": "item"} {
		o := loaded(t, "api.yaml", Options{Include: paths("/" + path)})
		o.rejected("#/gone/" + ref)
		equal(t, strings.Count(o.messages, "\n"), 1)
	}
}

func TestARequestBodyInSwagger2IsReadAsItsBody(t *testing.T) {
	doc := parsed(t, version2+"paths: {/a: {post: {requestBody: {required: true, content: {application/xml: {schema: {title: found}}}}}}}").
		accepted("Swagger 2.0 has no requestBody")
	body := doc.Paths.Value("/a").Post.RequestBody.Value
	equal(t, body.Required, true)
	equal(t, body.Content["application/xml"].Schema.Value.Title, "found")
}

func TestAnOverlayActionCanEditAnotherFileOfTheSpec(t *testing.T) {
	for file, message := range map[string]string{
		"x-sturdy-file: sub/a.yaml": "", "x-sturdy-file: b.yaml": "there is no file", "x-sturdy-file: api.yaml": "it is the main file",
		"x-sturdy-file: ../b.yaml": outside, "x-sturdy-files: a": `did you mean "x-sturdy-file"?`, "x-sturdy-file: []": "must name a file",
	} {
		inTempDir(t, map[string]string{
			"spec/api.yaml": referringTo("sub/a.yaml"), "spec/sub/a.yaml": "title: wrong",
			"fix.yaml": "{overlay: 1.1.0, actions: [{target: $, update: {title: found}, " + file + "}]}",
		})
		if o := loaded(t, "spec/api.yaml", Options{Overlays: []string{"fix.yaml"}}); message != "" {
			o.rejected(message)
		} else {
			equal(t, o.accepted("").schema("A").Title, "found")
		}
	}
}
