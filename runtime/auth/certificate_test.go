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
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/source"
)

var discardLog = log.New(io.Discard, "", 0)

func certificateOf(t *testing.T, name string) *tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
}

// mutualTLS starts a server that accepts only certificates whose name is rightPassword. It also
// returns the number of handshakes that the server has refused.
func mutualTLS(t *testing.T, version uint16) (source.Config, *atomic.Int32) {
	refused := new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = discardLog
	server.TLS = &tls.Config{MaxVersion: version, ClientAuth: tls.RequireAnyClientCert}
	server.TLS.VerifyConnection = func(state tls.ConnectionState) error {
		if state.PeerCertificates[0].Subject.CommonName == rightPassword {
			return nil
		}
		refused.Add(1)
		return errors.New("unknown client")
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return authtest.Config(t, server.URL, 4, `"Tls": {"Trust": "Any"}`), refused
}

func TestRefusedCertificateCostsOneHandshakeAndItsReplacementWorksAtOnce(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		cfg, refused := mutualTLS(t, version)
		synctest.Test(t, func(t *testing.T) {
			var current atomic.Pointer[tls.Certificate]
			current.Store(certificateOf(t, wrongPassword))
			get := func(context.Context) (*tls.Certificate, error) { return current.Load(), nil }
			c := authtest.Connect(t, cfg, source.WithAuth(auth.ClientCertificateFunc(get)))
			if c.WantAllRejected(reader(c)); refused.Load() != 1 {
				t.Errorf("%s: %d handshakes were refused, want 1", tls.VersionName(version), refused.Load())
			}
			current.Store(certificateOf(t, rightPassword))
			c.WantReads(10)
		})
	}
}

func TestCertificateOfASharedSourceServesItsClients(t *testing.T) {
	cfg, _ := mutualTLS(t, 0)
	shared, err := source.Open(cfg, source.WithAuth(auth.ClientCertificate(*certificateOf(t, rightPassword))))
	must(t, err)
	defer shared.Close()
	must(t, authtest.Connect(t, source.Config{}, source.WithSource(shared), source.WithAuth(auth.Bearer("T"))).Read("a"))
}
