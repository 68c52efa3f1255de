package config

import (
	"errors"
	"net/url"
	"strings"
)

// RefMapping makes the references to URLs under a prefix read a local directory instead.
type RefMapping struct {
	Prefix *url.URL
	Dir    string
}

// NewRefMapping checks and returns a mapping. Its errors leave out the URL, which may hold a secret.
func NewRefMapping(prefix, dir string) (RefMapping, error) {
	u, err := url.Parse(prefix)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return RefMapping{}, errors.New("the prefix must be an http or https URL, such as https://example.com/schemas/")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return RefMapping{}, errors.New("the prefix cannot have credentials, a query or a fragment")
	case dir == "":
		return RefMapping{}, errors.New("the prefix needs a directory")
	}
	return RefMapping{u, dir}, nil
}

// Relative returns the rest of a URL's path after the prefix, and whether the URL is under the
// prefix. Only whole segments match, so /v1 is not a prefix of /v10.
func (m RefMapping) Relative(u *url.URL) (string, bool) {
	rest, ok := strings.CutPrefix(u.Path, strings.TrimSuffix(m.Prefix.Path, "/"))
	return rest, ok && (rest == "" || rest[0] == '/') && u.Scheme == m.Prefix.Scheme && strings.EqualFold(u.Host, m.Prefix.Host)
}
