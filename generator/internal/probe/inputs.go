package probe

import (
	"fmt"
	"io"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/wire"
)

// inputs are the values for one call.
type inputs struct {
	values map[*model.Field]wire.Value
	// guessed says that some value is not known to be valid, so the call may rightly fail.
	guessed bool
}

// with returns a copy that has one more value, which counts as a guess.
func (in inputs) with(f *model.Field, v wire.Value) inputs {
	values := map[*model.Field]wire.Value{}
	maps.Copy(values, in.values)
	values[f] = v
	return inputs{values, true}
}

// params returns a pointer to a params struct with the values.
func (in inputs) params(op *model.Operation) (any, error) {
	const depth = 4 // the params, a body, and the objects in it that a paging rule may set a field of
	params := reflect.New(requestType(op.Params.Type(), depth))
	for f, v := range in.values {
		if err := setInput(params.Elem().FieldByName(f.Name), v); err != nil {
			return nil, fmt.Errorf("the value for %s does not fit: %w", inputName(f), err)
		}
	}
	return params.Interface(), nil
}

// setInput also accepts one item for a list, and JSON in a string, as a command line gives it.
func setInput(field reflect.Value, v wire.Value) error {
	text, _ := v.AsString()
	if field.Type() == reflect.TypeFor[io.Reader]() {
		field.Set(reflect.ValueOf(strings.NewReader(text)))
		return nil
	}
	target := field.Addr().Interface()
	parsed, parseErr := wire.ParseValue(text)
	if v.Kind() == wire.KindString && parseErr == nil && parsed.Kind() >= wire.KindArray && parsed.Decode(target) == nil {
		return nil
	}
	err := v.Decode(target)
	if err != nil && wire.Unmarshal([]byte("["+v.String()+"]"), target) == nil {
		return nil
	}
	return err
}

func inputName(f *model.Field) string {
	if f.Input.In == model.InBody {
		return strings.ToLower(f.Name[:1]) + f.Name[1:]
	}
	return f.WireName
}

// keysOf returns the keys under which a user may give an input, the most specific first.
func keysOf(op *model.Operation, f *model.Field) (keys []string) {
	for _, name := range namesOf(op) {
		keys = append(keys, name+"."+inputName(f))
	}
	return append(keys, inputName(f))
}

// A valueSource finds values for inputs: those that the user gave, those in earlier responses, and
// the spec's examples, in that order.
type valueSource struct {
	given map[string]wire.Value
	// items holds the first items of each list, by the path that it was read from.
	items map[string][]wire.Value
	// fields holds the first values of each field in those items, by its normalized name. A field is
	// also there under its list's name, so the id of an item of /tags is "tagid" too.
	fields map[string][]wire.Value
}

const maxChoices = 3

func (s *valueSource) hasSuccesses() bool { return s.items != nil }

// inputsFor returns up to maxChoices sets of inputs, or the name of an input that has no value.
func (s *valueSource) inputsFor(op *model.Operation) (choices []inputs, lacking string) {
	choices = []inputs{{}}
	// Path parameters go from left to right, since the list that holds an ID lies under the IDs before it.
	position := func(f *model.Field) int { return strings.Index(op.Path+"{"+f.WireName+"}", "{"+f.WireName+"}") }
	for _, f := range slices.SortedStableFunc(slices.Values(op.Params.Fields), func(a, b *model.Field) int { return position(a) - position(b) }) {
		var known, guessed []inputs
		for _, in := range choices {
			values, certain := s.valuesFor(op, f, in)
			for _, v := range values {
				next := in.with(f, v)
				if next.guessed = in.guessed || !certain; certain {
					known = append(known, next)
				} else {
					guessed = append(guessed, next)
				}
			}
		}
		switch {
		case known != nil:
			choices = known[:min(len(known), maxChoices)]
		case guessed != nil:
			choices = guessed[:min(len(guessed), maxChoices)]
		case f.Required && f.Const == "":
			return nil, inputName(f)
		}
	}
	return choices, ""
}

