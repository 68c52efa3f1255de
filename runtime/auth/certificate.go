package auth

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// ClientCertificate presents a certificate to a server that asks for one, alone or
// beside another scheme. It belongs to the connections, so for a shared source it
// goes to source.Open. It is an error beside source.WithTransport.
func ClientCertificate(certificate tls.Certificate) Scheme {
	values, err := identify(&certificate)
	return clientCertificate(signin.Supply{Values: values}, err, func(context.Context) (*tls.Certificate, error) { return &certificate, nil })
}

// ClientCertificateFunc is [ClientCertificate] with a certificate that may change,
// which new connections then present. It is called as a [PasswordFunc] is.
func ClientCertificateFunc(get func(context.Context) (*tls.Certificate, error)) Scheme {
	return clientCertificate(signin.Supply{Get: func(ctx context.Context) (signin.Values, error) {
		certificate, err := get(ctx)
		if err != nil {
			return signin.Values{}, err
		}
		return identify(certificate)
	}}, nil, get)
}

func clientCertificate(supply signin.Supply, fault error, get func(context.Context) (*tls.Certificate, error)) Scheme {
	return signin.Define("certificate", signin.Definition{Supply: supply, Certificate: get, Check: func(base *url.URL) error {
		if base.Scheme != "https" {
			return errors.New("a client certificate needs an https BaseUrl")
		}
		return fault
	}})
}

func identify(certificate *tls.Certificate) (signin.Values, error) {
	if certificate == nil || len(certificate.Certificate) == 0 || certificate.PrivateKey == nil {
		return signin.Values{}, errors.New("the certificate or its private key is missing")
	}
	return signin.Values{User: string(certificate.Certificate[0])}, nil
}
