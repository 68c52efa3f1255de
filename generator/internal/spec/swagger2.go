package spec

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/internal/mediatype"
)

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// convertSwagger2 converts a normalized Swagger 2.0 tree to OpenAPI 3. It calls openapi2conv for
// one operation at a time, to add what that package misses: inherited produces, the default
// collectionFormat, and collectionFormat outside the query.
func (d *Document) convertSwagger2(normalized *yaml.Node, report *diag.List) error {
	var old openapi2.T
	if err := old.UnmarshalJSON(appendJSON(nil, normalized)); err != nil {
		return err
	}
	for _, scheme := range old.SecurityDefinitions {
		scheme.Flow = "application" // any valid flow will do, because a client only sends the token
	}
	paths := old.Paths
	old.Paths = nil
	var err error
	if d.T, err = openapi2conv.ToV3(&old); err != nil {
		return err
	}
	d.Paths = openapi3.NewPaths()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		item := paths[path]
		operations, err := allOperations(item)
		if err != nil {
			return err
		}
		converted := &openapi3.PathItem{Extensions: item.Extensions}
		for _, method := range slices.Sorted(maps.Keys(operations)) {
			op := operations[method]
			op.Parameters = d.inherit(item.Parameters, op.Parameters, report)
			if len(op.Produces) == 0 {
				op.Produces = old.Produces
			}
			if len(op.Consumes) == 0 {
				op.Consumes = old.Consumes
			}
			op3, err := d.convertOperation(op)
			if err != nil {
				return err
			}
			converted.SetOperation(method, op3)
		}
		d.Paths.Set(path, converted)
	}
	return nil
}

// allOperations returns a path's operations, including those that only later versions allow, such
// as trace. openapi2 decodes those as extensions, from which allOperations removes them.
func allOperations(item *openapi2.PathItem) (map[string]*openapi2.Operation, error) {
	newer, _ := item.Extensions["additionalOperations"].(map[string]any)
	if newer == nil {
		newer = map[string]any{}
	}
	for key, value := range item.Extensions {
		if isMethod(key) {
			newer[strings.ToUpper(key)] = value
		}
	}
	item.Extensions = map[string]any{placeKey: item.Extensions[placeKey]}
	operations := item.Operations()
	text, err := json.Marshal(newer)
	if err == nil {
		err = json.Unmarshal(text, &operations)
	}
	return operations, err
}

// inherit merges a path's parameters into an operation's, and keeps only the first request body.
func (d *Document) inherit(shared, own openapi2.Parameters, report *diag.List) openapi2.Parameters {
	var all openapi2.Parameters
	seen, in := map[[2]string]bool{}, map[string]bool{}
	for i, p := range slices.Concat(own, shared) {
		switch key := [2]string{p.In, p.Name}; {
		case seen[key]:
		case p.In == "body" && (in["body"] || in["formData"]), p.In == "formData" && in["body"]:
			if i < len(own) {
				report.Warnf(d.PlaceOf(p.Extensions).Position(), "parameter %q is a second body for its operation; it is left out", p.Name)
			}
		default:
			all, seen[key], in[p.In] = append(all, p), true, true
		}
	}
	return all
}

func (d *Document) convertOperation(op *openapi2.Operation) (*openapi3.Operation, error) {
	var form openapi2.Parameters
	op.Parameters = slices.DeleteFunc(op.Parameters, func(p *openapi2.Parameter) bool {
		if p.In == "formData" {
			form = append(form, p)
		}
		return p.In == "formData"
	})
	consumes := op.Consumes
	if len(consumes) == 0 {
		consumes = []string{"application/json"}
	}
	op3, err := openapi2conv.ToV3Operation(d.Components, nil, op, consumes)
	if err != nil {
		return nil, err
	}
	for _, p := range op3.Parameters {
		p.Value.Style, p.Value.Explode = d.collectionStyle(p.Value.In, p.Value.Extensions)
	}
	if form != nil {
		op3.RequestBody = d.formBody(form, op.Consumes, op.Extensions)
	}
	return op3, nil
}

// DelimitedStyles are the styles for the collectionFormats that do not use commas.
var DelimitedStyles = map[string]string{"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}

// collectionStyle returns the style for a parameter's collectionFormat. The result may go beyond
// OpenAPI 3, which has no tabDelimited and allows the delimited styles only in the query.
func (d *Document) collectionStyle(in string, extensions map[string]any) (style string, explode *bool) {
	n := d.PlaceOf(extensions).Node
	switch format := n.Get("collectionFormat").String(); {
	case DelimitedStyles[format] != "":
		return DelimitedStyles[format], new(false)
	case format == "multi":
		return "", nil
	}
	if n.Get("schema").Get("type").String() == "array" && in != "path" && in != "header" {
		return "", new(false)
	}
	return "", nil
}

// formBody converts formData parameters to a request body with one property for each.
func (d *Document) formBody(form openapi2.Parameters, consumes []string, operation map[string]any) *openapi3.RequestBodyRef {
	owner := d.PlaceOf(operation)
	place := owner.Child(RoleBody, "")
	place.Node = owner.Node.NewMap()
	object := openapi3.NewObjectSchema()
	object.Extensions = d.register(place)
	media := openapi3.NewMediaType().WithSchema(object)
	media.Encoding = openapi3.Encodings{}

	accepts := func(mediaType string) bool {
		return slices.ContainsFunc(consumes, func(c string) bool { return strings.HasPrefix(mediatype.Base(c), mediaType) })
	}
	mediaType := formType
	if accepts(multipartType) && !accepts(formType) {
		mediaType = multipartType
	}
	for _, p := range form {
		n := d.PlaceOf(p.Extensions).Node
		if strings.EqualFold(n.Get("type").String(), "file") || strings.EqualFold(n.Get("items").Get("type").String(), "file") {
			mediaType = multipartType
		} else if style, explode := d.collectionStyle(p.In, p.Extensions); explode != nil {
			media.Encoding[p.Name] = &openapi3.Encoding{Style: style, Explode: explode}
		}
		property := &openapi3.Schema{Description: p.Description, AllOf: openapi3.SchemaRefs{openapi2conv.ToV3SchemaRef(p.Schema)}}
		at := place.Child(RoleProperty, p.Name)
		if name := n.Get("x-go-name"); name != nil {
			at.Node = name.NestedIn("x-go-name")
		}
		property.Extensions = d.register(at)
		object.WithProperty(p.Name, property)
		if p.Required {
			object.Required = append(object.Required, p.Name)
		}
	}
	return &openapi3.RequestBodyRef{Value: &openapi3.RequestBody{
		Required: len(object.Required) > 0, Content: openapi3.Content{mediaType: media}, Extensions: object.Extensions,
	}}
}

// register adds a place, and returns the extensions that link an object to that place.
func (d *Document) register(p *Place) map[string]any {
	p.ID = len(d.places)
	d.places = append(d.places, p)
	return map[string]any{placeKey: strconv.Itoa(p.ID)}
}

// appendJSON writes a normalized tree as JSON, the only format that openapi2 decodes.
func appendJSON(out []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.ScalarNode {
		if n.Tag != "!!str" {
			return append(out, n.Value...)
		}
		out, _ = jsontext.AppendQuote(out, n.Value) // package tree has checked the UTF-8
		return out
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, item := range n.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		out = appendJSON(out, item)
	}
	return append(out, brackets[1])
}
