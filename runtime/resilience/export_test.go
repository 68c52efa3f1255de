package resilience

import "net/http"

// WrapNetwork puts a RoundTripper between t and its own net/http Transport,
// which WithBase would replace. It must be called before the first call.
func WrapNetwork(t *Transport, wrap func(http.RoundTripper) http.RoundTripper) {
	t.network.base = wrap(t.network.base)
}

// LimitSpools replaces the bounds on what is read ahead, and returns a function that
// tells how much of them is in use.
func LimitSpools(t *Transport, memory, file int64) (used func() int64) {
	b := &t.spoolLimits
	b.memory.left.Store(memory)
	b.file.left.Store(file)
	return func() int64 { return memory + file - b.memory.left.Load() - b.file.left.Load() }
}
