package httpformat

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8BOM is the byte-order mark in UTF-8.
const UTF8BOM = "\xef\xbb\xbf"

// Charset returns the charset parameter of a media type, or "". Unlike mime.ParseMediaType, it
// accepts the malformed parameters that servers send.
func Charset(mediaType string) string {
	for parameter := range strings.SplitSeq(mediaType, ";") {
		if name, value, ok := strings.Cut(parameter, "="); ok && strings.EqualFold(strings.TrimSpace(name), "charset") {
			return strings.Trim(value, `"' `)
		}
	}
	return ""
}

// IsUTF8 reports whether a charset label is UTF-8 or is empty, which means the same.
func IsUTF8(label string) bool { return label == "" || strings.EqualFold(label, "utf-8") }

// IsASCII reports whether text is ASCII. A zero byte suggests UTF-16 or UTF-32, so it does not count.
func IsASCII(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool { return r == 0 || r >= utf8.RuneSelf })
}

func lookUpCharset(label string) (encoding.Encoding, error) {
	charset, err := htmlindex.Get(label)
	if err != nil || charset == encoding.Replacement {
		return nil, fmt.Errorf("the charset %q is not supported", label)
	}
	return charset, nil
}

// ToUTF8 converts body from the charset that its byte-order mark or else the label names, and
// removes the mark. It also reports whether there was a mark or a label.
func ToUTF8(body []byte, label string) (text []byte, declared bool, err error) {
	if len(body) > 0 && body[0] > 0 && body[0] < utf8.RuneSelf && IsUTF8(label) { // no mark starts with such a byte
		return body, label != "", nil
	}
	if text, ok := bytes.CutPrefix(body, []byte(UTF8BOM)); ok {
		return text, true, nil
	}
	if bytes.HasPrefix(body, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(body, []byte("\x00\x00\xfe\xff")) {
		return nil, false, errors.New("the charset UTF-32 is not supported")
	}
	charset := encoding.Nop
	if !bytes.HasPrefix(body, []byte("\xff\xfe")) && !bytes.HasPrefix(body, []byte("\xfe\xff")) {
		if IsUTF8(label) {
			return body, label != "", nil
		}
		// Servers invent labels. An unknown label does no harm if the body is ASCII.
		if charset, err = lookUpCharset(label); charset == unicode.UTF8 || err != nil && IsASCII(body) {
			return body, true, nil
		} else if err != nil {
			return nil, false, err
		}
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), body)
	// A decoder replaces invalid bytes with U+FFFD. If the charset lacks that character, as most
	// do, the body cannot have held it.
	if bytes.Contains(text, []byte("\uFFFD")) {
		if _, err := charset.NewEncoder().String("\uFFFD"); err != nil {
			return nil, false, fmt.Errorf("the text is not valid in its charset, %q", label)
		}
	}
	return text, true, err
}

// FromUTF8 converts text to the charset that the label names.
func FromUTF8(text []byte, label string) ([]byte, error) {
	if IsUTF8(label) {
		return text, nil
	}
	charset, err := lookUpCharset(label)
	if err != nil {
		return nil, err
	}
	if text, err = charset.NewEncoder().Bytes(text); err != nil {
		return nil, fmt.Errorf("the text cannot be written in %s: %w", label, err)
	}
	return text, nil
}
