package odata

import (
	"errors"
	"slices"
	"strings"
)

// Filter is the value of $filter. The empty Filter is not sent.
type Filter string

// Selection is the value of $select.
type Selection string

// Expansion is the value of $expand.
type Expansion string

// Ordering is the value of $orderby.
type Ordering string

// errorMark surrounds the reason why a part of an expression could not be built. No literal holds
// it. Keeping the reason in the text lets it survive any way of combining expressions.
const errorMark = "\x00"

func invalid(reason string) string { return errorMark + reason + errorMark }

func checked[S ~string](text S) ([]byte, error) {
	if _, rest, found := strings.Cut(string(text), errorMark); found {
		reason, _, _ := strings.Cut(rest, errorMark)
		return nil, errors.New(reason)
	}
	return []byte(text), nil
}

// MarshalText returns an error if a part of the expression could not be built.
func (f Filter) MarshalText() ([]byte, error) { return checked(f) }

// MarshalText returns an error if a part of the expression could not be built.
func (s Selection) MarshalText() ([]byte, error) { return checked(s) }

// MarshalText returns an error if a part of the expression could not be built.
func (e Expansion) MarshalText() ([]byte, error) { return checked(e) }

// MarshalText returns an error if a part of the expression could not be built.
func (o Ordering) MarshalText() ([]byte, error) { return checked(o) }

// And matches what all the filters match. It ignores empty filters, so that conditions can be
// added to one that starts empty.
func And(filters ...Filter) Filter { return join(" and ", filters) }

// Or matches what any of the filters matches. It ignores empty filters. With none left it matches
// nothing, since an empty result would match everything.
func Or(filters ...Filter) Filter {
	if joined := join(" or ", filters); joined != "" {
		return joined
	}
	return "false"
}

// Not matches what f does not.
func Not(f Filter) Filter {
	if f == "" {
		return Filter(invalid("Not needs a filter that is not empty"))
	}
	return "not (" + f + ")"
}

func join(operator string, filters []Filter) Filter {
	var operands []string
	for _, f := range filters {
		if f != "" {
			operands = append(operands, string(f))
		}
	}
	if len(operands) < 2 {
		return Filter(strings.Join(operands, ""))
	}
	for i, operand := range operands {
		if hasOtherOperator(operand, operator) {
			operands[i] = "(" + operand + ")"
		}
	}
	return Filter(strings.Join(operands, operator))
}

// hasOtherOperator reports whether an operand may need parentheses. Leaving out the others keeps a
// filter that is built in a loop flat, and servers limit how deeply parentheses nest.
func hasOtherOperator(operand, operator string) bool {
	other := "and"
	if operator == " and " {
		other = "or"
	}
	words := strings.FieldsFunc(operand, func(r rune) bool { return r <= ' ' || strings.ContainsRune("()'", r) })
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, other) })
}

// Select names the properties that a response should have. The others stay unset.
func Select(properties ...Member) Selection {
	var paths []string
	for _, property := range properties {
		path := property.memberPath()
		text := path.text()
		if path.last != nil && path.version() == V4 && slices.ContainsFunc(Path{path.last.parent}.segments(), (*segment).isNavigation) {
			text = invalid("in OData 4, " + text + " cannot be selected; give odata.Nested the selection for the related entity")
		}
		paths = append(paths, text)
	}
	return Selection(strings.Join(paths, ","))
}

// OrderBy sorts by the first ordering, then by the second, and so on.
func OrderBy(orderings ...Ordering) Ordering {
	var texts []string
	for _, o := range orderings {
		if o != "" {
			texts = append(texts, string(o))
		}
	}
	return Ordering(strings.Join(texts, ","))
}
