package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/url"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// ClientCertificate presents a TLS client certificate to a server that asks for one. It can be
// combined with another scheme. A certificate belongs to the connections, so pass it to
// source.Open if the source is shared. Combining it with source.WithTransport is an error.
func ClientCertificate(certificate tls.Certificate) Scheme {
	return clientCertificate(func(context.Context) (*tls.Certificate, error) { return &certificate, nil }, true)
}

// ClientCertificateFunc is [ClientCertificate] with a certificate that may change. New connections
// present the latest one. The rules for a [PasswordFunc] apply to get.
func ClientCertificateFunc(get func(context.Context) (*tls.Certificate, error)) Scheme {
	return clientCertificate(get, false)
}

func clientCertificate(get func(context.Context) (*tls.Certificate, error), fixed bool) Scheme {
	// For the lockout rules, the leaf certificate takes the place of a user name.
	identify := func(ctx context.Context) (user, secret string, err error) {
		certificate, err := get(ctx)
		if err != nil || certificate == nil || len(certificate.Certificate) == 0 || certificate.PrivateKey == nil {
			return "", "", cmp.Or(err, errors.New("the certificate or its private key is missing"))
		}
		return string(certificate.Certificate[0]), "", nil
	}
	return signin.Define("certificate", signin.Definition{
		Provider: signin.Provider{Get: identify, Fixed: fixed}, Certificate: get,
		Validate: func(base *url.URL) error {
			if base.Scheme != "https" {
				return errors.New("a client certificate needs an https BaseUrl")
			}
			return nil
		},
	})
}
