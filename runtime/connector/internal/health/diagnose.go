package health

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"

	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

// A Step is a part of reaching a source.
type Step int

// The steps, in their order.
const (
	Address Step = iota
	Certificate
	Credentials
	Response
)

func (s Step) String() string {
	return [...]string{"address", "certificate", "credentials", "response"}[s]
}

// A Diagnosis says which step of a call has failed, in an operator's words. It holds no address and no
// part of the error, so it may be shown to anyone.
type Diagnosis struct {
	Step            Step
	Problem, Advice string
}

func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// Diagnose explains the error of a call.
func Diagnose(err error) Diagnosis {
	var status int
	if e, ok := errors.AsType[*source.Error](err); ok {
		status = e.StatusCode
	}
	network, _ := errors.AsType[*net.OpError](err)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case network != nil && network.Op == "proxyconnect", status == http.StatusProxyAuthRequired:
		return Diagnosis{Address, "the proxy cannot be used", "Check the setting Proxy, or the variables HTTPS_PROXY and NO_PROXY."}
	case has[*net.DNSError](err):
		return Diagnosis{Address, "the host's name cannot be looked up", "Check the name in BaseUrl, and this machine's DNS."}
	case network != nil && network.Op == "dial":
		return Diagnosis{Address, "the server does not accept connections", "Check that it runs, the host and port in BaseUrl, and any firewall."}
	case has[x509.HostnameError](err):
		return Diagnosis{Certificate, "the server's certificate is for another name", "Use that name in BaseUrl."}
	case isInvalid && invalid.Reason == x509.Expired:
		return Diagnosis{Certificate, "the server's certificate has expired, or is not valid yet", "Have it renewed, and check this machine's clock."}
	case isInvalid, has[x509.UnknownAuthorityError](err), has[*tls.CertificateVerificationError](err):
		return Diagnosis{Certificate, "the server's certificate is not trusted",
			`Get the certificate of its authority, and set VForge.Http.Tls to {"Trust": "File", "File": "ca.pem"}.`}
	case errors.Is(err, resilience.ErrCertificateRefused):
		return Diagnosis{Credentials, "the server refused the client's certificate, or wants one", "Check the connector's client certificate."}
	case has[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch), network != nil && network.Op == "remote error":
		return Diagnosis{Certificate, "no TLS connection could be made", "Check the port, and whether BaseUrl should start with http."}
	case errors.Is(err, source.ErrRejected), status == http.StatusUnauthorized:
		return Diagnosis{Credentials, "the server rejected the credentials", "Check the user, password or token, and that the account is not locked."}
	case status == http.StatusForbidden:
		return Diagnosis{Credentials, "the server refused access", "Check the account's permissions, and whether this machine may call the server."}
	case status == 0 && (errors.Is(err, source.ErrTimeout) || errors.Is(err, source.ErrConnection)):
		return Diagnosis{Address, "the server does not respond", "Check that it runs, the host and port in BaseUrl, and any firewall."}
	case status == http.StatusNotFound:
		return Diagnosis{Response, "the server has no such path", "Check the path in BaseUrl."}
	case status >= http.StatusInternalServerError:
		return Diagnosis{Response, "the server reports an error of its own", "Ask the server's owner."}
	}
	return Diagnosis{Response, "the response is not that of a working source", "Check the scheme and path in BaseUrl, and the server's state."}
}
