package httpenc

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// byteSet is a set of bytes. Its entries are 0, member or asciiMember.
type byteSet [256]uint8

const (
	member      = 0b01
	asciiMember = 0b11
)

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// The character classes of RFC 3986, RFC 9110 and RFC 6265.
var (
	unreserved = byteSet{}.with(alphanumerics + "-._~")
	pathBytes  = unreserved.with("!$&'()*+,;=:@/")
	queryBytes = pathBytes.with("?")
	// Servers split a query at "&", some also at ";", and they read "+" as a space.
	queryValueBytes = queryBytes.without("&;+")
	headerBytes     = byteRange(' ', 0xff).without("\x7f")
	cookieBytes     = byteRange('!', '~').without(`,;\`)
)

func byteRange(first, last int) (s byteSet) {
	for c := first; c <= last; c++ {
		s.add(byte(c))
	}
	return s
}

func (s *byteSet) has(c byte) bool { return s[c] != 0 }

// hasASCII reports whether all of text is ASCII and is in the set.
func (s *byteSet) hasASCII(text []byte) bool {
	all := uint8(asciiMember)
	if len(text) < 8 {
		for _, c := range text {
			all &= s[c]
		}
		return all == asciiMember
	}
	// The last eight bytes may overlap those before them.
	for last := len(text) - 8; ; text, last = text[min(8, last):], last-min(8, last) {
		c := (*[8]byte)(text)
		all &= s[c[0]] & s[c[1]] & s[c[2]] & s[c[3]] & s[c[4]] & s[c[5]] & s[c[6]] & s[c[7]]
		if last == 0 {
			return all == asciiMember
		}
	}
}

func (s *byteSet) add(c byte) {
	if s[c] = member; c < utf8.RuneSelf {
		s[c] = asciiMember
	}
}

func (s byteSet) with(chars string) byteSet {
	for _, c := range []byte(chars) {
		s.add(c)
	}
	return s
}

func (s byteSet) without(chars string) byteSet {
	for _, c := range []byte(chars) {
		s[c] = 0
	}
	return s
}

// escaper percent-encodes text for one position in a request.
type escaper struct {
	keep         byteSet // these bytes are written as they are
	reject       byteSet // the server would take these bytes for separators even if they were encoded
	verbatim     bool    // the server does not decode, so a byte outside keep is an error
	keepEncoded  bool    // a "%" and two hex digits are already encoded, and are left alone
	spaceAsPlus  bool
	onlyUTF8     bool
	doubleQuotes bool // "'" is written twice, as in an OData string literal
}

// escaping returns an escaper that also encodes the separators, or rejects them if it cannot encode.
func (e escaper) escaping(separators string) escaper {
	if e.verbatim {
		return e.rejecting(separators)
	}
	e.keep = e.keep.without(separators)
	return e
}

// rejecting returns an escaper for which the separators are an error.
func (e escaper) rejecting(separators string) escaper {
	e.keep, e.reject = e.keep.without(separators), e.reject.with(separators)
	return e
}

// append never puts the text in an error, since it may be a credential.
func (e *escaper) append(dst, text []byte) ([]byte, error) {
	if !e.doubleQuotes && e.keep.hasASCII(text) {
		return append(dst, text...), nil
	}
	return e.appendEscaped(dst, text)
}

func (e *escaper) appendEscaped(dst, text []byte) ([]byte, error) {
	const hex = "0123456789ABCDEF"
	if e.onlyUTF8 && !utf8.Valid(text) {
		return nil, jsonscan.ErrUnicode
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		if e.keep.has(c) && (c != '\'' || !e.doubleQuotes) {
			dst = append(dst, c)
			continue
		}
		var encoded []byte
		if e.keepEncoded && c == '%' && i+2 < len(text) {
			if decoded, err := strconv.ParseUint(string(text[i+1:i+3]), 16, 8); err == nil {
				c, encoded = byte(decoded), text[i:i+3]
				i += 2
			}
		}
		switch {
		case e.reject.has(c):
			return nil, fmt.Errorf("an item holds %q, which the server could not tell from a separator", c)
		case e.verbatim && (c < ' ' || c == 0x7f):
			return nil, errors.New("the value holds a control character")
		case e.verbatim:
			return nil, errors.New("the value holds a character that cannot be sent here; percent-encode it as the server expects")
		case e.doubleQuotes && c == '\'':
			dst = append(dst, "''"...)
		case encoded != nil:
			dst = append(dst, encoded...)
		case e.spaceAsPlus && c == ' ':
			dst = append(dst, '+')
		default:
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		}
	}
	return dst, nil
}

// escapeLiteral encodes the bytes outside keep in text from a spec, unless they are already encoded.
func escapeLiteral(text string, keep byteSet) string {
	e := escaper{keep: keep, keepEncoded: true}
	escaped, _ := e.append(nil, []byte(text)) // e rejects nothing
	return string(escaped)
}
