package signin

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

// A Location is the part of a request that carries a field.
type Location string

// The locations, named as in OpenAPI.
const (
	InHeader Location = "header"
	InQuery  Location = "query"
	InCookie Location = "cookie"
)

// A Field is a header, query parameter or cookie that carries credentials.
type Field struct {
	location    Location
	name, value string
	pair        string // the encoded name=value of a query parameter or cookie
}

// NewField returns an error if the name or value cannot be sent. The error never quotes the value.
func NewField(location Location, name, value string) (Field, error) {
	if name == "" || location != InQuery && !httpguts.ValidHeaderFieldName(name) {
		return Field{}, fmt.Errorf("%q cannot be the name of a %s", name, location)
	}
	if err := checkPrintable(value); err != nil {
		return Field{}, err
	}
	f := Field{location: location, name: name, value: value}
	switch location {
	case InQuery:
		f.pair = url.QueryEscape(name) + "=" + url.QueryEscape(value)
	case InCookie:
		cookies, err := http.ParseCookie(name + "=" + value)
		if err != nil || len(cookies) != 1 || strings.Contains(value, ";") {
			return Field{}, errors.New("a cookie cannot hold a semicolon, a quote, a backslash or text beyond ASCII")
		}
		f.pair = cookies[0].String()
	}
	return f, nil
}

// checkPrintable refuses a secret with control characters, which a server could only reject.
func checkPrintable(secret string) error {
	if strings.ContainsFunc(secret, unicode.IsControl) {
		return errors.New("the credentials hold a line break or another control character; trim those that come from a file")
	}
	return nil
}

// set adds the field to a request, in place of any with the same name.
func (f *Field) set(req *http.Request) {
	switch f.location {
	case InHeader:
		req.Header.Set(f.name, f.value)
	case InQuery:
		req.URL.RawQuery = f.replaceIn(req.URL.RawQuery, "&", f.pair)
	case InCookie:
		req.Header.Set("Cookie", f.replaceIn(strings.Join(req.Header["Cookie"], "; "), "; ", f.pair))
	}
}

// replaceIn removes the field's name from a list of name=value pairs, and appends newPairs.
func (f *Field) replaceIn(list, separator string, newPairs ...string) string {
	prefix := f.pair[:strings.IndexByte(f.pair, '=')+1]
	drop := func(pair string) bool { return pair == "" || strings.HasPrefix(pair, prefix) }
	others := slices.DeleteFunc(strings.Split(list, separator), drop)
	return strings.Join(append(others, newPairs...), separator)
}
