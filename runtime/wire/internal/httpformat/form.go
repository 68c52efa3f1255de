package httpformat

import (
	"bytes"
	"encoding/hex"
	"net/url"
)

// EachPair decodes the pairs of a form. Unlike url.ParseQuery, it keeps their order. It decodes
// in place, so it overwrites form, and the names and values are parts of form.
func EachPair(form []byte, use func(name, value []byte) error) error {
	for rest := form; len(rest) > 0; {
		var pair []byte
		if pair, rest = cut(rest, '&'); len(pair) == 0 {
			continue
		}
		name, value := cut(pair, '=')
		name, err := unescape(name)
		if err == nil {
			value, err = unescape(value)
		}
		if err == nil {
			err = use(name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func cut(text []byte, separator byte) (before, after []byte) {
	if i := bytes.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, nil
}

// unescape is url.QueryUnescape, but overwrites text.
func unescape(text []byte) ([]byte, error) {
	n := 0
	for n < len(text) && text[n] != '%' && text[n] != '+' {
		n++
	}
	for i := n; i < len(text); i, n = i+1, n+1 {
		c := text[i]
		switch c {
		case '+':
			c = ' '
		case '%':
			var decoded [1]byte
			escape := text[i:min(i+3, len(text))]
			if size, _ := hex.Decode(decoded[:], escape[1:]); size == 0 {
				return nil, url.EscapeError(escape)
			}
			c, i = decoded[0], i+2
		}
		text[n] = c
	}
	return text[:n:n], nil
}
