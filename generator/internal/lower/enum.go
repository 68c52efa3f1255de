package lower

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// enumValues holds the values that a schema's enum or const allows.
type enumValues struct {
	values        []*tree.Node
	null, isConst bool
}

// enumValuesOf caches its result, because many places may refer to one long enum.
func (l *lowerer) enumValuesOf(s *schema) enumValues {
	written, constant := l.rawKeyword(s, "enum").Elements(), l.rawKeyword(s, "const")
	if constant != nil {
		written = []*tree.Node{constant}
	}
	e, known := l.enums[s]
	if !known && written != nil {
		e.values = slices.DeleteFunc(slices.Clone(written), func(n *tree.Node) bool { return n.Kind == tree.Null })
		e.null, e.isConst = len(e.values) < len(written), constant != nil
		l.enums[s] = e
	}
	return e
}

func canBeEnum(t *model.Type) bool {
	return t == model.String || t == model.Float64 || slices.Contains(sizedIntegers, t.Name)
}

// enum declares a type with a constant for each value in the enums of the given sources.
func (l *lowerer) enum(at *spec.Place, m *merged, base *model.Type, sources []*merged) goType {
	if base.Name == "uint8" {
		base = &model.Type{Name: "uint16"} // a slice of a uint8 type would be encoded as base64
	}
	var values []*model.Constant
	seen := map[string]bool{}
	for _, source := range sources {
		names, several := l.enumNames(source), len(source.jsonTypes()) > 1
		for _, n := range source.enum {
			text, ok := constantText(n, base)
			switch {
			case several && (n.Kind == tree.String) != (base == model.String), several && n.Kind == tree.Bool:
			case !ok:
				l.report.Warnf(n.Position(), "enum value %s is not a valid %s, and gets no constant", n.JSON(), base)
			case !seen[text]:
				seen[text] = true
				c := &model.Constant{Symbol: model.Symbol{Key: text, Words: cmp.Or(names[n], text)}, Value: text}
				if source != m && len(source.enum) == 1 {
					c.Doc = source.doc
				}
				values = append(values, c)
			}
		}
	}
	if values == nil {
		return goType{typ: base}
	}
	d := l.declareSchema(model.Enum, at, m)
	d.Target, d.Values = base, values
	for _, c := range values {
		c.Base = &d.Symbol
	}
	slices.SortFunc(values, func(a, b *model.Constant) int {
		x, _ := strconv.ParseFloat(a.Value, 64)
		y, _ := strconv.ParseFloat(b.Value, 64)
		if base == model.String {
			x = y
		}
		return cmp.Or(cmp.Compare(x, y), strings.Compare(a.Value, b.Value))
	})
	return goType{typ: d.Type()}
}

// enumNames returns the names that the spec gives to an enum's values.
func (l *lowerer) enumNames(m *merged) map[*tree.Node]string {
	names := map[*tree.Node]string{}
	for _, s := range m.parts {
		values := l.rawKeyword(s, "enum").Elements()
		for _, keyword := range []string{"x-enum-varnames", "x-enumNames"} {
			if given := l.rawKeyword(s, keyword).Elements(); len(given) == len(values) {
				for i, value := range values {
					names[value] = given[i].String()
				}
			}
		}
		if value := l.rawKeyword(s, "const"); value.Is(tree.Number) {
			names[value] = s.Title
		}
	}
	return names
}

// constantText returns a value as the text of a constant of type t, and whether it is valid for t.
func constantText(n *tree.Node, t *model.Type) (string, bool) {
	if t == model.String || !n.Scalar() {
		return n.Text, n.Scalar()
	}
	digits := n.Text
	if n.Kind == tree.Number {
		digits = n.JSON()
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return "", false
	}
	if f == 0 {
		return "0", true
	}
	if t == model.Float64 {
		return strconv.FormatFloat(f, 'g', -1, 64), true
	}
	exact, ok := new(big.Rat).SetString(digits)
	if !ok || !exact.IsInt() {
		return "", false
	}
	digits = exact.Num().String()
	bits, _ := strconv.Atoi(strings.TrimLeft(t.Name, "uint"))
	if t.Name[0] == 'u' {
		_, err = strconv.ParseUint(digits, 10, bits)
	} else {
		_, err = strconv.ParseInt(digits, 10, bits)
	}
	return digits, err == nil
}

// constant returns the JSON of the only value that a field can have, or "". An enum of one value
// counts only if the field is required. An optional one is a flag, such as "force", that the caller
// must be able to omit.
func (v typedSchema) constant(required bool) string {
	if len(v.enum) != 1 || len(v.choices) > 0 || v.nullable || !required && !v.isConst {
		return ""
	}
	t, n := v.typ, v.enum[0]
	if t.Kind == model.Named && t.Decl.Form == model.Enum {
		t = t.Decl.Target
	}
	if t == model.Bool && n.Kind == tree.Bool || t == model.Value {
		return n.JSON()
	}
	if !canBeEnum(t) {
		return ""
	}
	text, ok := constantText(n, t)
	switch {
	case !ok:
		return ""
	case t == model.String:
		return tree.Quote(text)
	}
	return text
}
