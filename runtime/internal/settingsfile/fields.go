package settingsfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Fields are the fields of a struct of settings.
type Fields struct {
	// Keys are their spellings in a file: "MaxRetries", "Tls", "Tls.File".
	Keys   []string
	values map[string]reflect.Value
}

// FieldsOf returns the fields of the struct that settings points to.
func FieldsOf(settings any) *Fields {
	f := &Fields{values: map[string]reflect.Value{}}
	f.index("", reflect.ValueOf(settings).Elem())
	return f
}

// IsSet reports whether the field with one of the Keys has a value.
func (f *Fields) IsSet(key string) bool { return !f.values[key].IsZero() }

func (f *Fields) index(prefix string, object reflect.Value) {
	for field, value := range object.Fields() {
		if field.Anonymous {
			f.index(prefix, value)
			continue
		}
		key := prefix + keyOf(field)
		f.values[key], f.Keys = value, append(f.Keys, key)
		if value.Kind() == reflect.Struct {
			f.index(key+".", value)
		}
	}
}

func keyOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return cmp.Or(name, field.Name)
}

// Defaults returns the settings that have the value of each default tag, which is JSON.
func Defaults[S any]() (settings S) {
	for field, value := range reflect.ValueOf(&settings).Elem().Fields() {
		if text, ok := field.Tag.Lookup("default"); ok {
			_ = json.Unmarshal([]byte(text), value.Addr().Interface()) // a test compares each with the docs
		}
	}
	return settings
}

// Or returns settings with each field that is unset taken from fallback. A nested
// struct counts as one field, unless it is embedded.
func Or[S any](settings, fallback S) S {
	fill(reflect.ValueOf(&settings).Elem(), reflect.ValueOf(fallback))
	return settings
}

func fill(to, from reflect.Value) {
	for i := range to.NumField() {
		switch value := to.Field(i); {
		case value.IsZero():
			value.Set(from.Field(i))
		case value.Kind() == reflect.Struct && to.Type().Field(i).Anonymous:
			fill(value, from.Field(i))
		}
	}
}

// CheckRanges reports each number in settings that lies outside the least and
// greatest value in its range tag.
func CheckRanges[S any](settings S, report func(key, problem string)) {
	checkRanges(reflect.ValueOf(settings), report)
}

func checkRanges(values reflect.Value, report func(key, problem string)) {
	for i := range values.NumField() {
		if values.Field(i).IsZero() {
			continue
		}
		field := values.Type().Field(i)
		if field.Anonymous {
			checkRanges(values.Field(i), report)
		}
		least, most, bounded := Range(field)
		if !bounded {
			continue
		}
		value := values.Field(i).Elem()
		if n := value.Convert(reflect.TypeFor[float64]()).Float(); !(n >= least && n <= most) {
			low, high := strconv.FormatFloat(least, 'f', -1, 64), strconv.FormatFloat(most, 'f', -1, 64)
			report(keyOf(field), fmt.Sprintf("%v is out of range; use a number from %s to %s", value, low, high))
		}
	}
}

// Range returns the least and greatest value in a field's range tag, if it has one.
func Range(field reflect.StructField) (least, most float64, bounded bool) {
	low, high, bounded := strings.Cut(field.Tag.Get("range"), ",")
	if bounded {
		least, _ = strconv.ParseFloat(low, 64)
		most, _ = strconv.ParseFloat(high, 64)
	}
	return least, most, bounded
}

// Match returns the known key that key spells in any letter case, or "".
func Match(key string, known []string) string {
	for _, name := range known {
		if strings.EqualFold(key, name) {
			return name
		}
	}
	return ""
}
