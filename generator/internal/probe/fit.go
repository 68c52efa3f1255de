package probe

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/relax"
	"github.com/sturdy/sturdy/runtime/wire"
)

// fitTarget returns the type for a target that has refused the values in m.
func (c *checker) fitTarget(target *relax.Target, m *mend) *model.Type {
	if target.IsExtra() {
		if elem := c.fit(m.values, m.declared.Elem, 0); elem != model.Value {
			return elem.In(m.declared.Kind)
		}
		return model.Value
	}
	t := c.fit(m.values, m.declared, 0).Unwrapped()
	// If the type that fits is the one that has just failed, something else is wrong with the values,
	// such as a repeated key. A type that relax cannot spell, from the user's own code, is lost too.
	if t.Equal(target.Type()) || t.Leaf().Kind == model.Builtin && !relax.CanSpell(t.Leaf()) {
		return model.Value
	}
	return t
}

// fit returns the most specific type that accepts all the values, keeping as much of the declared
// type as it can. For example, if the spec says []Tag and the server sends one Tag, it returns Tag.
// The declared type may be nil. Whether a type accepts a value is always decided by decoding it.
func (c *checker) fit(values []wire.Value, declared *model.Type, depth int) *model.Type {
	const maxDepth = 8
	present := slices.DeleteFunc(slices.Clone(values), wire.Value.IsNull)
	t := model.Value
	if depth < maxDepth {
		t = c.fitPresent(present, declared.Unwrapped(), depth)
	}
	if len(present) < len(values) || declared != declared.Unwrapped() {
		return t.Optional()
	}
	return t
}

func (c *checker) fitPresent(values []wire.Value, declared *model.Type, depth int) *model.Type {
	all := func(test func(wire.Value) bool) bool {
		return !slices.ContainsFunc(values, func(v wire.Value) bool { return !test(v) })
	}
	allOf := func(kind wire.Kind) bool { return all(func(v wire.Value) bool { return v.Kind() == kind }) }
	if declared.Is(model.Defined) {
		declared = declared.Decl.Target
	}
	isContainer := declared != nil && declared.Elem != nil && !declared.Equal(model.Bytes)
	// inner is what the declared type says of the elements, whichever container the server uses.
	inner := declared
	if isContainer {
		inner = declared.Elem
	}
	switch isNested := isContainer || declared != nil && declared.Struct() != nil; {
	case len(values) == 0:
		return cmp.Or(declared, model.Value)
	case declared != nil && !isContainer && c.acceptsAll(declared, values):
		return declared
	case isNested && all(isPlaceholder) && !c.acceptsAll(declared, values):
		return model.Value // the declared type may well be right whenever there is a value
	case allOf(wire.KindArray):
		if declared.Is(model.Tuple) {
			inner = nil
		}
		return c.fit(elements(values), inner, depth+1).In(model.Slice)
	case isContainer && inner != model.Value && c.acceptsAll(inner.Unwrapped(), values) && (declared.Kind == model.Slice || !allOf(wire.KindObject)):
		return inner.Unwrapped()
	case allOf(wire.KindObject):
		return c.fitObjects(values, declared, inner, depth)
	case all(func(v wire.Value) bool { return v.Kind() < wire.KindArray }):
		return c.fitScalars(values, declared, allOf)
	}
	return model.Value
}

// isPlaceholder reports whether a value is one that servers send to mean "nothing", such as the []
// that PHP writes for an empty object.
func isPlaceholder(v wire.Value) bool {
	return slices.Contains([]string{`""`, "[]", "{}", "false"}, v.String())
}

// elements returns the items of arrays and the field values of objects.
func elements(values []wire.Value) (all []wire.Value) {
	for _, v := range values {
		if items, err := v.AsArray(); v.Kind() == wire.KindArray && err == nil {
			all = append(all, items...)
		} else if fields, err := v.AsObject(); err == nil {
			all = slices.AppendSeq(all, maps.Values(fields))
		}
	}
	return all
}

func (c *checker) fitScalars(values []wire.Value, declared *model.Type, allOf func(wire.Kind) bool) *model.Type {
	var candidates []*model.Type
	switch {
	case allOf(wire.KindBool):
		candidates = []*model.Type{model.Bool}
	case allOf(wire.KindNumber):
		candidates = []*model.Type{model.Int64, model.Float64, model.Decimal}
		if declared != nil && strings.HasPrefix(declared.Name, "float") {
			candidates = candidates[1:]
		}
	case declared == model.Date:
		candidates = []*model.Type{model.Time}
	case declared != nil && strings.Contains(declared.Name, "int"): // quoted numbers are numbers still
		candidates = []*model.Type{model.Int64, model.Float64}
	}
	for _, t := range append(candidates, model.String) {
		if c.acceptsAll(t, values) {
			return t
		}
	}
	return model.Value
}

// fitObjects prefers a map of the declared type, then another type of the spec, then a map of any
// values. It never makes up a struct, because its field names would come from the response.
func (c *checker) fitObjects(values []wire.Value, declared, inner *model.Type, depth int) *model.Type {
	fieldValues := elements(values)
	if declared != nil && declared.Kind == model.Map || inner != nil && inner.Unwrapped().Struct() != nil && c.acceptsAll(inner, fieldValues) {
		return c.fit(fieldValues, inner, depth+1).In(model.Map)
	}
	keys := map[string]bool{}
	for _, v := range values {
		fields, _ := v.AsObject()
		for key := range fields {
			keys[key] = true
		}
	}
	// A type fits if it declares every key, and has at most as many other fields. One key could match by chance.
	var best *model.Decl
	for _, d := range c.client.Types {
		if n := len(d.Fields); d.Form != model.Object || d.PatchOf != nil || len(keys) < 2 || n > 2*len(keys) || best != nil && n >= len(best.Fields) {
			continue
		}
		if countDeclared(d.Type(), keys) == len(keys) && !slices.ContainsFunc(values, func(v wire.Value) bool { return c.decode(d.Type(), v) != nil }) {
			best = d
		}
	}
	if best != nil {
		return best.Type()
	}
	return model.Value.In(model.Map)
}

func countDeclared[V any](t *model.Type, keys map[string]V) (n int) {
	for _, f := range t.JSONFields() {
		if _, ok := keys[f.WireName]; ok {
			n++
		}
	}
	return n
}

func (c *checker) decode(t *model.Type, v wire.Value) error {
	return c.options.Unmarshal([]byte(v.String()), c.types.of(t).New())
}

// acceptsAll ignores mismatches in the fields of t, which have corrections of their own. An object
// or a union can decode almost anything, so it must also declare at least half of a value's keys.
func (c *checker) acceptsAll(t *model.Type, values []wire.Value) bool {
	return !slices.ContainsFunc(values, func(v wire.Value) bool {
		if decoding, failed := errors.AsType[*wire.DecodeError](c.decode(t, v)); failed &&
			slices.ContainsFunc(decoding.Mismatches, func(m wire.Mismatch) bool { return m.Field == "" }) {
			return true
		}
		fields, _ := v.AsObject()
		return v.Kind() == wire.KindObject && len(t.JSONFields()) > 0 && 2*countDeclared(t, fields) < len(fields)
	})
}
