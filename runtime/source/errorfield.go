package source

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sturdy/sturdy/runtime/wire"
)

// reportedFailure returns an error if a success holds the member in which its
// source reports failures. It looks at the bytes, as the member may be undeclared,
// and an answer that broke off may not decode.
func (k *call) reportedFailure(declared *Response) error {
	path := k.op.ErrorField
	if path == nil {
		path = k.conn.api.ErrorField
	}
	if path == nil || !mayName(k.Body, path[len(path)-1]) {
		return nil
	}
	body, err := k.untyped(declared)
	if err != nil && (declared == nil || declared.Media == "") && strings.Contains(k.contentType(), "json") {
		return fmt.Errorf("the answer may report a failure in %s: %w", strings.Join(path, "."), err)
	}
	// Otherwise it is no JSON, or decoding the result will say what is wrong.
	member, _ := wire.Member(body, path).(wire.Value)
	if isUnset(member, declared != nil && declared.isAllText()) {
		return nil
	}
	return fmt.Errorf("%w in %s: %s", ErrReported, strings.Join(path, "."), k.excerpt([]byte(member.String())))
}

func isUnset(member wire.Value, allText bool) bool {
	if member.Kind() == wire.KindNumber {
		n, err := member.AsFloat64()
		return n == 0 && err == nil
	}
	text := member.String()
	return member.IsZero() || slices.Contains([]string{"false", `""`, "[]", "{}"}, text) || allText && (text == `"0"` || text == `"false"`)
}

// mayName spares most answers a second reading. It goes by the letters that the name
// starts with, which are there as they are unless the body escapes letters or is in UTF-16.
func mayName(body []byte, name string) bool {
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
