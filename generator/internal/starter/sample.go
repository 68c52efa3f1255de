package starter

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// Sample returns a Go string with the JSON of a small record, for the test.
func (p *program) Sample() (string, error) {
	var cursor []string
	if p.Op.Paging != nil {
		cursor = p.Op.Paging.Last
	}
	value, _ := sampler{}.value(p.Record, cursor)
	return goString(value)
}

// Wrapper returns a Go string with the JSON of a result whose ListField is yet to be filled.
func (p *program) Wrapper() (string, error) {
	value, _ := sampler{}.value(p.Op.Result, []string{p.ListField.WireName})
	return goString(value)
}

func goString(value any) (string, error) {
	text, err := json.Marshal(value)
	if strconv.CanBackquote(string(text)) {
		return "`" + string(text) + "`", err
	}
	return strconv.Quote(string(text)), err
}

// A sampler makes up values. It holds the types that it is within, so that it ends.
type sampler map[*model.Decl]bool

// value returns a value that has the required fields and the field at path. It reports false if the
// value would have to contain itself.
func (s sampler) value(t *model.Type, path []string) (any, bool) {
	switch {
	case t.Kind == model.Nullable:
		value, _ := s.value(t.Elem, path)
		return value, true
	case t.Kind == model.Pointer:
		return s.value(t.Elem, path)
	case t == model.Bytes:
		return []byte("example"), true
	case t.Kind == model.Slice:
		return []any{}, true
	case t.Kind == model.Map:
		return map[string]any{}, true
	case t.Kind == model.Named:
		return s.named(t.Decl, path)
	case t == model.Time:
		return "2026-01-01T00:30:00Z", true // within the test's range
	case t == model.Date:
		return "2026-01-01", true
	case t == model.Bool:
		return true, true
	case t == model.Decimal, isNumber(t):
		return 1, true
	case t == model.Value && len(path) > 0:
		value, _ := s.value(t, path[1:])
		return map[string]any{path[0]: value}, true
	case t == model.Value && len(s) == 0:
		return map[string]any{"id": "example"}, true
	}
	return "example", true
}

func (s sampler) named(d *model.Decl, path []string) (any, bool) {
	if s[d] {
		return nil, false
	}
	s[d] = true
	defer delete(s, d)
	switch {
	case d.Form == model.Object:
		return s.object(d, path)
	case d.Form == model.Union:
		return s.variant(d, path)
	case d.Form == model.Tuple:
		items := make([]any, len(d.Fields))
		for i, f := range d.Fields {
			items[i], _ = s.value(f.Type, nil)
		}
		return items, true
	case d.Form == model.Enum && len(d.Values) > 0 && d.Target == model.String:
		return d.Values[0].Value, true
	case d.Form == model.Enum && len(d.Values) > 0:
		return json.RawMessage(d.Values[0].Value), true
	}
	return s.value(d.Target, path)
}

func (s sampler) object(d *model.Decl, path []string) (any, bool) {
	object, complete := map[string]any{}, true
	add := func(f *model.Field, path []string) {
		value, ok := s.value(f.Type, path)
		if f.Const != "" {
			value = json.RawMessage(f.Const)
		}
		object[f.WireName], complete = value, complete && ok
	}
	for _, f := range d.Fields {
		if len(path) > 0 && f.WireName == path[0] {
			add(f, path[1:])
		} else if f.Required && !f.WriteOnly {
			add(f, nil)
		}
	}
	for _, key := range d.RequiredKeys {
		if object[key] = "example"; d.Target != nil && d.Target.Kind == model.Map {
			object[key], _ = s.value(d.Target.Elem, nil)
		}
	}
	// An empty record would prove little. One that has only an error is taken for a failure.
	if i := slices.IndexFunc(d.Fields, func(f *model.Field) bool {
		return isSimple(f.Type.Unwrapped()) && f.Type.Item() == nil && !f.WriteOnly && !strings.Contains(strings.ToLower(f.WireName), "error")
	}); len(object) == 0 && i >= 0 {
		add(d.Fields[i], nil)
	}
	return object, complete
}

func (s sampler) variant(d *model.Decl, path []string) (any, bool) {
	for _, f := range d.Fields {
		value, ok := s.value(f.Type, path)
		if !ok {
			continue
		}
		if object, isObject := value.(map[string]any); isObject && d.Discriminator != "" && len(f.When) > 0 {
			// A discriminator that is a number or a boolean keeps its type.
			if old, has := object[d.Discriminator]; has && !isJSONString(old) && json.Valid([]byte(f.When[0])) {
				object[d.Discriminator] = json.RawMessage(f.When[0])
			} else {
				object[d.Discriminator] = f.When[0]
			}
		}
		return value, true
	}
	return nil, false
}

func isJSONString(value any) bool {
	text, _ := json.Marshal(value) // goString reports a value that cannot be encoded
	return strings.HasPrefix(string(text), `"`)
}
