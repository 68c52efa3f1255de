package odata

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/edm"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Property is a property whose values are of the Go type T.
type Property[T any] struct{ Path }

// Eq matches if the property equals v.
func (p Property[T]) Eq(v T) Filter { return p.compare("eq", v) }

// Ne matches if the property does not equal v.
func (p Property[T]) Ne(v T) Filter { return p.compare("ne", v) }

// Gt matches if the property is greater than v.
func (p Property[T]) Gt(v T) Filter { return p.compare("gt", v) }

// Ge matches if the property is greater than or equal to v.
func (p Property[T]) Ge(v T) Filter { return p.compare("ge", v) }

// Lt matches if the property is less than v.
func (p Property[T]) Lt(v T) Filter { return p.compare("lt", v) }

// Le matches if the property is less than or equal to v.
func (p Property[T]) Le(v T) Filter { return p.compare("le", v) }

// Has matches if an enum of flags has the flag v.
func (p Property[T]) Has(v T) Filter { return p.compare("has", v) }

// In matches if the property equals one of the values. With no values it matches nothing.
func (p Property[T]) In(values ...T) Filter {
	filters := make([]Filter, len(values))
	for i, v := range values {
		filters[i] = p.Eq(v)
	}
	return Or(filters...)
}

// IsNull matches if the property is null.
func (p Property[T]) IsNull() Filter { return Filter(p.text() + " eq null") }

// IsNotNull matches if the property has a value.
func (p Property[T]) IsNotNull() Filter { return Filter(p.text() + " ne null") }

// Asc sorts by the property, smallest first.
func (p Property[T]) Asc() Ordering { return Ordering(p.text()) }

// Desc sorts by the property, largest first.
func (p Property[T]) Desc() Ordering { return Ordering(p.text() + " desc") }

// String is a property whose values are text.
type String struct{ Property[string] }

// Contains matches if the property has the text anywhere.
func (p String) Contains(text string) Filter {
	if p.version() == V2 {
		return Filter("substringof(" + p.literal(text) + "," + p.text() + ")")
	}
	return p.call("contains", text)
}

// StartsWith matches if the property begins with the text.
func (p String) StartsWith(text string) Filter { return p.call("startswith", text) }

// EndsWith matches if the property ends with the text.
func (p String) EndsWith(text string) Filter { return p.call("endswith", text) }

func (p String) call(function, text string) Filter {
	return Filter(function + "(" + p.text() + "," + p.literal(text) + ")")
}

//go:noinline
func (p Path) compare(operator string, value any) Filter {
	if t, isTime := value.(time.Time); isTime && p.last != nil {
		value = p.roundTime(operator, t)
	}
	return Filter(p.text() + " " + operator + " " + p.literal(value))
}

// roundTime drops the digits that the property's type does not have. It rounds in the direction
// that matches the same entities: no whole second is at least 10:00:00.5 without being 10:00:01.
func (p Path) roundTime(operator string, t time.Time) time.Time {
	as := edm.ParseType(p.last.edmType)
	t = as.Instant(t)
	step := as.Step(p.version())
	switch down := t.Truncate(step); {
	case down.Equal(t), operator == "gt", operator == "le":
		return down
	case operator == "ge", operator == "lt":
		return down.Add(step)
	}
	return t
}

func (p Path) literal(value any) string {
	if p.last == nil {
		return ""
	}
	text, err := plainText(value)
	if err == nil {
		text, err = edm.ParseType(p.last.edmType).Literal(p.version(), text)
	}
	if err != nil {
		return invalid("the value for " + p.text() + ": " + err.Error())
	}
	return text
}

// plainText returns a value as JSON, without the quotes of a string.
func plainText(value any) (string, error) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.String && v.Type().NumMethod() == 0 {
		return v.String(), nil
	}
	encoded, err := wire.ValueOf(value)
	if err != nil {
		return "", err
	}
	return encoded.AsString()
}

// Collection is a property that holds many values. M is the Properties type of its items, or a
// [Property] if they are primitive.
type Collection[M Member] struct{ Path }

// Each stands for every item, to continue a path in [Expand] or [Select].
func (c Collection[M]) Each() M { return memberAt[M](c.last) }

// Any matches if the condition holds for at least one item. With a nil condition it matches if
// there are any items. It needs OData 4, and calls condition twice.
func (c Collection[M]) Any(condition func(item M) Filter) Filter {
	if condition == nil {
		return c.lambda("any", func(*segment) Filter { return "" })
	}
	return c.lambda("any", func(item *segment) Filter { return condition(memberAt[M](item)) })
}

// All is like [Collection.Any], but matches if the condition holds for every item.
func (c Collection[M]) All(condition func(item M) Filter) Filter {
	return c.lambda("all", func(item *segment) Filter { return condition(memberAt[M](item)) })
}

//go:noinline
func (p Path) lambda(operator string, condition func(item *segment) Filter) Filter {
	if p.last == nil || p.version() == V2 {
		return Filter(p.text() + invalid("OData 2 has no "+operator+"; filter the related entity set instead"))
	}
	variable := &segment{name: "item", version: V4, edmType: p.last.edmType}
	// Numbering the variable by the lambdas inside it keeps any of those from hiding it.
	draft := string(condition(variable))
	variable.name += strconv.Itoa(1 + strings.Count(draft, "/any(") + strings.Count(draft, "/all("))
	switch {
	case draft != "":
		return Filter(p.text()+"/"+operator+"("+variable.name+":") + condition(variable) + ")"
	case operator == "any":
		return Filter(p.text() + "/any()")
	}
	return Filter(invalid("All needs a condition that is not empty"))
}
