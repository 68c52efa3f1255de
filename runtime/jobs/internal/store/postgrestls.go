package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jackc/pgservicefile"
	"github.com/jackc/pgx/v5/pgconn"
)

// hasSSLMode reports whether the URL, its service or the environment chooses an sslmode. pgx reads
// them in this order, but its result does not tell a chosen "prefer" from the default.
func hasSSLMode(postgresURL string) bool {
	_, rawQuery, _ := strings.Cut(postgresURL, "?")
	query, _ := url.ParseQuery(rawQuery) // pgx has accepted it, and the valid pairs are returned anyway
	setting := func(key, otherwise string) string {
		if values := query[key]; values != nil {
			return values[len(values)-1]
		}
		return otherwise
	}
	mode := os.Getenv("PGSSLMODE")
	if name := setting("service", os.Getenv("PGSERVICE")); name != "" {
		path := setting("servicefile", cmp.Or(os.Getenv("PGSERVICEFILE"), defaultServiceFile()))
		file, err := pgservicefile.ReadServicefile(path)
		if err != nil {
			return setting("sslmode", "") != ""
		}
		if service, err := file.GetService(name); err == nil {
			if value, found := service.Settings["sslmode"]; found {
				mode = value
			}
		}
	}
	return setting("sslmode", mode) != ""
}

// defaultServiceFile returns the path at which pgx looks for services by default.
func defaultServiceFile() string {
	const name = ".pg_service.conf"
	if runtime.GOOS == "windows" {
		path := filepath.Join(os.Getenv("APPDATA"), "postgresql", name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	home, _ := os.UserHomeDir() // without a home directory, pgx has already failed to find the service
	return filepath.Join(home, name)
}

// verifyRemoteHosts gives each host that is not local the rules of sslmode=verify-full. By default
// pgx lists a host twice: with TLS that accepts any certificate, and then without TLS.
func verifyRemoteHosts(config *pgconn.Config) {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	var kept []*pgconn.FallbackConfig
	for _, target := range append([]*pgconn.FallbackConfig{first}, config.Fallbacks...) {
		switch c := target.TLSConfig; {
		case isLocal(target.Host):
		case c == nil:
			continue
		default:
			c.InsecureSkipVerify, c.VerifyPeerCertificate, c.ServerName = false, nil, target.Host
		}
		kept = append(kept, target)
	}
	if len(kept) > 0 {
		config.Host, config.Port, config.TLSConfig, config.Fallbacks = kept[0].Host, kept[0].Port, kept[0].TLSConfig, kept[1:]
	}
}

// isLocal judges a host as it is written. What a name resolves to is up to the network, which is
// what verification guards against.
func isLocal(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	return network == "unix" || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// An explainingConnector adds to a TLS error what to write in the URL.
type explainingConnector struct{ driver.Connector }

func (c explainingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if advice := tlsAdvice(err); advice != "" {
		err = fmt.Errorf("%w; %s", err, advice)
	}
	return conn, err
}

func tlsAdvice(err error) string {
	failed, ok := errors.AsType[*pgconn.ConnectError](err)
	if !ok {
		return ""
	}
	_, wrongName := errors.AsType[x509.HostnameError](err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, serverResponded := errors.AsType[*pgconn.PgError](err)
	switch {
	case wrongName:
		return "write the host as the server's certificate names it, or add sslmode=verify-ca and " +
			"sslrootcert=/path/to/ca.pem to the URL's query to check only who signed it"
	case unknownAuthority:
		return "add sslrootcert=/path/to/ca.pem to the URL's query, with the certificate of the authority that signed the server's"
	case unverified:
		return "give the server a valid certificate, or add sslmode=require to the URL's query to encrypt without verifying the server"
	// pgx has no type for this error. It is not the cause if a retry without TLS got further.
	case strings.Contains(failed.Error(), "server refused TLS connection") && !serverResponded:
		return "turn on TLS in the server (ssl = on), or add sslmode=disable to the URL's query to send the password and records unencrypted"
	}
	return ""
}
