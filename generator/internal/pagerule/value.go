package pagerule

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// value is an input, or a field or header of the response, that may take part in paging.
type value struct {
	// fields lead to the value from the params, the body or the headers.
	fields []*model.Field
	// name is the value's plain name, and parent that of the object around it.
	name, parent string
}

func (v *value) field() *model.Field { return v.fields[len(v.fields)-1] }

func (v *value) path() []string {
	path := make([]string, len(v.fields))
	for i, f := range v.fields {
		path[i] = f.Wire
	}
	return path
}

func (v *value) inHeader() bool {
	return v.fields[0].Input != nil && v.fields[0].Input.In == model.InHeader
}

// location returns a response value's path in the body, or else its header. It accepts nil.
func (v *value) location() (path []string, header string) {
	switch {
	case v == nil:
		return nil, ""
	case v.inHeader():
		return nil, v.field().Wire
	}
	return v.path(), ""
}

// says reports whether the value's description matches.
func (v *value) says(prose *regexp.Regexp) bool {
	return prose.MatchString(strings.ToLower(v.field().Doc))
}

func (v *value) is(k kind) bool { return kindOf(v.field().Type)&k != 0 }

// kind is a set of JSON types.
type kind int

const (
	integer kind = 1 << iota
	fraction
	text
	instant
	boolean
	object
	list

	number = integer | fraction
	scalar = number | text
)

func kindOf(t *model.Type) kind {
	switch t = t.Present(); {
	case t == model.Value:
		return scalar | boolean | object
	case t == model.Time:
		return instant
	case t == model.String || t == model.Bytes:
		return text
	case t == model.Bool:
		return boolean
	case t == model.Decimal || t.Kind == model.Builtin && strings.HasPrefix(t.Name, "float"):
		return fraction
	case t.Kind == model.Builtin && strings.HasPrefix(strings.TrimPrefix(t.Name, "u"), "int"):
		return integer
	case t.Item() != nil:
		return list
	case t.Is(model.Object) || t.Kind == model.Map || t.Is(model.Union) && len(t.Decl.Fields) > maxVariants:
		return object
	}
	var k kind
	for _, variant := range t.Variants() {
		k |= kindOf(variant)
	}
	return k
}

// plain returns a name in lower case and without punctuation.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// plainHeader also drops the X- and a vendor's prefix, as in x-ms-continuation.
func plainHeader(name string) string {
	name = strings.ToLower(name)
	for _, prefix := range []string{"x-", "ms-", "amz-", "wp-", "opc-"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return plain(name)
}

// pattern selects values by name and type.
type pattern struct {
	name  *regexp.Regexp
	kinds kind
	// unless matches a description that shows the name to mean something else.
	unless *regexp.Regexp
}

func named(names string, kinds kind) pattern {
	return pattern{name: regexp.MustCompile("^(?:" + names + ")$"), kinds: kinds}
}

func (p pattern) except(prose string) pattern {
	p.unless = regexp.MustCompile(prose)
	return p
}

func (p pattern) matches(v *value) bool {
	return v.is(p.kinds) && p.name.MatchString(v.name) && (p.unless == nil || !v.says(p.unless))
}

// find returns the first value that matches the earliest pattern, or nil.
func find(values []value, patterns ...pattern) *value {
	for _, p := range patterns {
		if v := findFunc(values, p.matches); v != nil {
			return v
		}
	}
	return nil
}

func findFunc(values []value, matches func(*value) bool) *value {
	for i := range values {
		if matches(&values[i]) {
			return &values[i]
		}
	}
	return nil
}

// sortValues puts the shallowest first, so that no choice depends on the spec's order.
func sortValues(values []value) []value {
	slices.SortStableFunc(values, func(a, b value) int {
		return cmp.Or(cmp.Compare(len(a.fields), len(b.fields)), strings.Compare(a.name, b.name), strings.Compare(a.field().Key, b.field().Key))
	})
	return values
}

// fieldAt returns the type at a path of JSON names, or nil.
func fieldAt(t *model.Type, path []string) *model.Type {
	for _, name := range path {
		fields := t.JSONFields()
		i := slices.IndexFunc(fields, func(f *model.Field) bool { return f.Wire == name })
		if i < 0 {
			return nil
		}
		t = fields[i].Type
	}
	return t
}

// maxVariants is the size of the largest union that may be a page. A larger one is a
// family of records, whose fields would take long to gather for each operation.
const maxVariants = 8

func fieldsOf(t *model.Type) []value {
	if t.Is(model.Union) && len(t.Present().Decl.Fields) > maxVariants {
		return nil
	}
	var values []value
	for _, f := range t.JSONFields() {
		values = append(values, value{fields: []*model.Field{f}, name: plain(f.Wire)})
	}
	return values
}

const (
	// maxDepth is how many names the path of an input, a list or a signal may have.
	maxDepth = 4
	// maxValues bounds the search of a spec whose objects contain each other many times over.
	maxValues = 2000
)

// walk returns the given values, and the fields of those objects among them that enter accepts.
func walk(values []value, enter func(*value) bool) []value {
	for i := 0; i < len(values) && len(values) < maxValues; i++ {
		if v := values[i]; len(v.fields) < maxDepth && v.field().Type.Present().Struct() != nil && enter(&v) {
			for _, f := range fieldsOf(v.field().Type) {
				values = append(values, value{append(slices.Clip(v.fields), f.field()), f.name, v.name})
			}
		}
	}
	return sortValues(values)
}
