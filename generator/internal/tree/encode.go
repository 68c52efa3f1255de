package tree

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// JSON returns the value as compact JSON, with every digit of its numbers.
func (n *Node) JSON() string {
	text, _ := json.Marshal(n.Plain()) // plain values always encode
	return string(text)
}

// Plain returns the value in the form that encoding/json decodes to, with json.Number for numbers.
func (n *Node) Plain() any {
	switch n.Kind {
	case Bool:
		return n.True()
	case Number:
		return json.Number(jsonNumber(n.Text))
	case String:
		return n.Text
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Plain()
		}
		return list
	case Map:
		object := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			object[field.Key] = field.Value.Plain()
		}
		return object
	}
	return nil
}

// Quote returns text as a JSON string.
func Quote(text string) string { return (&Node{Kind: String, Text: text}).JSON() }

// jsonNumber rewrites as JSON the numbers that only YAML allows: 0x1F, 0o17, +1, 007, .5 and 5.
func jsonNumber(text string) string {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		n, _ := strconv.ParseUint(text, 0, 64) // yamlNumber matches only numbers that fit
		return strconv.FormatUint(n, 10)
	}
	sign, exponent := "", ""
	if strings.HasPrefix(text, "-") {
		sign = "-"
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i:]
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-0"), ".")
	return sign + cmp.Or(whole, "0") + strings.TrimSuffix("."+fraction, ".") + exponent
}
