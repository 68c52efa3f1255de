package spec

import (
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// schemaPrefix opens every reference of the clean tree.
const schemaPrefix = "#/components/schemas/"

// link points each reference at its schema, in one pass. kin-openapi's loader walks
// the whole target again for each reference, which takes quadratic time on a large
// family of subtypes, and recurses as deep as the references lead.
func (d *Document) link() {
	for _, ref := range d.Components.Schemas {
		d.linkSchemas(ref)
	}
	for _, item := range d.Paths.Map() {
		d.linkParameters(item.Parameters)
		for _, op := range item.Operations() {
			d.linkParameters(op.Parameters)
			if op.RequestBody != nil {
				d.linkContent(op.RequestBody.Value.Content)
			}
			for _, response := range op.Responses.Map() {
				d.linkContent(response.Value.Content)
				for _, header := range response.Value.Headers {
					d.linkParameter(&header.Value.Parameter)
				}
			}
		}
	}
}

func (d *Document) linkParameters(parameters openapi3.Parameters) {
	for _, p := range parameters {
		d.linkParameter(p.Value)
	}
}

func (d *Document) linkParameter(p *openapi3.Parameter) {
	d.linkSchemas(p.Schema)
	d.linkContent(p.Content)
}

func (d *Document) linkContent(content openapi3.Content) {
	for _, media := range content {
		d.linkSchemas(media.Schema, media.ItemSchema)
	}
}

// linkSchemas goes down the keywords of schemaKeys that hold schemas.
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
		for _, members := range [...]openapi3.Schemas{s.Properties, s.PatternProperties} {
			for _, member := range members {
				d.linkSchemas(member)
			}
		}
	}
}
