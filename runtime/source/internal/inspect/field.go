// Package inspect finds things in a response's body that its spec does not declare, such as the
// statuses of its parts. It imports only wire.
package inspect

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"github.com/sturdy/sturdy/runtime/wire"
)

// FieldNamed returns the field that has the first matching name, in any letter case.
func FieldNamed(fields map[string]wire.Value, names ...string) wire.Value {
	for _, name := range names {
		for key, value := range fields {
			if strings.EqualFold(key, name) {
				return value
			}
		}
	}
	return wire.Value{}
}

// ValueOfField is like [FieldNamed], for a value that may be an object.
func ValueOfField(object wire.Value, names ...string) wire.Value {
	fields, _ := object.AsObject()
	return FieldNamed(fields, names...)
}

// MayHaveField is a quick test that saves decoding most bodies a second time. It searches for the
// name's leading letters, which appear literally unless the body escapes letters or is in UTF-16.
func MayHaveField(body []byte, name string) bool {
	letters := name[:len(name)-len(strings.TrimLeftFunc(name, isLetter))]
	if bytes.Contains(body, []byte(letters)) || bytes.IndexByte(body[:min(len(body), 4)], 0) >= 0 {
		return len(body) > 0
	}
	for found := true; found; {
		if _, body, found = bytes.Cut(body, []byte(`\u00`)); len(body) >= 2 {
			if code, err := strconv.ParseUint(string(body[:2]), 16, 8); err == nil && isLetter(rune(code)) {
				return true
			}
		}
	}
	return false
}

func isLetter(r rune) bool { return r <= unicode.MaxASCII && unicode.IsLetter(r) }
