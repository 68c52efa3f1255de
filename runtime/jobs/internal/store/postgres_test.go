//go:build postgres && unix

package store

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
)

func TestARemoteServerIsVerifiedOnPostgres(t *testing.T) {
	clearPostgresEnvironment(t)
	server := servers.StartPostgres(t)
	// connect resolves every name to loopback, where the server listens.
	connect := func(host, query string) (encrypted bool, err error) {
		config, err := parsePostgresURL(strings.NewReplacer("127.0.0.1", host, "sslmode=disable", query).Replace(server.URL), "")
		expect.NoError(t, err)
		config.ConnConfig.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
		s, err := openPostgres(t.Context(), config, time.Minute)
		expect.NoError(t, err)
		err = s.DB.QueryRowContext(t.Context(), `SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`).Scan(&encrypted)
		return encrypted, errors.Join(err, s.Close())
	}
	accepted := func(host, query string, wantEncrypted bool) {
		t.Helper()
		encrypted, err := connect(host, query)
		expect.NoError(t, err)
		expect.Equal(t, "encrypted with "+host+"?"+query, encrypted, wantEncrypted)
	}
	refused := func(host, query string, advice ...string) {
		t.Helper()
		_, err := connect(host, query)
		expect.ErrorSays(t, err, advice...)
	}

	refused("db.test", "", "ssl = on", "sslmode=disable")
	accepted("db.test", "sslmode=disable", false)
	accepted("127.0.0.1", "", false)

	authority := "sslrootcert=" + server.EnableTLS(selfSigned(t, "db.test", time.Now().Add(time.Hour)))
	refused("db.test", "", "sslrootcert=/path/to/ca.pem")
	accepted("db.test", authority, true)
	refused("other.test", authority, "db.test", "sslmode=verify-ca")
	accepted("other.test", authority+"&sslmode=verify-ca", true)
	accepted("127.0.0.1", "", true)

	authority = "sslrootcert=" + server.EnableTLS(selfSigned(t, "db.test", time.Now().Add(-time.Hour)))
	refused("db.test", authority, "expired", "sslmode=require")
	accepted("db.test", "sslmode=require", true)
}

func selfSigned(t *testing.T, name string, expiry time.Time) (certificatePEM, keyPEM []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	expect.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, NotBefore: expiry.Add(-24 * time.Hour), NotAfter: expiry}
	template.Subject.CommonName = name
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	expect.NoError(t, err)
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	expect.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})
}
