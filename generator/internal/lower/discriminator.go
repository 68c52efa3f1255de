package lower

import (
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

func (l *lowerer) discriminator(m *merged) *openapi3.Discriminator {
	for _, s := range slices.Backward(m.parts) {
		if s.Discriminator != nil {
			return s.Discriminator
		}
	}
	return nil
}

func (l *lowerer) discriminatesBy(m *merged, name string) bool {
	d := l.discriminator(m)
	return d != nil && d.PropertyName == name
}

// mapped returns the schema that a discriminator's value maps to.
func (l *lowerer) mapped(d *openapi3.Discriminator, value string) *schema {
	return l.mappingTarget(d.Mapping[value].Ref)
}

// defaultMapped returns the schema of a discriminator's defaultMapping, or nil.
func (l *lowerer) defaultMapped(d *openapi3.Discriminator) *schema {
	if key, ok := d.Extensions[spec.DefaultMappingKey].(string); ok {
		return l.mappingTarget(key)
	}
	return nil
}

// allMapped returns the schemas that a discriminator names, its default last.
func (l *lowerer) allMapped(d *openapi3.Discriminator) []*schema {
	var all []*schema
	for _, value := range sortedKeys(d.Mapping) {
		all = append(all, l.mapped(d, value))
	}
	if s := l.defaultMapped(d); s != nil {
		all = append(all, s)
	}
	return all
}

func (l *lowerer) mappingTarget(key string) *schema {
	s := l.doc.Components.Schemas[key].Value
	if len(s.AllOf) == 1 && l.place(s).Reference && !l.isNamed(s) {
		return s.AllOf[0].Value
	}
	return s
}

// ownDiscriminator returns the discriminator that a schema declares rather than inherits.
func (l *lowerer) ownDiscriminator(s *schema) *openapi3.Discriminator {
	d := s.Discriminator
	for _, ref := range s.AllOf {
		if d == nil && ref.Ref == "" {
			d = ref.Value.Discriminator
		}
	}
	return d
}

// findSubtypes notes, for each base with a discriminator, the named schemas that extend it.
func (l *lowerer) findSubtypes() {
	l.subtypes = map[*spec.Place][]*schema{}
	for _, named := range l.doc.Named {
		if len(named.Schema.AllOf) == 0 || !l.isSubtype(named.Schema) {
			continue
		}
		for _, base := range l.merge(named.Schema).parts {
			if base != named.Schema && l.isNamed(base) && l.ownDiscriminator(base) != nil {
				l.subtypes[l.place(base)] = append(l.subtypes[l.place(base)], named.Schema)
			}
		}
	}
}

// isPolymorphic reports whether a value of schema s may be one of its subtypes.
func (l *lowerer) isPolymorphic(s *schema) bool {
	d := l.ownDiscriminator(s)
	if d == nil {
		return false
	}
	if len(l.subtypes[l.place(s)]) > 0 {
		return true
	}
	// Some specs repeat the base's whole mapping in each subtype, which does not make it a base.
	bases := l.merge(s).parts
	for value := range d.Mapping {
		if slices.Contains(bases, l.mapped(d, value)) {
			return false
		}
	}
	return slices.ContainsFunc(l.allMapped(d), func(target *schema) bool { return !slices.Contains(bases, target) })
}

// subtypeUnion returns the union of a base and all its subtypes.
func (l *lowerer) subtypeUnion(at *spec.Place, m *merged, base *schema) goType {
	d := l.declareSchema(model.Union, at, m)
	d.Target = model.Value
	l.pending = append(l.pending, func() {
		var variants []variant
		for _, s := range append([]*schema{base}, l.subtypes[l.place(base)]...) {
			variants = append(variants, l.subtypeVariant(at, s))
		}
		variants[0].isBase = true
		variants = l.addMappedVariants(at, variants, l.ownDiscriminator(base))
		l.setDiscriminatorValues(d, variants, m)
		l.setVariants(d, variants)
	})
	return goType{typ: d.Type()}
}

// subtypeVariant returns the variant for values of exactly schema s. If s has subtypes, their union
// takes the name of s, and the struct for s itself gets the suffix Base, as in Pet and PetBase.
func (l *lowerer) subtypeVariant(union *spec.Place, s *schema) variant {
	v := variant{label: l.label(s), schema: s, typedSchema: typedSchema{merged: l.merge(s)}}
	if !l.isPolymorphic(s) || len(v.choices) > 0 {
		v.goType = l.typeOf(union.Child(spec.RoleVariant, v.label), v.merged, []*schema{s}, "")
		return v
	}
	at := l.place(s).Child(spec.RoleVariant, "Base")
	v.goType = l.buildOnce(l.typeID([]*schema{s}, "base"), at, false, func(*typeEntry) goType { return l.objectStruct(at, v.merged) })
	return v
}

// addMappedVariants adds a variant for each schema that only the mapping mentions.
func (l *lowerer) addMappedVariants(union *spec.Place, variants []variant, d *openapi3.Discriminator) []variant {
	listed := map[*spec.Place]bool{union: true}
	for _, v := range variants {
		listed[l.place(v.schema)] = true
	}
	for _, s := range l.allMapped(d) {
		if !listed[l.place(s)] {
			listed[l.place(s)] = true
			variants = append(variants, l.subtypeVariant(union, s))
		}
	}
	return variants
}

// setDiscriminatorValues finds the values of the discriminator that select each variant: those in a
// mapping, or else those that the variant's schema allows, or else the variant's name.
func (l *lowerer) setDiscriminatorValues(d *model.Decl, variants []variant, m *merged) {
	own := l.discriminator(m)
	d.Discriminator = own.PropertyName

	// A subtype's mapping adds to its base's.
	mapped, taken := map[*spec.Place][]string{}, map[string]bool{}
	discriminators := []*openapi3.Discriminator{own}
	for _, v := range variants {
		if sub := l.ownDiscriminator(v.schema); sub != nil && sub.PropertyName == own.PropertyName {
			discriminators = append(discriminators, sub)
		}
	}
	for _, each := range discriminators {
		for _, value := range sortedKeys(each.Mapping) {
			if target := l.place(l.mapped(each, value)); !taken[value] {
				mapped[target], taken[value] = append(mapped[target], value), true
			}
		}
	}

	implied := make([][]string, len(variants))
	claims := map[string]int{}
	fallback := l.defaultMapped(own)
	for i, v := range variants {
		variants[i].fallback = fallback != nil && l.place(fallback) == l.place(v.schema)
		if variants[i].when = mapped[l.place(v.schema)]; variants[i].when == nil {
			implied[i] = l.impliedValues(variants[i], own.PropertyName)
			for _, value := range implied[i] {
				claims[value]++
			}
		}
	}
	for i, values := range implied {
		values = slices.DeleteFunc(values, func(value string) bool { return taken[value] })
		// A variant that shares a value is told apart by its fields instead.
		if len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return claims[value] > 1 }) {
			variants[i].when = values
		}
	}
}

