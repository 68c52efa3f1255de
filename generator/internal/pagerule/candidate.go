package pagerule

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/spelling"
)

// candidate is an input, a response field or a response header that may take part in paging.
type candidate struct {
	// fields lead to the candidate from the params, the response body or the response headers.
	fields []*model.Field
	// name is the candidate's folded name, and parent is that of the object around it.
	name, parent string
}

func (v *candidate) field() *model.Field { return v.fields[len(v.fields)-1] }

func (v *candidate) path() []string {
	path := make([]string, len(v.fields))
	for i, f := range v.fields {
		path[i] = f.WireName
	}
	return path
}

func (v *candidate) inHeader() bool {
	return v.fields[0].Input != nil && v.fields[0].Input.In == model.InHeader
}

// location returns a response field's path or a response header's name. It accepts a nil receiver.
func (v *candidate) location() (path []string, header string) {
	switch {
	case v == nil:
		return nil, ""
	case v.inHeader():
		return nil, v.field().WireName
	}
	return v.path(), ""
}

// docMatches reports whether the candidate's doc text, in lower case, matches a pattern.
func (v *candidate) docMatches(doc *regexp.Regexp) bool {
	return doc.MatchString(strings.ToLower(v.field().Doc))
}

func (v *candidate) is(k kind) bool { return kindOf(v.field().Type)&k != 0 }

// kind is a set of JSON types.
type kind int

const (
	integer kind = 1 << iota
	float
	text
	timestamp
	boolean
	object
	list

	number = integer | float
	scalar = number | text
)

func kindOf(t *model.Type) kind {
	switch t = t.Unwrapped(); {
	case t == model.Value:
		return scalar | boolean | object
	case t == model.Time:
		return timestamp
	case t == model.String || t == model.Bytes:
		return text
	case t == model.Bool:
		return boolean
	case t == model.Decimal || t.Kind == model.Builtin && strings.HasPrefix(t.Name, "float"):
		return float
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

// foldHeader folds a header's name, and drops "X-" and vendor prefixes, as in x-ms-continuation.
func foldHeader(name string) string {
	name = strings.ToLower(name)
	for _, prefix := range []string{"x-", "ms-", "amz-", "wp-", "opc-"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return spelling.Fold(name)
}

// pattern selects candidates by name and type.
type pattern struct {
	name  *regexp.Regexp
	kinds kind
	// unless matches doc text which shows that the name means something else.
	unless *regexp.Regexp
}

func named(names string, kinds kind) pattern {
	return pattern{name: regexp.MustCompile("^(?:" + names + ")$"), kinds: kinds}
}

func (p pattern) except(doc string) pattern {
	p.unless = regexp.MustCompile(doc)
	return p
}

func (p pattern) matches(v *candidate) bool {
	return v.is(p.kinds) && p.name.MatchString(v.name) && (p.unless == nil || !v.docMatches(p.unless))
}

// find returns the first candidate that matches the earliest pattern, or nil.
func find(candidates []candidate, patterns ...pattern) *candidate {
	for _, p := range patterns {
		if v := findFunc(candidates, p.matches); v != nil {
			return v
		}
	}
	return nil
}

func findFunc(candidates []candidate, matches func(*candidate) bool) *candidate {
	for i := range candidates {
		if matches(&candidates[i]) {
			return &candidates[i]
		}
	}
	return nil
}

// maxVariants is the size of the largest union that may be a page. A larger union is a hierarchy of
// record types, and collecting all their fields for each operation would be slow.
const maxVariants = 8

func fieldsOf(t *model.Type) []candidate {
	if t.Is(model.Union) && len(t.Unwrapped().Decl.Fields) > maxVariants {
		return nil
	}
	var candidates []candidate
	for _, f := range t.JSONFields() {
		candidates = append(candidates, candidate{fields: []*model.Field{f}, name: spelling.Fold(f.WireName)})
	}
	return candidates
}

const (
	// maxDepth is the most names in the path of a candidate.
	maxDepth = 4
	// maxCandidates bounds the search in a spec whose objects contain each other many times over.
	maxCandidates = 2000
)

// walk returns the given candidates and, recursively, the fields of the objects that enter accepts.
// It sorts them by depth and name, so that no choice depends on the order in the spec.
func walk(candidates []candidate, enter func(*candidate) bool) []candidate {
	for i := 0; i < len(candidates) && len(candidates) < maxCandidates; i++ {
		if v := candidates[i]; len(v.fields) < maxDepth && v.field().Type.Unwrapped().Struct() != nil && enter(&v) {
			for _, f := range fieldsOf(v.field().Type) {
				candidates = append(candidates, candidate{append(slices.Clip(v.fields), f.field()), f.name, v.name})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(len(a.fields)-len(b.fields), strings.Compare(a.name, b.name), strings.Compare(a.field().Key, b.field().Key))
	})
	return candidates
}

func (o *operation) headerNames() (names []string) {
	if o.Headers != nil {
		for _, f := range o.Headers.Fields {
			names = append(names, f.WireName)
		}
	}
	return names
}
