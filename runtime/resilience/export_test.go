package resilience

import "net/http"

// WrapNetwork puts a RoundTripper between t and its own net/http Transport,
// which WithBase would replace. It must be called before the first call.
func WrapNetwork(t *Transport, wrap func(http.RoundTripper) http.RoundTripper) {
	t.network.base = wrap(t.network.base)
}
