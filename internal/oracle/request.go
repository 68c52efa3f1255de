package oracle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/sturdy/sturdy/runtime/wire"
)

var errNoField = errors.New("the params have no field for it")

// checkRequests checks one request for each round. It returns params that produce a request, and
// that request's Accept header.
func (t *methodCheck) checkRequests() (params reflect.Value, accept string, ok bool) {
	for round := range t.rounds {
		p := reflect.New(t.method.Type().In(1).Elem())
		inputs, complete := t.fill(p.Elem(), round)
		if !complete {
			continue
		}
		_, err := t.client.call(t.method, p, fakeResponse{status: http.StatusTeapot})
		if t.client.request == nil {
			t.record(finding{}, stageSend, err)
			continue
		}
		t.report.count(countRequests)
		sent, err := t.sent()
		if t.record(finding{}, stageRoute, err) {
			for _, in := range inputs {
				t.checkInput(sent, in)
			}
		}
		params, accept, ok = p, t.client.request.Header.Get("Accept"), true
	}
	return params, accept, ok
}

// fill sets the fields of a params struct. It returns a template finding for each input, and false
// if no value was found for a required input.
func (t *methodCheck) fill(params reflect.Value, round int) (inputs []finding, complete bool) {
	for field, value := range params.Fields() {
		if field.Tag.Get("path") != "" && field.Type.Kind() == reflect.String {
			value.SetString("x") // for a placeholder that no parameter declares
		}
	}
	complete = true
	for _, p := range t.parameters() {
		in := finding{parameter: p, schema: firstOf(p.Schema)}
		s := map[string]placement{"header": inHeader, "cookie": inHeader, "path": inPairs, "query": inPairs}[p.In]
		for _, media := range p.Content {
			in.schema = firstOf(media.Schema)
		}
		g := t.sampler(round, true, s)
		required := p.Required || p.In == "path"
		if !required && !g.includesOptional(0) {
			continue
		}
		fields, names := tagged(params, p.In)
		if i := slices.IndexFunc(names, func(name string) bool { return sameName(p.In, name, p.Name) }); i < 0 {
			t.record(in, stageField, errNoField)
		} else if t.set(fields[i], &in, g) {
			inputs = append(inputs, in)
		} else if required {
			complete = false
		}
	}
	if in, wanted, ok := t.fillBody(params, round); ok {
		inputs = append(inputs, in)
	} else if wanted && t.operation.RequestBody.Value.Required {
		complete = false
	}
	return inputs, complete
}

// OpenAPI says to ignore parameters that name one of the ignoredHeaders.
var ignoredHeaders = []string{"accept", "content-type", "authorization"}

// parameters returns the operation's own parameters and those that it inherits from its path.
func (t *methodCheck) parameters() []*openapi3.Parameter {
	var all []*openapi3.Parameter
	for _, ref := range slices.Concat(t.operation.Parameters, t.item.Parameters) {
		p := ref.Value
		if p.In == "header" && slices.Contains(ignoredHeaders, strings.ToLower(p.Name)) {
			continue
		}
		if !slices.ContainsFunc(all, func(q *openapi3.Parameter) bool { return p.In == q.In && sameName(p.In, p.Name, q.Name) }) {
			all = append(all, p)
		}
	}
	return all
}

func sameName(in, a, b string) bool { return a == b || in == "header" && strings.EqualFold(a, b) }

// firstOf returns the first schema that is present, or else an empty schema.
func firstOf(refs ...*openapi3.SchemaRef) *schema { return append(resolved(refs...), &schema{})[0] }

// tagged returns the fields for a location and the names that their tags give.
func tagged(params reflect.Value, in string) (fields []reflect.Value, names []string) {
	for field, value := range params.Fields() {
		escaped, _, _ := strings.Cut(field.Tag.Get(in), ",")
		if escaped != "" {
			fields, names = append(fields, value), append(names, unescaped(escaped))
		}
	}
	return fields, names
}

// set generates a value for an input, and stores it in the field.
func (t *methodCheck) set(field reflect.Value, in *finding, g *sampler) bool {
	var ok bool
	if in.value, ok = t.generate(g, *in); !ok {
		return false
	}
	whole := g.withReadOnly([]*schema{in.schema}, in.value)
	if !t.record(*in, stageField, wire.Unmarshal(encode(whole), field.Addr().Interface())) {
		return false
	}
	t.recordAll(*in, stageField, t.doc.untypedParts("", []*schema{in.schema}, in.value, field))
	return true
}

