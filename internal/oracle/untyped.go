package oracle

import (
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// untypedParts finds the declared parts of a value that ended up in Extra, Unknown or a wire.Value.
// A round trip alone would pass a model that kept everything in Extra.
func (d *document) untypedParts(path string, schemas []*schema, want any, v reflect.Value) []*mismatch {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if want == nil || !v.IsValid() {
		return nil
	}
	if isRaw(v.Type()) || v.Kind() == reflect.Map && isRaw(v.Type().Elem()) {
		if all := d.applicableSchemas(schemas, want); declaresPartOf(all, want) {
			return []*mismatch{{path, raw, want, want, all}}
		}
		return nil
	}
	var found []*mismatch
	object, _ := want.(map[string]any)
	list, _ := want.([]any)
	switch {
	case strings.HasPrefix(v.Type().Name(), "Nullable[") && v.Type().PkgPath() == reflect.TypeFor[wire.Value]().PkgPath():
		return d.untypedParts(path, schemas, want, v.MethodByName("Get").Call(nil)[0])
	case v.Kind() == reflect.Slice && v.Len() == len(list):
		all := d.applicableSchemas(schemas, want)
		for i := range list {
			found = append(found, d.untypedParts(path+"["+strconv.Itoa(i)+"]", itemSchemas(all, i), list[i], v.Index(i))...)
		}
	case v.Kind() == reflect.Map:
		all := d.applicableSchemas(schemas, want)
		for _, name := range sortedKeys(object) {
			value := v.MapIndex(reflect.ValueOf(name))
			found = append(found, d.untypedParts(path+"."+name, fieldSchemas(all, name), object[name], value)...)
		}
	case v.Kind() == reflect.Struct:
		return d.untypedPartsOfStruct(path, schemas, want, v)
	}
	return found
}

func (d *document) untypedPartsOfStruct(path string, schemas []*schema, want any, v reflect.Value) []*mismatch {
	var found []*mismatch
	all := d.applicableSchemas(schemas, want)
	object, _ := want.(map[string]any)
	list, _ := want.([]any)
	for field, value := range v.Fields() {
		role, _, _ := strings.Cut(field.Tag.Get("wire"), ",")
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if escaped, ok := strings.CutPrefix(role, "name="); ok {
			name, _ = url.PathUnescape(escaped)
		}
		switch i := field.Index[0]; {
		case !field.IsExported() || value.IsZero():
		case role == "unknown":
			found = append(found, &mismatch{path, unknown, want, want, all})
		case role == "variant":
			found = append(found, d.untypedParts(path, schemas, want, value)...)
		case role == "item" && i < len(list):
			found = append(found, d.untypedParts(path+"["+strconv.Itoa(i)+"]", itemSchemas(all, i), list[i], value)...)
		case role == "extra":
			for _, name := range sortedKeys(object) {
				kept := value.MapIndex(reflect.ValueOf(name))
				if kept.IsValid() && propertySchemas(all, name) != nil {
					found = append(found, &mismatch{path + "." + name, extra, object[name], object, all})
				} else {
					found = append(found, d.untypedParts(path+"."+name, additionalSchemas(all), object[name], kept)...)
				}
			}
		default:
			found = append(found, d.untypedParts(path+"."+name, propertySchemas(all, name), object[name], value)...)
		}
	}
	return found
}

func isRaw(t reflect.Type) bool { return t == reflect.TypeFor[wire.Value]() }

// declaresPartOf reports whether the schemas declare any of the value's fields, or its items' type.
func declaresPartOf(all []*schema, value any) bool {
	if _, ok := value.([]any); ok {
		return slices.ContainsFunc(flatten(itemSchemas(all, 0), nil), func(s *schema) bool { return !s.Type.IsEmpty() })
	}
	object, _ := value.(map[string]any)
	return slices.ContainsFunc(sortedKeys(object), func(name string) bool { return propertySchemas(all, name) != nil })
}
