package configfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sturdy/sturdy/internal/spelling"
)

// readSettings reads the author's own settings. Its errors never quote a value.
func (f *File) readSettings(path string, raw json.RawMessage, settings any) error {
	err := jsonv2.Unmarshal(raw, settings, jsonv2.RejectUnknownMembers(true), jsonv2.MatchCaseInsensitiveNames(true),
		jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
			jsonv2.UnmarshalFunc(func(value []byte, secret *Secret) error {
				err := json.Unmarshal(value, (*string)(secret))
				f.Secrets.add(string(*secret))
				return err
			}),
			jsonv2.UnmarshalFunc(func(value []byte, d *time.Duration) (err error) {
				var text *string
				if err = json.Unmarshal(value, &text); err == nil && text != nil {
					*d, err = time.ParseDuration(*text)
				}
				return err
			}))))
	at := func(p jsontext.Pointer) string {
		return strings.Join(append([]string{path}, slices.Collect(p.Tokens())...), ".")
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("%s: it is set twice", at(e.JSONPointer))
	}
	e, ok := errors.AsType[*jsonv2.SemanticError](err)
	switch {
	case !ok || e.GoType == nil:
		return Prefix(path+": ", err)
	case errors.Is(err, jsonv2.ErrUnknownName):
		return fmt.Errorf("%s: unknown setting%s", at(e.JSONPointer), spelling.Suggest(e.JSONPointer.LastToken(), fieldNames(e.GoType)))
	}
	return fmt.Errorf("%s: %s", at(e.JSONPointer), describe(e))
}

func fieldNames(t reflect.Type) (names []string) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		} else if field.IsExported() {
			names = append(names, field.Name)
		}
	}
	return names
}

// describe says what a setting should have been.
func describe(e *jsonv2.SemanticError) string {
	t := e.GoType
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return `want a duration such as "90s" or "5m"`
	case t == reflect.TypeFor[time.Time]():
		return `want a time with its zone, such as "2026-01-31T00:00:00Z"`
	case t != reflect.TypeFor[Secret]() && reflect.PointerTo(t).NumMethod() > 0 && e.Err != nil:
		return e.Err.Error() // from the type's own method
	case t.Kind() == reflect.String:
		return "want a string"
	case t.Kind() == reflect.Bool:
		return "want true or false"
	case zero.CanInt() || zero.CanUint():
		return "want a whole number that fits " + t.Kind().String()
	case zero.CanFloat():
		return "want a number"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "want a list"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "want an object"
	}
	return "a setting of the type " + t.String() + " cannot be read from JSON"
}
