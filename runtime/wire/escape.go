package wire

import (
	"errors"
	"fmt"
	"strconv"
)

// byteSet is a set of bytes, one bit each.
type byteSet [4]uint64

// The character classes of RFC 3986, RFC 9110 and RFC 6265.
var (
	unreserved = byteRange('a', 'z').union(byteRange('A', 'Z')).union(byteRange('0', '9')).with("-._~")
	pathBytes  = unreserved.with("!$&'()*+,;=:@/")
	queryBytes = pathBytes.with("?")
	// Servers split a query at "&" and some at ";", and read "+" as a space.
	queryValueBytes = queryBytes.without("&;+")
	headerBytes     = byteRange(' ', '~').union(byteRange(0x80, 0xff))
	cookieBytes     = byteRange('!', '~').without(`,;\`)
)

func byteRange(first, last int) (s byteSet) {
	for c := first; c <= last; c++ {
		s[c>>6] |= 1 << (c & 63)
	}
	return s
}

func (s *byteSet) has(c byte) bool { return s[c>>6]&(1<<(c&63)) != 0 }

func (s byteSet) union(t byteSet) byteSet {
	return byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s byteSet) with(members string) byteSet {
	for _, c := range []byte(members) {
		s[c>>6] |= 1 << (c & 63)
	}
	return s
}

func (s byteSet) without(members string) byteSet {
	for _, c := range []byte(members) {
		s[c>>6] &^= 1 << (c & 63)
	}
	return s
}

// escaper writes text for one position in a message.
type escaper struct {
	keep byteSet // written as they are; the rest is percent-encoded
	// separators would be taken for structure however they were written.
	separators byteSet
	verbatim   bool // the receiver does not decode, so what is not kept is refused
	triples    bool // a "%" and two hex digits are taken as encoded already
	plus       bool // a space is "+"
	quoted     bool // "'" is doubled
}

// apart returns an escaper for text that stands between the given bytes, which
// are themselves written literally.
func (e escaper) apart(structure string) escaper {
	if e.verbatim {
		return e.refusing(structure)
	}
	e.keep = e.keep.without(structure)
	return e
}

// refusing returns an escaper for text that stands between the given bytes where
// encoding would not tell the two apart.
func (e escaper) refusing(separators string) escaper {
	e.keep, e.separators = e.keep.without(separators), e.separators.with(separators)
	return e
}

// append never puts the text in an error, since it may be a credential.
func (e *escaper) append(dst, text []byte) ([]byte, error) {
	const hex = "0123456789ABCDEF"
	for i := 0; i < len(text); i++ {
		c := text[i]
		if e.keep.has(c) && (c != '\'' || !e.quoted) {
			dst = append(dst, c)
			continue
		}
		spelled := text[i : i+1]
		if e.triples && c == '%' && i+2 < len(text) {
			if decoded, err := strconv.ParseUint(string(text[i+1:i+3]), 16, 8); err == nil {
				c, spelled = byte(decoded), text[i:i+3]
				i += 2
			}
		}
		switch {
		case e.separators.has(c):
			return nil, fmt.Errorf("an item holds %q, which the server could not tell from a separator", c)
		case e.verbatim && (c < ' ' || c == 0x7f):
			return nil, errors.New("the value holds a control character")
		case e.verbatim:
			return nil, errors.New("the value holds a character that cannot be sent here; percent-encode it as the server expects")
		case e.quoted && c == '\'':
			dst = append(dst, "''"...)
		case len(spelled) > 1:
			dst = append(dst, spelled...)
		case e.plus && c == ' ':
			dst = append(dst, '+')
		default:
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		}
	}
	return dst, nil
}

// escapeLiteral encodes what a description wrote outside keep, and leaves alone
// what it has encoded itself.
func escapeLiteral(text string, keep byteSet) string {
	e := escaper{keep: keep, triples: true}
	escaped, _ := e.append(nil, []byte(text)) // e refuses nothing
	return string(escaped)
}
