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

// WithAuth signs requests in. A scheme that the description declares is sent to
// the operations that ask for it, and any other to all of them. Of two schemes
// that travel the same way, the later one holds.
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

// anyContent stands for the operation of a request that the spec does not have.
var anyContent = Operation{Responses: []Response{{Status: "2XX", Media: "*/*", Format: wire.FormatBinary}}}

// startSignIn needs the client's address and source.
func (c *Conn) startSignIn() (err error) {
	c.signIn, err = signin.NewClient(c.source.signIn, signin.Config{
		Base: c.base.URL, Header: c.header, StatusOf: statusOf, KeepCookies: c.keepCookies,
		Classifier: func(asked *url.URL) resilience.Classifier { return &classifier{conn: c, op: &anyContent, asked: asked} },
		URL:        func(path string) *url.URL { return c.url(c.base, &anyContent, path, "") },
	}, slices.Concat(c.schemes, c.source.certificate))
	return err
}

func (s *Source) newSignIn() *signin.Source {
	return signin.NewSource(s.start, func() (*resilience.Transport, error) {
		return resilience.New(s.config.Or(s.adopted), s.options...)
	})
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return cmp.Or(e.CountsAs, e.StatusCode)
	}
	return 0
}

// rejectionStatus is 401 for the call that had its credentials rejected, also where
// a token endpoint, a login or a KDC did so in its own way.
func rejectionStatus(err error) int {
	if r, ok := errors.AsType[*signin.Rejection](err); ok && r.Attempted && !errors.Is(err, resilience.ErrCertificateRefused) {
		return http.StatusUnauthorized
	}
	return 0
}