// valuesFor reports whether the values are known to be valid. An optional input gets only the user's.
func (s *valueSource) valuesFor(op *model.Operation, f *model.Field, earlier inputs) (values []wire.Value, certain bool) {
	for _, key := range keysOf(op, f) {
		if v, ok := s.given[key]; ok {
			return []wire.Value{v}, true
		}
	}
	// Without $top, many OData services return a whole table in one response.
	if p := op.Paging; p != nil && p.Style == model.ODataStyle && len(p.Limit) == 1 && f == p.Limit[0] {
		const mostItems = 100
		top, _ := wire.ValueOf(mostItems)
		return []wire.Value{top}, true
	}
	// A write goes only where the user says. An ID from a response would point it at real data.
	if !f.Required || f.Const != "" || !onlyReads(op) {
		return nil, false
	}
	fits := func(v wire.Value) bool { return setInput(reflect.New(requestType(f.Type, 1)).Elem(), v) == nil }
	add := func(found ...wire.Value) {
		for _, v := range found {
			if fits(v) && !mayChooseAction(f, v) && !slices.ContainsFunc(values, func(w wire.Value) bool { return w.String() == v.String() }) {
				values = append(values, v)
			}
		}
	}
	if before, _, inPath := strings.Cut(op.Path, "{"+f.WireName+"}"); inPath && f.Input.In == model.InPath {
		for _, item := range s.items[listPath(before, earlier)] {
			add(idsIn(item, f.WireName)...)
		}
	}
	add(s.fields[spelling.Normalize(f.WireName)]...)
	for _, example := range f.Input.Examples {
		if v, err := wire.ParseValue(example); err == nil {
			add(v)
		}
	}
	if values == nil {
		add(plainValue(f)...)
	}
	return values, false
}

// listPath returns the path of the list that a path starts with: "/tags" for "/tags/" and for "/tags('".
func listPath(template string, in inputs) string {
	if i := strings.LastIndexByte(template, '('); i > strings.LastIndexAny(template, "/)") {
		template = template[:i]
	}
	for f, v := range in.values {
		if f.Input.In == model.InPath {
			template = strings.ReplaceAll(template, "{"+f.WireName+"}", v.String())
		}
	}
	return strings.TrimRight(template, "/")
}

// idsIn returns the field of a list's item that most likely is the path parameter with that name.
// For indexUid, the best is a field indexUid, then one whose name ends it, such as uid, then a usual ID.
func idsIn(item wire.Value, name string) []wire.Value {
	if item.Kind() != wire.KindObject {
		return []wire.Value{item}
	}
	fields, _ := item.AsObject()
	var best []wire.Value
	bestRank, name := 0, spelling.Normalize(name)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		normal := spelling.Normalize(key)
		rank := 1 + slices.Index([]string{"name", "slug", "key", "uuid", "uid", "id"}, normal)
		if len(normal) > 1 && strings.HasSuffix(name, normal) && !secretName.MatchString(key) {
			rank = 10 + len(normal)
		}
		if isID(key, fields[key]) && rank > bestRank {
			best, bestRank = []wire.Value{fields[key]}, rank
		}
	}
	return best
}

// isID reports whether a field's value may go into a URL. A secret may not, since the server would log it.
func isID(key string, v wire.Value) bool {
	text, _ := v.AsString()
	return (v.Kind() == wire.KindNumber || v.Kind() == wire.KindString && text != "") && !redact.IsSecretParam(key, text)
}

var endName = regexp.MustCompile(`(?i)^to|end|until|before|max`)

// plainValue returns a value for a type of which any value is likely to do.
func plainValue(f *model.Field) []wire.Value {
	var v any
	switch t, now := f.Type.Unwrapped(), time.Now().Truncate(time.Second); {
	case t == model.Time && endName.MatchString(f.WireName):
		v = now
	case t == model.Time:
		v = now.Add(-time.Hour)
	case t == model.Date:
		v = wire.DateOf(now)
	case t == model.Bool:
		v = false
	case strings.HasPrefix(t.Name, "int") || strings.HasPrefix(t.Name, "float"):
		v = 1
	case f.Input.In == model.InBody && t.Is(model.Object):
		v = map[string]string{}
	default:
		return nil
	}
	value, _ := wire.ValueOf(v) // each of these encodes
	return []wire.Value{value}
}

// learn keeps the values in a response, for later calls.
func (s *valueSource) learn(op *model.Operation, from success) {
	if s.items == nil {
		s.items, s.fields = map[string][]wire.Value{}, map[string][]wire.Value{}
	}
	body, _ := wire.ParseValue(string(from.body)) // anything else has no values
	items, _ := from.items()
	items = slices.Clone(items[:min(len(items), maxChoices)])
	template, _, _ := strings.Cut(op.Path, "?")
	s.items[listPath(template, from.inputs)] = items
	list := spelling.Normalize(path.Base(template))
	for _, item := range append(items, body) {
		fields, _ := item.AsObject()
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			name := spelling.Normalize(key)
			for _, name := range []string{name, strings.TrimSuffix(list, "s") + name, strings.TrimSuffix(list, "es") + name} {
				if isID(key, fields[key]) && len(s.fields[name]) < maxChoices && !secretName.MatchString(key) {
					s.fields[name] = append(s.fields[name], fields[key])
				}
			}
		}
	}
}

// secretName matches names that only hint at a secret, such as tokenId. An error message may show
// their values, but the probe has no need to take the risk.
var secretName = regexp.MustCompile(`(?i)passw|secret|token|^(api_?)?key$`)
