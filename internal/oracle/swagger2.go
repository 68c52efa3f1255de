package oracle

import (
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
)

// convert applies three Swagger 2.0 rules that openapi2conv overlooks: a list is csv by default,
// produces also applies to shared responses, and a required formData parameter makes the body
// required.
func convert(old *openapi2.T) (*openapi3.T, error) {
	parameters := slices.Collect(maps.Values(old.Parameters))
	var needBodies []func(*openapi3.T)
	for name, item := range old.Paths {
		parameters = append(parameters, item.Parameters...)
		for method, op := range item.Operations() {
			parameters = append(parameters, op.Parameters...)
			inherit(old, op)
			if slices.ContainsFunc(op.Parameters, func(p *openapi2.Parameter) bool { return p.In == "formData" && p.Required }) {
				needBodies = append(needBodies, func(doc *openapi3.T) {
					doc.Paths.Value(name).GetOperation(method).RequestBody.Value.Required = true
				})
			}
		}
	}
	for _, p := range parameters {
		if p.Type.Is("array") && p.CollectionFormat == "" {
			p.CollectionFormat = "csv"
		}
	}
	doc, err := openapi2conv.ToV3(old)
	if err != nil {
		return nil, err
	}
	for _, need := range needBodies {
		need(doc)
	}
	return doc, nil
}

func inherit(old *openapi2.T, op *openapi2.Operation) {
	if len(op.Produces) == 0 {
		op.Produces = old.Produces
	}
	for status, r := range op.Responses.Map() {
		if name, shared := strings.CutPrefix(r.Ref, "#/responses/"); shared && old.Responses[name] != nil {
			op.Responses.Set(status, old.Responses[name])
		}
	}
}
