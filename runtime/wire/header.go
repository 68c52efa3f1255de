package wire

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

func (p *RequestPlan) setHeaders(e *requestEncoder, r *Request) error {
	for _, in := range p.headers {
		if e.skips(in) {
			continue
		}
		value, err := e.read(in)
		if err != nil {
			return in.wrap(withoutValue(err))
		}
		if !value.defined() {
			continue
		}
		if in.key == "" {
			return in.wrap(errors.New("HTTP does not allow a header of that name"))
		}
		text, err := in.spell(e.buf[:0], value)
		if err != nil {
			return in.wrap(err)
		}
		if len(text) > 0 || !value.composite() {
			r.Header[in.key] = append(r.Header[in.key], string(text))
			r.Keyed = r.Keyed || in.idempotency
		}
	}
	return nil
}

// setCookies sends one Cookie header, as RFC 6265 demands.
func (p *RequestPlan) setCookies(e *requestEncoder, h http.Header) error {
	text := e.buf[:0]
	for _, in := range p.cookies {
		value, err := e.read(in)
		if err = withoutValue(err); err == nil && value.defined() {
			text, err = in.spell(text, value)
		}
		if err != nil {
			return in.wrap(err)
		}
	}
	if len(text) > 0 {
		h.Set("Cookie", strings.TrimPrefix(h.Get("Cookie")+string(text), "; "))
	}
	return nil
}

// withoutValue replaces the errors of the codec and of marshalers, which may
// quote a value that is a credential.
func withoutValue(err error) error {
	if err == nil || errors.Is(err, errRequired) {
		return err
	}
	return errors.New("the value is not valid for its type")
}

// headerKey returns the canonical form of name, or "" if it is not a token.
func headerKey(name string) string {
	token := unreserved.with("!#$%&'*+^`|")
	for _, c := range []byte(name) {
		if !token.has(c) {
			return ""
		}
	}
	return http.CanonicalHeaderKey(name)
}

// takesHTTPDate reports whether HTTP itself defines the header as a date.
// Descriptions call these date-time, but a server must ignore RFC 3339 in them.
func takesHTTPDate(key string) bool {
	switch key {
	case "Date", "Expires", "If-Modified-Since", "If-Range", "If-Unmodified-Since", "Last-Modified":
		return true
	}
	return false
}

func appendHTTPDate(dst []byte, t time.Time) []byte {
	return t.UTC().AppendFormat(dst, http.TimeFormat)
}

// appendIdempotencyKey appends a random UUID, the one form that every server
// with such a header accepts.
func appendIdempotencyKey(dst []byte) []byte {
	var id [16]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
