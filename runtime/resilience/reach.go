package resilience

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// Leaves reports whether a link that came from one URL leads to another origin. It
// returns an error if that origin is not among the AllowedOrigins.
func (t *Transport) Leaves(from, to *url.URL) (bool, error) { return t.rules.leaves(from, to) }

func (r *rules) leaves(from, to *url.URL) (bool, error) {
	target := originOf(to)
	if target == originOf(from) {
		return false, nil
	}
	if !slices.Contains(r.origins, target) {
		return true, fmt.Errorf("it leads to another origin, %s; correct the base URL, or add that origin to AllowedOrigins", target)
	}
	return true, nil
}

// DropCredentials leaves a request only what may go to another origin.
func DropCredentials(req *http.Request) {
	req.Host = ""
	for name := range req.Header {
		if !harmless(name) {
			delete(req.Header, name)
		}
	}
}

// Idempotent reports whether HTTP allows a request of this method to be repeated.
func Idempotent(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete, "QUERY":
		return true
	}
	return false
}
