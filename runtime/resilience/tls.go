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
	"reflect"
	"slices"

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

// mode returns Trust in its canonical spelling, or "" if it is not a valid value.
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
		// pem.Decode silently skips a damaged block.
		return nil, fmt.Errorf("%s holds a damaged certificate", path)
	case len(certificates) == 0:
		return nil, fmt.Errorf("%s holds no certificate in PEM or DER form", path)
	}
	return certificates, nil
}

// isUntrustedCertificate reports whether the client rejected the server's certificate.
func isUntrustedCertificate(err error) bool {
	return hasType[*tls.CertificateVerificationError](err) || hasType[x509.UnknownAuthorityError](err) ||
		hasType[x509.HostnameError](err) || hasType[x509.CertificateInvalidError](err)
}

// serverRefusedCertificate reports whether the server sent one of the TLS alerts about the
// client's certificate (RFC 8446, section 6, and RFC 6066, section 9).
func serverRefusedCertificate(err error) bool {
	return receivedAlert(err, 42, 43, 44, 45, 46, 48, 111, 113, 114, 116)
}

// serverRefusedProtocol reports whether the server does not speak TLS, or has no version or
// cipher suite in common with the client. A retry would end the same way.
func serverRefusedProtocol(err error) bool {
	const handshakeFailure, protocolVersion = 40, 70
	return hasType[tls.RecordHeaderError](err) || receivedAlert(err, handshakeFailure, protocolVersion)
}

// receivedAlert needs reflection because crypto/tls does not export the type of an alert.
func receivedAlert(err error, codes ...uint64) bool {
	op, ok := errors.AsType[*net.OpError](err)
	if !ok || op.Op != "remote error" {
		return false
	}
	alert := reflect.ValueOf(op.Err)
	return alert.CanUint() && slices.Contains(codes, alert.Uint())
}

func explainTrust(err error) error {
	return fmt.Errorf(`%w; Tls.Trust chooses what is trusted: "System" (this host's authorities), `+
		`"File" (the authority or server certificate in Tls.File) or "Any" (no check)`, err)
}
