package oracle

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

// A mode is how the values of one round are generated.
type mode int

const (
	full     mode = iota // includes every optional part near the top level
	minimal              // includes no optional part
	examples             // like full, but uses the schemas' valid examples
	mixed
)

func modeOf(round int) mode { return min(mode(round), mixed) }

// A sampler generates random JSON values, with numbers as json.Number.
type sampler struct {
	*rand.Rand
	doc     *document
	mode    mode
	request bool
	// placement limits the values to those that can be encoded where they are sent.
	placement placement
	budget    int
}

type placement int

const (
	inJSON   placement = iota
	inPairs            // a URL, a form or XML: no null, nothing empty, no separator in an item
	inHeader           // like inPairs, but only ASCII
)

func (t *methodCheck) sampler(round int, request bool, s placement) *sampler {
	return &sampler{Rand: t.random, doc: t.doc, mode: modeOf(round), request: request, placement: s}
}

func (g *sampler) direction() openapi3.SchemaValidationOption {
	if g.request {
		return openapi3.VisitAsRequest()
	}
	return openapi3.VisitAsResponse()
}

var (
	errNoValue = errors.New("no valid value was found")
	errOverlap = errors.New("a valid value was found only with oneOf read as anyOf")
)

// generate returns a value for an input or a response. Many real oneOfs have branches that all
// accept the same values, so no value matches exactly one. Such a oneOf is treated as anyOf from
// then on.
func (t *methodCheck) generate(g *sampler, in finding) (any, bool) {
	if v, ok := g.generate(in.schema); ok {
		return v, true
	}
	var unions []*schema
	_ = in.schema.NewRef().WalkSubtree(func(_ string, ref *openapi3.SchemaRef) error { // it returns only this function's errors
		if s := ref.Value; s.OneOf != nil && s.AnyOf == nil {
			unions = append(unions, s)
		}
		return nil
	})
	swap := func() {
		for _, s := range unions {
			s.OneOf, s.AnyOf = s.AnyOf, s.OneOf
		}
	}
	swap()
	v, ok := g.generate(in.schema)
	swap()
	if !ok {
		return nil, t.record(in, stageGenerate, errNoValue)
	}
	if !t.doc.conforms(in.schema, v, g.direction()) {
		t.record(in, stageGenerate, errOverlap)
		swap()
	}
	return v, true
}

// generate returns a value that kin-openapi accepts, or false if it finds none.
func (g *sampler) generate(s *schema) (any, bool) {
	for try := range 12 {
		if try >= 4 {
			g.mode = []mode{mixed, minimal, examples}[try%3]
		}
		g.budget = 1000
		if v := g.value([]*schema{s}, 0); g.canEncode(v) && g.doc.conforms(s, v, g.direction()) {
			return v, true
		}
	}
	return nil, false
}

