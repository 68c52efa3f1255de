package wire

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// FieldAt returns the value at a path of names in v, or nil if it is absent or null. A name is a
// model's field, declared or not, a key in a map or a [Value], or a Go field of a params struct.
// Only the runtime calls it.
func FieldAt(v any, path []string) any {
	at := indirect(reflect.ValueOf(v))
	for i := 0; i < len(path) && at.IsValid(); i++ {
		at = indirect(fieldOf(at, path[i]))
	}
	if !at.IsValid() {
		return nil
	}
	return at.Interface()
}

// indirect is layout.Indirect, but also returns the invalid value for an absent or null Value.
func indirect(v reflect.Value) reflect.Value {
	if v = layout.Indirect(v); v.IsValid() {
		if raw, ok := reflect.TypeAssert[Value](v); ok && raw.Kind() <= KindNull {
			return reflect.Value{}
		}
	}
	return v
}

// fieldOf returns the named field of v, or the invalid value.
func fieldOf(v reflect.Value, name string) reflect.Value {
	switch t := schema.Of(v.Type()); {
	case t.Kind == schema.Value:
		return reflect.ValueOf(v.Interface().(Value).field(name))
	case v.Kind() == reflect.Map && v.Type().Key() == reflect.TypeFor[string]():
		return v.MapIndex(reflect.ValueOf(name))
	case t.Kind == schema.Union:
		for _, variant := range t.Model().Fields {
			if set := indirect(v.Field(variant.Index)); set.IsValid() {
				return fieldOf(set, name)
			}
		}
		return fieldOf(v.Field(t.Model().Extra.Index), name)
	case t.IsModel():
		if f := t.Model().Field(name); f != nil {
			return v.Field(f.Index)
		}
		return fieldOf(v.Field(t.Model().Extra.Index), name)
	case t.Kind == schema.Custom:
		return customField(v, name)
	}
	return reflect.Value{}
}

// customField returns a Go field of a params struct, or a JSON field of a type that the user has
// chosen. Such a type may have unexported fields or any kind of key, so only its JSON is read.
func customField(v reflect.Value, name string) reflect.Value {
	if v.Kind() == reflect.Struct {
		if field, ok := v.Type().FieldByName(name); ok && field.IsExported() && len(field.Index) == 1 {
			return v.Field(field.Index[0])
		}
	}
	encoded, _ := ValueOf(v.Interface()) // a value that cannot be encoded has no fields
	return reflect.ValueOf(encoded.field(name))
}

// field returns one field of an object. It does not decode the others, so that an error in one of
// them cannot hide this field.
func (v Value) field(name string) Value {
	if v.Kind() != KindObject {
		return Value{}
	}
	s := v.scanner()
	if found, _ := s.Find(name); !found {
		return Value{}
	}
	text, _ := s.Raw()
	return Value{raw: &codec.RawValue{JSON: string(text), Times: v.raw.Times}}
}

// scanner returns a scanner for the text of v. That is valid JSON, so no step has a syntax error.
func (v Value) scanner() jsonscan.Scanner {
	return jsonscan.Scanner{Data: []byte(v.raw.Text()), Limit: codec.DepthLimit}
}

// WithField returns a copy of what params points to, with value at a path of declared names.
// It changes nothing that params refers to. Only the runtime calls it.
func WithField(params any, path []string, value Value) (any, error) {
	copied := reflect.New(reflect.TypeOf(params)).Elem()
	copied.Set(reflect.ValueOf(params))
	at := copied
	for _, name := range path {
		if kind := schema.Of(at.Type()).Kind; kind == schema.Pointer || kind == schema.Nullable {
			shared := layout.Elem(at)
			if at = layout.SetNewElem(at); shared.IsValid() {
				at.Set(shared)
			}
		}
		if at = fieldOf(at, name); !at.CanSet() {
			return nil, fmt.Errorf("%s has no field %s", copied.Type(), name)
		}
	}
	return copied.Interface(), value.Decode(at.Addr().Interface())
}

// QueryName returns the name in the query of the input at a path in the params, such as "page" or
// "page[cursor]", or "" if the input is not in the query. Only the runtime calls it.
func QueryName(params any, path []string) string {
	field, _ := reflect.TypeOf(params).Elem().FieldByName(path[0])
	name, _ := schema.ParseTag(field.Tag.Get("query"))
	if name != "" && len(path) > 1 {
		name += "[" + path[1] + "]"
	}
	return name
}

// Declares reports whether an object that t may hold has a field with one of the names, ignoring
// case. The type may be nil. Only the runtime calls it.
func Declares(t reflect.Type, names ...string) bool {
	return t != nil && slices.ContainsFunc(schema.Of(t).Accepts().Objects, func(m *schema.Model) bool {
		return slices.ContainsFunc(m.Fields, func(f schema.Field) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(f.Name, name) })
		})
	})
}

// Find returns the first value at a path in v that is not null and that matches, or the absent
// Value. In the path, a number is also the index of an item, "*" stands for any one field or item,
// and "**" for any number of them. Only the runtime calls it.
func Find(v Value, path []string, matches func(Value) bool) Value {
	f := finder{v.scanner(), path, matches}
	return f.find(f.addStep(nil, 0))
}

// finder reads the text once. With wildcards, a value can be at several steps of the path at once.
type finder struct {
	jsonscan.Scanner
	path    []string
	matches func(Value) bool
}

// addStep adds an index of the path to a sorted set, along with the indexes that "**" can skip to.
func (f *finder) addStep(steps []int, step int) []int {
	for ; ; step++ {
		if len(steps) == 0 || steps[len(steps)-1] < step {
			steps = append(steps, step)
		}
		if step == len(f.path) || f.path[step] != "**" {
			return steps
		}
	}
}

// find searches the next value, which the given steps of the path have reached.
func (f *finder) find(steps []int) Value {
	first := f.Peek()
	if len(steps) > 0 && steps[len(steps)-1] == len(f.path) {
		text, _ := f.Raw()
		if found := rawValue(string(text)); !found.IsNull() && f.matches(found) {
			return found
		}
		return Value{}
	}
	if len(steps) == 0 || first != '{' && first != '[' {
		_ = f.Skip()
		return Value{}
	}
	var childSteps []int
	var index [20]byte
	more, _ := f.Open()
	for i := int64(0); more; i++ {
		var name []byte
		if first == '[' {
			name = strconv.AppendInt(index[:0], i, 10)
		} else {
			name, _ = f.KeyOrNil()
		}
		childSteps = childSteps[:0]
		for _, step := range steps {
			switch f.path[step] {
			case "**":
				childSteps = f.addStep(childSteps, step)
			case "*", string(name):
				childSteps = f.addStep(childSteps, step+1)
			}
		}
		if found := f.find(childSteps); !found.IsZero() {
			return found
		}
		more, _ = f.Next(first + 2) // the closing bracket
	}
	return Value{}
}
