package httpenc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

func (p *Plan) setHeaders(c call, r *Request) error {
	for _, param := range p.headers {
		v, err := param.value(c)
		switch {
		case err != nil:
			return param.wrap(withoutValue(err))
		case !v.defined():
			continue
		case param.key == "":
			return param.wrap(errors.New("HTTP does not allow a header of that name"))
		}
		text, err := bufferedString(func(dst []byte) ([]byte, error) { return param.serialize(dst, v) })
		if err != nil {
			return param.wrap(err)
		}
		if len(text) > 0 || !v.kind.IsNested() {
			r.Header.Add(param.key, text)
			r.Keyed = r.Keyed || param.idempotency
		}
	}
	return nil
}

// setCookies puts all cookies in one Cookie header, as RFC 6265 requires.
func (p *Plan) setCookies(c call, r *Request) error {
	var text []byte
	for _, param := range p.cookies {
		v, err := param.value(c)
		if err = withoutValue(err); err == nil && v.defined() {
			text, err = param.serialize(text, v)
		}
		if err != nil {
			return param.wrap(err)
		}
	}
	if len(text) > 0 {
		r.Header.Set("Cookie", strings.TrimPrefix(r.Header.Get("Cookie")+string(text), "; "))
	}
	return nil
}

// withoutValue replaces the errors of the codec and of marshalers, because they may quote a value
// that is a credential.
func withoutValue(err error) error {
	if err == nil || errors.Is(err, codec.ErrRequired) {
		return err
	}
	return errors.New("the value is not valid for its type")
}

// headerKey returns the canonical form of name, or "" if HTTP does not allow that name.
func headerKey(name string) string {
	if strings.Trim(name, alphanumerics+"!#$%&'*+-.^_`|~") != "" {
		return ""
	}
	return http.CanonicalHeaderKey(name)
}

// httpDateHeaders are the headers that HTTP defines as dates. Specs declare them as date-time,
// but a server must ignore an RFC 3339 time in them.
var httpDateHeaders = []string{"Date", "Expires", "If-Modified-Since", "If-Range", "If-Unmodified-Since", "Last-Modified"}

// newIdempotencyKey returns a random UUID, the one form of key that every server accepts.
func newIdempotencyKey() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