func (l *lowerer) impliedValues(v variant, property string) []string {
	for _, keyword := range []string{"x-ms-discriminator-value", "x-discriminator-value"} {
		if n := l.rawKeyword(v.schema, keyword); n.Scalar() {
			return []string{n.Text}
		}
	}
	var values []string
	for _, n := range l.merge(v.merged.properties()[property]...).enum {
		values = append(values, n.String())
	}
	// The fallback needs no value, so a request must not make one up from its name.
	unnamed := v.fallback && !v.requires(property)
	if unnamed || !l.isNamed(v.schema) || len(v.choices) > 0 {
		return values
	}
	if values == nil || slices.Contains(values, v.label) {
		return []string{v.label}
	}
	return values
}

// fillDiscriminators gives each variant's discriminator field a default, so that it is also set
// when the subtype is sent outside a union. A field on which unions disagree gets none.
func fillDiscriminators(types []*model.Decl) {
	values := map[*model.Field]string{}
	for _, union := range types {
		for _, variant := range union.Fields {
			if variant.When == nil {
				continue
			}
			if d := variant.Type.Unwrapped().Struct(); d != nil {
				// The union fills in a discriminator that its variant has no field for.
				d.RequiredKeys = slices.DeleteFunc(d.RequiredKeys, func(key string) bool { return key == union.Discriminator })
			}
			for _, f := range objectFields(variant.Type) {
				isString := f.Type == model.String || f.Type.Decl != nil && f.Type.Decl.Target == model.String
				if f.WireName != union.Discriminator || !f.Required || f.Const != "" || !isString {
					continue
				}
				if other, seen := values[f]; seen && other != variant.When[0] {
					f.Default = ""
				} else if !seen {
					values[f], f.Default = variant.When[0], tree.Quote(variant.When[0])
				}
			}
		}
	}
}
