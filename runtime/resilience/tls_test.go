package resilience_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// issue makes a certificate for 127.0.0.1, signed by parent or else by itself.
func issue(parent *tls.Certificate, change func(*x509.Certificate)) *tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotBefore: time.Now().Add(-2 * time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	if change != nil {
		change(template)
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey))
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func asPEM(c *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw})
}

func trustFile(t *testing.T, content []byte) resilience.TLSSettings {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trusted.crt")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return resilience.TLSSettings{Trust: "file", File: path}
}

func secured(t *testing.T, config *tls.Config, trust resilience.TLSSettings, opts ...resilience.Option) wire {
	l := newLoopback(t, func(int, http.ResponseWriter, *http.Request) {})
	l.TLS = config
	l.StartTLS()
	return wire{l, t, open(t, resilience.Settings{TLS: trust}, opts...)}
}

func TestTrustModes(t *testing.T) {
	authority := func(c *x509.Certificate) { c.IsCA, c.BasicConstraintsValid = true, true }
	wrongHost := func(c *x509.Certificate) { c.IPAddresses, c.DNSNames = nil, []string{"other.test"} }
	expired := func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }
	ca, otherCA := issue(nil, authority), issue(nil, authority)
	signed, own, ownWrongHost, ownExpired := issue(ca, nil), issue(nil, nil), issue(nil, wrongHost), issue(nil, expired)
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()

	for name, c := range map[string]struct {
		server   *tls.Certificate
		trust    resilience.TLSSettings
		accepted bool
	}{
		"default, self-signed": {own, resilience.TLSSettings{}, false},
		"System, private CA":   {signed, resilience.TLSSettings{Trust: "System"}, false},
		"CA":                   {signed, trustFile(t, asPEM(ca)), true},
		"CA as DER":            {signed, trustFile(t, ca.Leaf.Raw), true},
		"CA saved on Windows":  {signed, trustFile(t, must(utf16.Bytes(bytes.ReplaceAll(asPEM(ca), []byte("\n"), []byte("\r\n"))))), true},
		"CA in a bundle":       {signed, trustFile(t, append(asPEM(otherCA), asPEM(ca)...)), true},
		"another CA":           {signed, trustFile(t, asPEM(otherCA)), false},
		"CA, wrong hostname":   {issue(ca, wrongHost), trustFile(t, asPEM(ca)), false},
		"CA, expired":          {issue(ca, expired), trustFile(t, asPEM(ca)), false},
		"pin":                  {own, trustFile(t, asPEM(own)), true},
		"pin without its CA":   {signed, trustFile(t, asPEM(signed)), true},
		"pin of a sibling":     {issue(ca, nil), trustFile(t, asPEM(signed)), false},
		"pin, wrong hostname":  {ownWrongHost, trustFile(t, asPEM(ownWrongHost)), false},
		"pin, expired":         {ownExpired, trustFile(t, asPEM(ownExpired)), false},
		"Any, expired":         {ownExpired, resilience.TLSSettings{Trust: "ANY"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := secured(t, &tls.Config{Certificates: []tls.Certificate{*c.server}}, c.trust)
			e := w.send("POST", "/", nil)
			expect.Equal(t, "handshakes", w.dialed.Load(), 1)
			if c.accepted {
				wantEnd(t, e, 200)
				return
			}
			expect.ErrorSays(t, e.err, "Tls.Trust", `"System"`, `"File"`, `"Any"`)
			expect.Equal(t, "requests", w.requests.Load(), 0)
			expect.Equal(t, "in doubt", errors.Is(e.err, resilience.ErrOutcomeUnknown), false)
		})
	}
}

func TestClientCertificate(t *testing.T) {
	supply := func(c *tls.Certificate, err error) resilience.Option {
		return resilience.WithClientCertificate(func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c, err })
	}
	demanding := &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	anyServer := resilience.TLSSettings{Trust: "Any"}
	wantEnd(t, secured(t, demanding, anyServer, supply(issue(nil, nil), nil)).get("/"), 200)

	locked := errors.New("the key store is locked")
	e := secured(t, demanding, anyServer, supply(nil, locked)).get("/")
	wantEnd(t, e, 0, locked)
	expect.Equal(t, "attempts without a key", e.Attempts, 1)

	e = secured(t, demanding, anyServer, supply(nil, nil)).get("/")
	expect.ErrorSays(t, e.err, "remote error")
	expect.Equal(t, "attempts after a rejection", e.Attempts, 1)
}

func TestHTTPSToAPlainPortIsNotRetried(t *testing.T) {
	l := newLoopback(t, nil)
	l.Start()
	e := do(t.Context(), open(t, resilience.Settings{}), "GET", strings.Replace(l.URL, "http", "https", 1), nil, resilience.Call{})
	expect.ErrorSays(t, e.err, "TLS")
	expect.Equal(t, "attempts", e.Attempts, 1)
}

func TestTrustThatIsInvalidFailsInNew(t *testing.T) {
	good := asPEM(issue(nil, nil))
	base := resilience.WithBase(http.DefaultTransport)
	for name, c := range map[string]struct {
		trust resilience.TLSSettings
		opts  []resilience.Option
		want  string
	}{
		"no such file":    {resilience.TLSSettings{Trust: "File", File: filepath.Join(t.TempDir(), "none")}, nil, "Tls.File"},
		"a folder":        {resilience.TLSSettings{Trust: "File", File: t.TempDir()}, nil, "Tls.File"},
		"empty":           {trustFile(t, nil), nil, "Tls.File"},
		"only a key":      {trustFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte{1}})), nil, "Tls.File"},
		"one is damaged":  {trustFile(t, append(bytes.Clone(good), good[:100]...)), nil, "Tls.File"},
		"File and a base": {trustFile(t, good), []resilience.Option{base}, "Tls.Trust"},
		"Any and a base":  {resilience.TLSSettings{Trust: "Any"}, []resilience.Option{base}, "Tls.Trust"},
		"a client certificate and a base": {resilience.TLSSettings{}, []resilience.Option{base, resilience.WithClientCertificate(
			func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return nil, nil })}, "client certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := resilience.New(resilience.Settings{TLS: c.trust}, c.opts...)
			expect.ErrorSays(t, err, c.want)
		})
	}
}