func (t *methodCheck) recordAll(about finding, s stage, found []*mismatch) {
	for _, m := range found {
		t.record(about, s, m)
	}
}

// sent returns the last request as input for the validator. kin-openapi's routers reject many real
// paths, so the operation's path template is matched here.
func (t *methodCheck) sent() (*openapi3filter.RequestValidationInput, error) {
	req := t.client.request.Clone(context.Background())
	req.Body, req.GetBody = io.NopCloser(bytes.NewReader(t.client.body)), nil
	input := &openapi3filter.RequestValidationInput{
		Request: req, PathParams: map[string]string{},
		Route: &routers.Route{Spec: t.doc.T, Path: t.Path, PathItem: t.item, Method: t.Descriptor.Method, Operation: t.operation},
		Options: &openapi3filter.Options{
			SkipSettingDefaults: true, KeepValidatedValue: true, RegexCompiler: compilePattern,
			SchemaValidationOptions: []openapi3.SchemaValidationOption{openapi3.SetSchemaRegexCompiler(compilePattern)},
		},
	}
	template := t.Path[:strings.IndexAny(t.Path+"?", "?#")]
	literals := placeholder.Split(template, -1)
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(unescaped(literal))
	}
	// Escaped slashes stay escaped until the path has been split into its values.
	path := unescaped(strings.NewReplacer("%2F", "%252F", "%25", "%2525").Replace(req.URL.EscapedPath()))
	match := regexp.MustCompile(strings.Join(literals, "([^/]*)") + "$").FindStringSubmatch(path)
	if match == nil || req.Method != t.Descriptor.Method {
		return nil, fmt.Errorf("%s %s is not %s %s", req.Method, req.URL.EscapedPath(), t.Descriptor.Method, t.Path)
	}
	for i, name := range placeholder.FindAllStringSubmatch(template, -1) {
		input.PathParams[name[1]] = unescaped(match[i+1])
	}
	_, query, _ := strings.Cut(t.Path, "?")
	for _, pair := range queryPlaceholder.FindAllStringSubmatch(query, -1) {
		input.PathParams[pair[2]] = req.URL.Query().Get(pair[1])
	}
	return input, nil
}

var (
	placeholder      = regexp.MustCompile(`\{([^{}]+)\}`)
	queryPlaceholder = regexp.MustCompile(`([^&=]+)=` + placeholder.String())
)

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// checkInput has the validator read one input from the request, and compares it with what was set.
func (t *methodCheck) checkInput(sent *openapi3filter.RequestValidationInput, in finding) {
	if in.parameter == nil {
		t.checkBody(sent, in)
		return
	}
	if !t.record(in, stageValidate, openapi3filter.ValidateParameter(context.Background(), sent, in.parameter)) {
		return
	}
	t.report.count(countParameters)
	if in.parameter.Schema == nil {
		return
	}
	got, err := decodedParameter(*sent, *in.parameter)
	if t.record(in, stageValidate, err) {
		t.recordAll(in, stageCompare, t.doc.differences("", []*schema{in.schema}, in.value, got))
	}
}

// decodedParameter returns the value that the validator decodes for a parameter. The validator
// exposes that value only in an error, so the schema is given an enum that rejects everything.
func decodedParameter(input openapi3filter.RequestValidationInput, p openapi3.Parameter) (any, error) {
	rejectAll := *p.Schema.Value
	rejectAll.Enum = []any{struct{}{}}
	if rejectAll.Type.IsEmpty() && len(rejectAll.AllOf)+len(rejectAll.OneOf)+len(rejectAll.AnyOf) == 0 {
		rejectAll.Type = &openapi3.Types{"string"}
	}
	p.Schema, p.Required, input.Route = rejectAll.NewRef(), true, nil
	err := openapi3filter.ValidateParameter(context.Background(), &input, &p)
	if rejection, ok := errors.AsType[*openapi3.SchemaError](err); ok && rejection.Schema == &rejectAll {
		return normalize(rejection.Value), nil
	}
	return nil, errors.Join(errors.New("the validator shows no value"), err)
}
