package oracle

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi3"
)

type schema = openapi3.Schema

// document is a spec as kin-openapi reads it.
type document struct {
	*openapi3.T
	// readOnlyRefs are the names of the properties that have readOnly beside a $ref.
	readOnlyRefs map[string]bool
	names        map[*schema]string
	subtypes     map[*schema][]*schema
}

func load(data []byte) (_ *document, err error) {
	d := &document{names: map[*schema]string{}, subtypes: map[*schema][]*schema{}, readOnlyRefs: readOnlyRefs(data)}
	if old := new(openapi2.T); json.Unmarshal(data, old) == nil && old.Swagger != "" {
		d.T, err = convert(old)
	} else {
		d.T, err = openapi3.NewLoader().LoadFromData(data)
	}
	if err != nil {
		return nil, err
	}
	// The validator's default dialect ignores const, so express it as an enum of one value.
	err = d.WalkSchemas(func(_ string, ref *openapi3.SchemaRef) error {
		if s := ref.Value; s.Const != nil {
			s.Enum = []any{s.Const}
		}
		return nil
	})
	if err != nil || d.Components == nil {
		return d, err
	}
	for _, name := range sortedKeys(d.Components.Schemas) {
		if ref := d.Components.Schemas[name]; ref.Ref == "" {
			d.names[ref.Value] = name
			for _, base := range flatten([]*schema{ref.Value}, nil)[1:] {
				d.subtypes[base] = append(d.subtypes[base], ref.Value)
			}
		}
	}
	return d, nil
}

// flatten returns the schemas with all that they include through allOf, and through
// the branches that choose picks from each oneOf and anyOf.
func flatten(schemas []*schema, choose func(owner *schema, branches []*schema) []*schema) []*schema {
	var all []*schema
	add := func(more []*schema) {
		for _, s := range more {
			if !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	add(schemas)
	for i := 0; i < len(all); i++ {
		s := all[i]
		add(resolved(s.AllOf...))
		for _, refs := range []openapi3.SchemaRefs{s.OneOf, s.AnyOf} {
			branches := resolved(refs...)
			if choose != nil && branches != nil && !slices.ContainsFunc(branches, func(b *schema) bool { return slices.Contains(all, b) }) {
				add(choose(s, branches))
			}
		}
	}
	return all
}

func resolved(refs ...*openapi3.SchemaRef) []*schema {
	var schemas []*schema
	for _, ref := range refs {
		if ref != nil && ref.Value != nil {
			schemas = append(schemas, ref.Value)
		}
	}
	return schemas
}

// propertySchemas returns the schemas that declare the named property.
func propertySchemas(all []*schema, name string) []*schema {
	var schemas []*schema
	for _, s := range all {
		schemas = append(schemas, resolved(s.Properties[name])...)
	}
	return schemas
}

// additionalSchemas returns the schemas under additionalProperties.
func additionalSchemas(all []*schema) []*schema {
	var schemas []*schema
	for _, s := range all {
		schemas = append(schemas, resolved(s.AdditionalProperties.Schema)...)
	}
	return schemas
}

// itemSchemas returns the schemas for the list item at the given index.
func itemSchemas(all []*schema, index int) []*schema {
	var schemas []*schema
	for _, s := range all {
		if index < len(s.PrefixItems) {
			schemas = append(schemas, resolved(s.PrefixItems[index])...)
		} else {
			schemas = append(schemas, resolved(s.Items)...)
		}
	}
	return schemas
}

// discriminatorValues returns the values of a discriminator that select a schema.
func (d *document) discriminatorValues(by *openapi3.Discriminator, s *schema) []string {
	var values []string
	name := d.names[s]
	for _, value := range sortedKeys(by.Mapping) {
		if path.Base(by.Mapping[value].Ref) == name {
			values = append(values, value)
		}
	}
	if values == nil && name != "" {
		return []string{name}
	}
	return values
}

// valid reports whether kin-openapi accepts the value under all the schemas.
func valid(schemas []*schema, value any, opts ...openapi3.SchemaValidationOption) bool {
	opts = append(opts, openapi3.FailFast(), openapi3.SetSchemaRegexCompiler(compilePattern))
	return !slices.ContainsFunc(schemas, func(s *schema) bool { return s.VisitJSON(value, opts...) != nil })
}

// conforms is like valid, but also uses the spec's own dialect of JSON Schema. For OpenAPI 3.1 that
// compiles the schema on every call, so it is used only for complete values.
func (d *document) conforms(s *schema, value any, direction openapi3.SchemaValidationOption) bool {
	schemas := []*schema{s}
	return valid(schemas, value, direction) &&
		(!d.IsOpenAPI31OrLater() || valid(schemas, value, direction, openapi3.EnableJSONSchema2020()))
}

var patterns = map[string]*regexp.Regexp{}

// compilePattern treats a pattern that Go cannot compile as matching any text.
func compilePattern(expr string) (openapi3.RegexMatcher, error) {
	if patterns[expr] == nil {
		compiled, err := regexp.Compile(expr)
		if err != nil {
			compiled = regexp.MustCompile("")
		}
		patterns[expr] = compiled
	}
	return patterns[expr], nil
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

func validEitherWay(s *schema, value any) bool {
	return valid([]*schema{s}, value, openapi3.VisitAsResponse()) || valid([]*schema{s}, value, openapi3.VisitAsRequest())
}
