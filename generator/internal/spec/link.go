package spec

import (
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// schemaPrefix is the start of every $ref in the normalized tree.
const schemaPrefix = "#/components/schemas/"

// link points each reference at its schema, in one pass. kin-openapi's loader walks the whole
// target again for each reference, which takes quadratic time for a large family of subtypes, and
// it recurses as deep as the references lead.
func (d *Document) link() {
	for _, ref := range d.Components.Schemas {
		d.linkSchemas(ref)
	}
	for _, item := range d.Paths.Map() {
		parameters := slices.Clone(item.Parameters)
		for _, op := range item.Operations() {
			parameters = append(parameters, op.Parameters...)
			if op.RequestBody != nil {
				d.linkContent(op.RequestBody.Value.Content)
			}
			for _, response := range op.Responses.Map() {
				d.linkContent(response.Value.Content)
				for _, header := range response.Value.Headers {
					d.linkContent(header.Value.Content, header.Value.Schema)
				}
			}
		}
		for _, p := range parameters {
			d.linkContent(p.Value.Content, p.Value.Schema)
		}
	}
}

// linkContent links the schemas of each media type, and the other schemas that it is given.
func (d *Document) linkContent(content openapi3.Content, others ...*openapi3.SchemaRef) {
	d.linkSchemas(others...)
	for _, media := range content {
		d.linkSchemas(media.Schema, media.ItemSchema)
	}
}

// linkSchemas must visit every keyword in schemaKeys that holds a schema.
func (d *Document) linkSchemas(refs ...*openapi3.SchemaRef) {
	for _, ref := range refs {
		if ref == nil {
			continue
		}
		if key, ok := strings.CutPrefix(ref.Ref, schemaPrefix); ok {
			ref.Value = d.Components.Schemas[key].Value
			continue
		}
		s := ref.Value
		d.linkSchemas(s.Items, s.AdditionalProperties.Schema, s.ContentSchema)
		for _, list := range [...]openapi3.SchemaRefs{s.AllOf, s.OneOf, s.AnyOf, s.PrefixItems} {
			d.linkSchemas(list...)
		}
		for _, properties := range [...]openapi3.Schemas{s.Properties, s.PatternProperties} {
			for _, property := range properties {
				d.linkSchemas(property)
			}
		}
	}
}
