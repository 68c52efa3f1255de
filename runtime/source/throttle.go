package source

import (
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source/internal/inspect"
	"github.com/sturdy/sturdy/runtime/wire"
)

// throttlingCode finds the error codes by which Google, AWS, Salesforce and others report an
// exhausted quota. It matches only a whole string or element, and never a word in a sentence.
var throttlingCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:[:\[]\s*"|>|\w#)(?:(?:user|api)?_?(?:rate|request)_?limit_?(?:ed|exceeded)|throttl(?:ing|ed)|too_?many_?requests)(?:Exception)?["<]`)
})

// throttlingInBody recognises a refusal whose body names a wait or an exhausted quota. Package
// resilience does the same for headers.
func throttlingInBody(r *inspected) resilience.Class {
	if r.StatusCode != http.StatusBadRequest && r.StatusCode != http.StatusForbidden {
		return resilience.Class{}
	}
	wait := waitInBody(r)
	if wait == 0 && (isHTMLType(contentType(r.Response)) || !throttlingCode().Match(r.body[:min(len(r.body), excerptWindow)])) {
		return resilience.Class{}
	}
	return resilience.Class{Status: http.StatusTooManyRequests, Wait: wait}
}

// waitInBody returns the wait that a JSON body names in seconds, or zero.
func waitInBody(r *inspected) time.Duration {
	const longest = 365 * 24 * 60 * 60
	for _, name := range [...]string{"retry_after", "retryAfter", "retry_after_seconds", "retryAfterSeconds"} {
		if !inspect.MayHaveField(r.body, name) {
			continue
		}
		found := wire.Find(r.document(), []string{"**", name}, func(wire.Value) bool { return true })
		if seconds, err := found.AsFloat64(); err == nil && seconds > 0 {
			return time.Duration(min(seconds, longest) * float64(time.Second))
		}
	}
	return 0
}
