package resilience

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// An origin is a scheme, host and port in one spelling: "https://host:443".
type origin string

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func originOf(u *url.URL) origin {
	port := cmp.Or(u.Port(), defaultPorts[u.Scheme])
	return origin(u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port))
}

func parseOrigins(texts []string) ([]origin, error) {
	var origins []origin
	for i, text := range texts {
		u, err := url.Parse(text)
		if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || strings.Contains(u.Host, "*") ||
			u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
			return nil, fmt.Errorf(`AllowedOrigins: entry %d is not an origin; write a scheme, a host and at most a port, as in "https://files.example:8443"`, i+1)
		}
		origins = append(origins, originOf(u))
	}
	return origins, nil
}

// isPublicHeader reports whether a header may go to another origin. Any header that
// is not listed could be a credential.
func isPublicHeader(name string) bool {
	switch http.CanonicalHeaderKey(name) {
	case "Accept", "Accept-Encoding", "Accept-Language", "Content-Encoding", "Content-Type", "Range", "User-Agent":
		return true
	}
	return false
}

// IsCrossOrigin reports whether a link from one URL to another leaves the first one's origin.
// It returns an error if the other origin is not among the AllowedOrigins.
func (t *Transport) IsCrossOrigin(from, to *url.URL) (bool, error) {
	target := originOf(to)
	if target == originOf(from) {
		return false, nil
	}
	if !slices.Contains(t.policy.allowedOrigins, target) {
		return true, fmt.Errorf("it leads to another origin, %s; correct the base URL, or add that origin to AllowedOrigins", target)
	}
	return true, nil
}

// DropCredentials removes from a request all headers that must not go to another origin.
func DropCredentials(req *http.Request) {
	req.Host = ""
	maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return !isPublicHeader(name) })
}
