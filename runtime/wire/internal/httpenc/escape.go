package httpenc

import (
	"errors"
	"fmt"
	"strconv"
)

// byteSet is a set of bytes, with 1 for each member.
type byteSet [256]uint8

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
		s[c] = 1
	}
	return s
}

func (s *byteSet) has(c byte) bool { return s[c] != 0 }

func (s *byteSet) hasAll(text []byte) bool {
	all := uint8(1)
	for ; len(text) >= 4; text = text[4:] {
		all &= s[text[0]] & s[text[1]] & s[text[2]] & s[text[3]]
	}
	for _, c := range text {
		all &= s[c]
	}
	return all != 0
}

func (s byteSet) with(chars string) byteSet {
	for _, c := range []byte(chars) {
		s[c] = 1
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
	const hex = "0123456789ABCDEF"
	if !e.doubleQuotes && e.keep.hasAll(text) {
		return append(dst, text...), nil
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
