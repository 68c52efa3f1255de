package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sturdy/sturdy/internal/expect"
)

// clearPostgresEnvironment keeps the settings of whoever runs the test out of it.
func clearPostgresEnvironment(t *testing.T) (home string) {
	for _, name := range []string{"PGHOST", "PGPORT", "PGSSLMODE", "PGSSLROOTCERT", "PGSSLNEGOTIATION", "PGSERVICE", "PGSERVICEFILE"} {
		t.Setenv(name, "")
	}
	home = t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA"} {
		t.Setenv(name, home)
	}
	return home
}

// This test only parses. It connects to nothing.
func TestRemoteHostsAreVerifiedUnlessAnSSLModeIsChosen(t *testing.T) {
	services := filepath.Join(clearPostgresEnvironment(t), ".pg_service.conf")
	expect.NoError(t, os.WriteFile(services, []byte("[unset]\nhost=db.test\n[lax]\nhost=db.test\nsslmode=prefer\n"), 0o600))
	const verified, lax = "db.test verified", "db.test unverified, db.test plain"
	for _, c := range []struct{ url, env, want string }{
		{"db.test/jobs", "", verified},
		{"192.0.2.1/jobs", "", "192.0.2.1 verified"},
		{"localhost.test/jobs", "", "localhost.test verified"},
		{"/jobs?host=db.test", "", verified},
		{"localhost/jobs?host=db.test", "", verified},
		{"/jobs", "PGHOST=db.test", verified},
		{"db.test/jobs?sslnegotiation=direct", "", verified},
		{"db.test/jobs?ssl=true", "", verified},
		{"db.test/jobs?sslmode=", "PGSSLMODE=disable", verified},
		{"db.test/jobs?application_name=sslmode%3Ddisable", "", verified},
		{"/jobs?service=unset", "", verified},
		{"db.test:1,127.0.0.1:2,other.test:3/jobs", "", verified + ", 127.0.0.1 unverified, 127.0.0.1 plain, other.test verified"},

		{"LOCALHOST/jobs", "", "LOCALHOST unverified, LOCALHOST plain"},
		{"[::1]/jobs", "", "::1 unverified, ::1 plain"},
		{"/jobs?host=/run/postgresql,db.test", "", "/run/postgresql plain, " + verified},
		{"localhost/jobs?sslmode=verify-full", "", "localhost verified"},

		{"db.test/jobs?sslmode=prefer", "", lax},
		{"db.test/jobs?sslmode=require", "", "db.test unverified"},
		{"db.test/jobs?sslmode=disable", "", "db.test plain"},
		{"db.test/jobs", "PGSSLMODE=prefer", lax},
		{"/jobs?service=unset", "PGSSLMODE=prefer", lax},
		{"/jobs?service=lax", "", lax},
		{"/jobs", "PGSERVICE=lax", lax},
	} {
		t.Run(c.env+" "+c.url, func(t *testing.T) {
			if name, value, found := strings.Cut(c.env, "="); found {
				t.Setenv(name, value)
			}
			parsed, err := parsePostgresURL("postgres://user@"+c.url, "")
			expect.NoError(t, err)
			config := parsed.ConnConfig
			var got []string
			for _, target := range append([]*pgconn.FallbackConfig{{Host: config.Host, TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
				switch {
				case target.TLSConfig == nil:
					got = append(got, target.Host+" plain")
				case target.TLSConfig.InsecureSkipVerify:
					got = append(got, target.Host+" unverified")
				default:
					got = append(got, target.TLSConfig.ServerName+" verified")
				}
			}
			expect.Equal(t, "what is tried", strings.Join(got, ", "), c.want)
		})
	}
}
