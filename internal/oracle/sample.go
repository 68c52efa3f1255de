package oracle

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

// manner is how values are drawn in one round.
type manner int

const (
	full     manner = iota // with every optional part, near the top
	minimal                // with none
	examples               // as full, from the schemas' own examples where they are valid
	mixed
)

func mannerOf(round int) manner { return min(manner(round), mixed) }

// sampler draws JSON values, with numbers as json.Number.
type sampler struct {
	*rand.Rand
	doc     *document
	manner  manner
	request bool
	// spelling limits values to those that the place of use can carry.
	spelling spelling
	budget   int
}

type spelling int

const (
	inJSON   spelling = iota
	inPairs           // a URL, a form or XML: no null, nothing empty, no separator in an item
	inHeader          // as inPairs, in ASCII
)

func (t *trial) sampler(round int, request bool, s spelling) *sampler {
	return &sampler{Rand: t.random, doc: t.doc, manner: mannerOf(round), request: request, spelling: s}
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

// draw returns a value for an input or an answer. Many a oneOf has branches that all
// allow the same values, and so allows none. It is read as anyOf from then on.
func (t *trial) draw(g *sampler, in finding) (any, bool) {
	if v, ok := g.draw(in.schema); ok {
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
	v, ok := g.draw(in.schema)
	swap()
	if !ok {
		return nil, t.note(in, stageDraw, errNoValue)
	}
	if !t.doc.conforms(in.schema, v, g.direction()) {
		t.note(in, stageDraw, errOverlap)
		swap()
	}
	return v, true
}

// draw returns a value that kin-openapi accepts, and false if it finds none.
func (g *sampler) draw(s *schema) (any, bool) {
	for try := range 12 {
		if try >= 4 {
			g.manner = []manner{mixed, minimal, examples}[try%3]
		}
		g.budget = 1000
		if v := g.value([]*schema{s}, 0); g.carries(v) && g.doc.conforms(s, v, g.direction()) {
			return v, true
		}
	}
	return nil, false
}

func (g *sampler) carries(v any) bool {
	if g.spelling == inJSON {
		return true
	}
	switch v := v.(type) {
	case []any:
		return len(v) > 0 && !slices.ContainsFunc(v, func(item any) bool { return !g.carries(item) })
	case map[string]any:
		return len(v) > 0
	}
	return v != nil && v != ""
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// wants decides whether to include an optional part.
func (g *sampler) wants(depth int) bool {
	switch {
	case g.manner == minimal || g.budget < 0 || depth > 7:
		return false
	case g.manner == mixed || depth > 2:
		return g.IntN(max(depth, 2)) == 0
	}
	return true
}

// value returns a value that is likely, but not sure, to be valid.
func (g *sampler) value(schemas []*schema, depth int) any {
	if g.budget--; depth > 20 || g.budget < -1000 {
		return nil
	}
	all, selectors := g.choose(schemas)
	for _, s := range all {
		if g.manner == mixed && g.spelling == inJSON && depth > 0 && s.PermitsNull() && g.IntN(4) == 0 && valid(schemas, nil, g.direction()) {
			return nil
		}
		if given := examplesOf(s); g.manner == examples && g.spelling == inJSON && given != nil && selectors == nil {
			if v := pick(g.Rand, given); valid(schemas, v, g.direction()) {
				return v
			}
		}
	}
	for _, s := range all {
		if len(s.Enum) > 0 {
			return normal(pick(g.Rand, s.Enum))
		}
	}
	switch kind := g.kind(all); kind {
	case "object":
		return g.object(all, selectors, depth)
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
			given = append(given, normal(v))
		}
	}
	return given
}

// choose settles every union and subtype. It returns the schemas that then apply,
// and the values that the discriminators must have.
func (g *sampler) choose(schemas []*schema) (all []*schema, selectors map[string]string) {
	selected := func(by *openapi3.Discriminator, s *schema) []*schema {
		if by == nil {
			return []*schema{s}
		}
		if values := g.doc.selectors(by, s); values != nil {
			if selectors == nil {
				selectors = map[string]string{}
			}
			selectors[by.PropertyName] = pick(g.Rand, values)
		}
		return []*schema{s}
	}
	all = flatten(schemas, func(owner *schema, branches []*schema) []*schema {
		return selected(owner.Discriminator, pick(g.Rand, branches))
	})
	for _, base := range all {
		if by := base.Discriminator; by != nil && selectors[by.PropertyName] == "" {
			// The first named schema is the most derived.
			own := all[max(0, slices.IndexFunc(all, func(s *schema) bool { return g.doc.names[s] != "" }))]
			all = flatten(append(selected(by, pick(g.Rand, append([]*schema{own}, g.doc.subtypes[own]...))), all...), nil)
		}
	}
	return all, selectors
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

func (g *sampler) object(all []*schema, selectors map[string]string, depth int) map[string]any {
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
	if open && (len(required) == 0 || g.spelling == inJSON && (g.manner == mixed || undeclared(all) != nil)) {
		required["undeclared"+strconv.Itoa(g.IntN(10))] = false
	}
	object := map[string]any{}
	for _, name := range sortedKeys(required) {
		schemas := property(all, name)
		if schemas == nil {
			schemas = undeclared(all)
		}
		if g.withholds(schemas) || !required[name] && !g.wants(depth) {
			continue
		}
		if v := g.value(schemas, depth+1); required[name] || g.carries(v) && valid(schemas, v, g.direction()) {
			object[name] = v
		}
	}
	for name, value := range selectors {
		if valid(property(all, name), value, g.direction()) {
			object[name] = value
		}
	}
	return object
}

// withholds reports whether a member does not travel in the sampler's direction.
func (g *sampler) withholds(schemas []*schema) bool {
	return slices.ContainsFunc(flatten(schemas, nil), func(s *schema) bool { return g.request && s.ReadOnly || !g.request && s.WriteOnly })
}

// withReadOnly returns the value of a request as a model that was read from an
// answer holds it: with the required readOnly members, which must not be sent.
func (g *sampler) withReadOnly(schemas []*schema, value any) any {
	switch value := value.(type) {
	case []any:
		all, list := g.doc.applying(schemas, value), slices.Clone(value)
		for i := range list {
			list[i] = g.withReadOnly(item(all, i), list[i])
		}
		return list
	case map[string]any:
		all, object := g.doc.applying(schemas, value), map[string]any{}
		for _, name := range sortedKeys(value) {
			object[name] = g.withReadOnly(member(all, name), value[name])
		}
		answer := sampler{Rand: g.Rand, doc: g.doc, manner: minimal}
		for _, s := range all {
			for _, name := range s.Required {
				if declared := property(all, name); g.withholds(declared) {
					object[name] = answer.value(declared, 1)
				}
			}
		}
		return object
	}
	return value
}

func (g *sampler) list(all []*schema, depth int) []any {
	least, most := 0, 2
	if g.wants(depth) || g.spelling != inJSON {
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
		list = append(list, g.value(item(all, i), depth+1))
	}
	return list
}
