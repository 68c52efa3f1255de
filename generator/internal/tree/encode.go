package tree

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// JSON returns the value as compact JSON, with every digit of its numbers.
func (n *Node) JSON() string { return string(n.appendJSON(nil)) }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Kind {
	case Bool:
		return strconv.AppendBool(out, n.True())
	case Number:
		return append(out, jsonNumber(n.Text)...)
	case String:
		return append(out, Quote(n.Text)...)
	case List:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case Map:
		out = append(out, '{')
		for i, m := range n.Fields {
			if i > 0 {
				out = append(out, ',')
			}
			out = m.Value.appendJSON(append(append(out, Quote(m.Key)...), ':'))
		}
		return append(out, '}')
	}
	return append(out, "null"...)
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// jsonNumber respells the numbers that only YAML allows: 0x1F, 0o17, +1, 007, .5, 5.
func jsonNumber(text string) string {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		n, _ := strconv.ParseUint(text, 0, 64) // yamlNumber admits only those that fit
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
