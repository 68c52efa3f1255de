package resilience

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// The values of [TLSSettings.Trust], which match in any letter case.
const (
	// TrustSystem trusts the host's authorities and checks the hostname.
	TrustSystem = "System"
	// TrustFile trusts only the certificates in [TLSSettings.File] and checks the hostname.
	TrustFile = "File"
	// TrustAny checks nothing: whoever is on the path can read and change the traffic.
	TrustAny = "Any"
)

// TLSSettings say which server certificates are trusted.
type TLSSettings struct {
	// Trust is [TrustSystem], [TrustFile] or [TrustAny]. Empty means TrustSystem.
	Trust string `json:",omitzero"`
	// File holds authorities or one pinned server certificate, as PEM or DER.
	File string `json:",omitzero"`
}

// mode returns the trust in its proper spelling, or "" if there is no such trust.
func (s TLSSettings) mode() string {
	if s.Trust == "" {
		return TrustSystem
	}
	return settingsfile.Match(s.Trust, []string{TrustSystem, TrustFile, TrustAny})
}

func (s TLSSettings) check() error {
	switch mode := s.mode(); {
	case mode == "":
		return fmt.Errorf(`Tls.Trust: %q is not one of "System", "File" and "Any"`, s.Trust)
	case mode == TrustFile && s.File == "":
		return errors.New(`Tls.File: missing; Tls.Trust "File" needs the path of a certificate`)
	case mode != TrustFile && s.File != "":
		return fmt.Errorf(`Tls.File: has no effect while Tls.Trust is %q; set Tls.Trust to "File"`, mode)
	}
	return nil
}

func (s TLSSettings) config() (*tls.Config, error) {
	// IIS asks for a client certificate by renegotiating once it has seen the path, and may
	// do so again for another path. crypto/tls refuses a server whose certificate changes.
	config := &tls.Config{InsecureSkipVerify: s.mode() == TrustAny, Renegotiation: tls.RenegotiateFreelyAsClient}
	if s.mode() != TrustFile {
		return config, nil
	}
	certificates, err := readCertificates(s.File)
	if err != nil {
		return nil, fmt.Errorf("Tls.File: %w", err)
	}
	// A server certificate that is itself in the pool verifies as a chain of one,
	// with its names and dates checked, so a pin needs no code of its own.
	config.RootCAs = x509.NewCertPool()
	for _, certificate := range certificates {
		config.RootCAs.AddCert(certificate)
	}
	return config, nil
}

func readCertificates(path string) ([]*x509.Certificate, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if certificates, err := x509.ParseCertificates(data); err == nil && len(certificates) > 0 {
		return certificates, nil
	}
	text, err := settingsfile.DecodeText(data)
	if err != nil {
		return nil, err
	}
	var der []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			der = append(der, block.Bytes...)
		}
	}
	certificates, err := x509.ParseCertificates(der)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(certificates) < bytes.Count(text, []byte("-----BEGIN CERTIFICATE-----")):
		// pem.Decode passes over a damaged block in silence.
		return nil, fmt.Errorf("%s holds a damaged certificate", path)
	case len(certificates) == 0:
		return nil, fmt.Errorf("%s holds no certificate in PEM or DER form", path)
	}
	return certificates, nil
}

// refusedCertificate reports whether this side rejected the server's certificate.
func refusedCertificate(err error) bool {
	return has[*tls.CertificateVerificationError](err) || has[x509.UnknownAuthorityError](err) ||
		has[x509.HostnameError](err) || has[x509.CertificateInvalidError](err)
}

// refusedHandshake reports whether the server rejected this side's certificate
// or protocols, or does not speak TLS. Trying again would end the same way.
func refusedHandshake(err error) bool {
	if has[tls.RecordHeaderError](err) {
		return true
	}
	alert := receivedAlert(err)
	return strings.Contains(alert, "certificate") || strings.Contains(alert, "handshake failure") ||
		strings.Contains(alert, "protocol version")
}

// receivedAlert returns the words of a TLS alert, for which crypto/tls exports no type.
func receivedAlert(err error) string {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return op.Err.Error()
	}
	return ""
}

func explainTrust(err error) error {
	return fmt.Errorf(`%w; Tls.Trust chooses what is trusted: "System" (this host's authorities), `+
		`"File" (the authority or server certificate in Tls.File) or "Any" (no check)`, err)
}
