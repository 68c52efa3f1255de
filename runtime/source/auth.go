package source

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/wire"
)

// WithAuth authenticates requests. An auth scheme that the spec declares is sent only to the
// operations that require it. Any other scheme is sent to all operations. If two schemes use
// the same header, query parameter or cookie, the later one wins.
func WithAuth(scheme auth.Scheme) Option {
	return clientOption(func(o *clientOptions) {
		get := signin.DefinitionOf(scheme).Certificate
		if get == nil {
			o.schemes = append(o.schemes, scheme)
			return
		}
		o.certificate = []auth.Scheme{scheme}
		o.transport = append(o.transport, resilience.WithClientCertificate(func(info *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return get(info.Context())
		}))
	})
}

// anyContent stands for the operation of a request that is not in the spec, such as a login.
var anyContent = Operation{Responses: []Response{{Status: "2XX", Media: "*/*", Format: wire.FormatBinary}}}

// startAuth must be called after the client's address and source are set.
func (c *Conn) startAuth() (err error) {
	c.auth, err = signin.NewClient(c.source.auth, signin.Config{
		Base: c.base.URL, Header: c.header, StatusOf: statusOf, KeepCookies: c.keepCookies,
		Classifier: func(requested *url.URL) resilience.Classifier {
			return &classifier{conn: c, op: &anyContent, requested: requested}
		},
		URL: func(path string) *url.URL { return c.url(c.base, &anyContent, path, "") },
	}, slices.Concat(c.withCSRF(c.schemes), c.source.certificate))
	return err
}

func (s *Source) newAuthSource() *signin.Source {
	return signin.NewSource(s.start, func() (*resilience.Transport, error) {
		return resilience.New(s.config.Or(s.specDefaults), s.options...)
	})
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return cmp.Or(e.CountsAs, e.StatusCode)
	}
	return 0
}

// rejectionStatus returns 401 for the call that had its credentials rejected, even if a token
// endpoint, a login or a KDC rejected them without that status.
func rejectionStatus(err error) int {
	if r, ok := errors.AsType[*signin.Rejection](err); ok && r.Attempted && !errors.Is(err, resilience.ErrCertificateRefused) {
		return http.StatusUnauthorized
	}
	return 0
}