func (g *sampler) canEncode(v any) bool {
	if g.placement == inJSON {
		return true
	}
	switch v := v.(type) {
	case []any:
		return len(v) > 0 && !slices.ContainsFunc(v, func(item any) bool { return !g.canEncode(item) })
	case map[string]any:
		return len(v) > 0
	}
	return v != nil && v != ""
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// includesOptional decides whether to include an optional part at this depth.
func (g *sampler) includesOptional(depth int) bool {
	switch {
	case g.mode == minimal || g.budget < 0 || depth > 7:
		return false
	case g.mode == mixed || depth > 2:
		return g.IntN(max(depth, 2)) == 0
	}
	return true
}

// value returns a value that is likely, but not sure, to be valid.
func (g *sampler) value(schemas []*schema, depth int) any {
	if g.budget--; depth > 20 || g.budget < -1000 {
		return nil
	}
	all, discriminatorValues := g.choose(schemas)
	for _, s := range all {
		if g.mode == mixed && g.placement == inJSON && depth > 0 && s.PermitsNull() && g.IntN(4) == 0 &&
			valid(schemas, nil, g.direction()) {
			return nil
		}
		if given := examplesOf(s); g.mode == examples && g.placement == inJSON && given != nil && discriminatorValues == nil {
			if v := pick(g.Rand, given); valid(schemas, v, g.direction()) {
				return v
			}
		}
	}
	for _, s := range all {
		if len(s.Enum) > 0 {
			return normalize(pick(g.Rand, s.Enum))
		}
	}
	switch kind := g.kind(all); kind {
	case "object":
		return g.object(all, discriminatorValues, depth)
	case "array":
		return g.list(all, depth)
	case "boolean":
		return g.IntN(2) == 0
	case "null":
		return nil
	case "integer", "number":
		return g.number(all, kind == "integer")
	}
	return g.text(all, depth)
}

func examplesOf(s *schema) []any {
	var given []any
	for _, v := range append([]any{s.Example}, s.Examples...) {
		if v != nil {
			given = append(given, normalize(v))
		}
	}
	return given
}

// choose picks a branch of every union, and a subtype. It returns the schemas that then apply, and
// the values that the discriminators must have.
func (g *sampler) choose(schemas []*schema) (all []*schema, discriminatorValues map[string]string) {
	selected := func(by *openapi3.Discriminator, s *schema) []*schema {
		if by == nil {
			return []*schema{s}
		}
		if values := g.doc.discriminatorValues(by, s); values != nil {
			if discriminatorValues == nil {
				discriminatorValues = map[string]string{}
			}
			discriminatorValues[by.PropertyName] = pick(g.Rand, values)
		}
		return []*schema{s}
	}
	all = flatten(schemas, func(owner *schema, branches []*schema) []*schema {
		return selected(owner.Discriminator, pick(g.Rand, branches))
	})
	for _, base := range all {
		if by := base.Discriminator; by != nil && discriminatorValues[by.PropertyName] == "" {
			// The first named schema is the most derived.
			own := all[max(0, slices.IndexFunc(all, func(s *schema) bool { return g.doc.names[s] != "" }))]
			all = flatten(append(selected(by, pick(g.Rand, append([]*schema{own}, g.doc.subtypes[own]...))), all...), nil)
		}
	}
	return all, discriminatorValues
}

// kind picks one of the JSON types that the schemas declare or imply.
func (g *sampler) kind(all []*schema) string {
	for _, s := range slices.Backward(all) {
		if !s.Type.IsEmpty() {
			return pick(g.Rand, s.Type.Slice())
		}
	}
	for _, s := range all {
		switch {
		case len(s.Properties)+len(s.Required) > 0 || s.AdditionalProperties.Schema != nil || s.AdditionalProperties.Has != nil:
			return "object"
		case s.Items != nil || s.PrefixItems != nil:
			return "array"
		case slices.Contains([]string{"int32", "int64", "float", "double"}, s.Format):
			return "integer"
		}
	}
	return "string"
}

func (g *sampler) object(all []*schema, discriminatorValues map[string]string, depth int) map[string]any {
	required := map[string]bool{}
	open := true
	for _, s := range all {
		for name := range s.Properties {
			required[name] = false
		}
		open = open && (s.AdditionalProperties.Has == nil || *s.AdditionalProperties.Has)
	}
	for _, s := range all {
		for _, name := range s.Required {
			required[name] = true
		}
	}
	if open && (len(required) == 0 || g.placement == inJSON && (g.mode == mixed || additionalSchemas(all) != nil)) {
		required["undeclared"+strconv.Itoa(g.IntN(10))] = false
	}
	object := map[string]any{}
	for _, name := range sortedKeys(required) {
		schemas := propertySchemas(all, name)
		if schemas == nil {
			schemas = additionalSchemas(all)
		}
		if g.isOmitted(schemas) || !required[name] && !g.includesOptional(depth) {
			continue
		}
		if v := g.value(schemas, depth+1); required[name] || g.canEncode(v) && valid(schemas, v, g.direction()) {
			object[name] = v
		}
	}
	for name, value := range discriminatorValues {
		if valid(propertySchemas(all, name), value, g.direction()) {
			object[name] = value
		}
	}
	return object
}

// isOmitted reports whether a field is readOnly in a request, or writeOnly in a response.
func (g *sampler) isOmitted(schemas []*schema) bool {
	return slices.ContainsFunc(flatten(schemas, nil), func(s *schema) bool {
		return g.request && s.ReadOnly || !g.request && s.WriteOnly
	})
}

// withReadOnly adds the required readOnly fields to a request's value, as if the model had come from
// a response. The client must not send them.
func (g *sampler) withReadOnly(schemas []*schema, value any) any {
	switch value := value.(type) {
	case []any:
		all, list := g.doc.applicableSchemas(schemas, value), slices.Clone(value)
		for i := range list {
			list[i] = g.withReadOnly(itemSchemas(all, i), list[i])
		}
		return list
	case map[string]any:
		all, object := g.doc.applicableSchemas(schemas, value), map[string]any{}
		for _, name := range sortedKeys(value) {
			object[name] = g.withReadOnly(fieldSchemas(all, name), value[name])
		}
		forResponse := sampler{Rand: g.Rand, doc: g.doc, mode: minimal}
		for _, s := range all {
			for _, name := range s.Required {
				if declared := propertySchemas(all, name); g.isOmitted(declared) {
					object[name] = forResponse.value(declared, 1)
				}
			}
		}
		return object
	}
	return value
}

func (g *sampler) list(all []*schema, depth int) []any {
	least, most := 0, 2
	if g.includesOptional(depth) || g.placement != inJSON {
		least = 1 + g.IntN(2)
	} else {
		most = 0
	}
	for _, s := range all {
		least = max(least, min(int(s.MinItems), 100), len(s.PrefixItems))
		if most = max(most, least); s.MaxItems != nil {
			most = min(most, int(min(*s.MaxItems, 100)))
		}
	}
	list := []any{}
	for i := range min(least, most) {
		list = append(list, g.value(itemSchemas(all, i), depth+1))
	}
	return list
}
