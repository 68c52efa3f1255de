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

// A Place is the part of a request that carries a field.
type Place string

// The places.
const (
	Header Place = "header"
	Query  Place = "query"
	Cookie Place = "cookie"
)

// A Field is a credential as it travels.
type Field struct {
	place       Place
	name, value string
	// encoded is a header's values, or one name=value pair.
	encoded []string
}

// NewField never quotes the value in its error.
func NewField(place Place, name, value string) (Field, error) {
	if name == "" || place != Query && !httpguts.ValidHeaderFieldName(name) {
		return Field{}, fmt.Errorf("%q cannot be the name of a %s", name, place)
	}
	if err := CheckText(value); err != nil {
		return Field{}, err
	}
	f := Field{place, name, value, []string{name + "=" + value}}
	switch place {
	case Header:
		f.name, f.encoded[0] = http.CanonicalHeaderKey(name), value
	case Query:
		f.encoded[0] = url.QueryEscape(name) + "=" + url.QueryEscape(value)
	case Cookie:
		cookie, err := http.ParseCookie(f.encoded[0])
		if err != nil || len(cookie) != 1 || strings.Contains(value, ";") {
			return Field{}, errors.New("a cookie cannot hold a semicolon, a quote, a backslash or text beyond ASCII")
		}
		f.encoded[0] = cookie[0].String()
	}
	return f, nil
}

// CheckText refuses a secret that could only be rejected.
func CheckText(secret string) error {
	if strings.ContainsFunc(secret, unicode.IsControl) {
		return errors.New("the credentials hold a line break or another control character; trim those that come from a file")
	}
	return nil
}

// set replaces any field of the same name.
func (f *Field) set(req *http.Request) {
	switch f.place {
	case Header:
		req.Header[f.name] = f.encoded
	case Query:
		req.URL.RawQuery = strings.Join(append(f.others(req.URL.RawQuery, "&"), f.encoded[0]), "&")
	case Cookie:
		req.Header["Cookie"] = []string{strings.Join(append(f.others(strings.Join(req.Header["Cookie"], "; "), "; "), f.encoded[0]), "; ")}
	}
}

// others returns the pairs of a list that have another name than the field.
func (f *Field) others(list, separator string) []string {
	if list == "" {
		return nil
	}
	prefix := f.encoded[0][:strings.IndexByte(f.encoded[0], '=')+1]
	return slices.DeleteFunc(strings.Split(list, separator), func(pair string) bool { return pair == "" || strings.HasPrefix(pair, prefix) })
}
