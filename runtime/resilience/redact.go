package resilience

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shortestSecret keeps a header value such as "1" from being struck out of
// every address and number in a message.
const shortestSecret = 6

var (
	urlUserinfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^\s"/]*@`) })
	urlQuery    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(/[^\s"?]*)\?[^\s"]+`) })
	// net/http quotes what it cannot parse: a Set-Cookie line, or our own request echoed.
	quotedInput = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(malformed (?:MIME header|HTTP))\b.*`) })
)

// A redactedError stands in for an error whose text held a secret. It wraps the
// first cause that holds none, so that unwrapping cannot bring the secret back.
type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }

// redact returns err without any URL's userinfo or query and without the values
// of req's headers. The error may come from any RoundTripper, proxy or server.
func redact(err error, req *http.Request) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	clean := urlUserinfo().ReplaceAllString(text, "$1")
	clean = urlQuery().ReplaceAllString(clean, "$1")
	clean = quotedInput().ReplaceAllString(clean, "$1 in the answer")
	for _, secret := range secretsOf(req) {
		clean = strings.ReplaceAll(clean, secret, "[redacted]")
	}
	if clean == text && !has[*url.Error](err) {
		return err
	}
	return &redactedError{clean, redact(errors.Unwrap(err), req)}
}

func secretsOf(req *http.Request) []string {
	secrets := []string{req.URL.RawQuery}
	for name, values := range req.Header {
		if harmless(name) {
			continue
		}
		for _, value := range values {
			_, token, _ := strings.Cut(value, " ")
			secrets = append(secrets, value, token)
		}
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return len(s) < shortestSecret })
}
