package auth_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
	"github.com/sturdy/sturdy/runtime/source"
)

var quiet = log.New(io.Discard, "", 0)

func certificateOf(t *testing.T, name string) *tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
}

// mutualTLS serves those whose certificate is named right, and counts the others.
func mutualTLS(t *testing.T, version uint16) (source.Config, *atomic.Int32) {
	refused := new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = quiet
	server.TLS = &tls.Config{MaxVersion: version, ClientAuth: tls.RequireAnyClientCert, VerifyConnection: func(state tls.ConnectionState) error {
		if state.PeerCertificates[0].Subject.CommonName == right {
			return nil
		}
		refused.Add(1)
		return errors.New("unknown client")
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return plant.Config(t, server.URL, 4, `"Tls": {"Trust": "Any"}`), refused
}

func TestRefusedCertificateCostsOneHandshakeAndItsReplacementWorksAtOnce(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		cfg, refused := mutualTLS(t, version)
		synctest.Test(t, func(t *testing.T) {
			var current atomic.Pointer[tls.Certificate]
			current.Store(certificateOf(t, wrong))
			c := plant.Connect(t, cfg, source.WithAuth(auth.ClientCertificateFunc(func(context.Context) (*tls.Certificate, error) { return current.Load(), nil })))
			if c.Besiege(reader(c)); refused.Load() != 1 {
				t.Errorf("%s: %d handshakes were refused, want 1", tls.VersionName(version), refused.Load())
			}
			current.Store(certificateOf(t, right))
			c.ReadAll(10)
		})
	}
}

func TestCertificateOfASharedSourceServesItsClients(t *testing.T) {
	cfg, _ := mutualTLS(t, 0)
	shared, err := source.Open(cfg, source.WithAuth(auth.ClientCertificate(*certificateOf(t, right))))
	must(t, err)
	defer shared.Close()
	must(t, plant.Connect(t, source.Config{}, source.WithSource(shared), source.WithAuth(auth.Bearer("T"))).Read("a"))
}
