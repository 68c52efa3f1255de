//go:build unix

package servers

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

// Postgres is a PostgreSQL server with its default durability.
type Postgres struct {
	// URL connects to its database as the superuser.
	URL string

	server *Server
	port   string
	admin  *sql.DB
	cmd    *exec.Cmd
	ended  <-chan struct{}
}

// StartPostgres starts a server. It looks for the programs as [New] does, and then where Debian
// installs them.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	s := New(t, "postgres", installed...)
	program, err := filepath.EvalSymlinks(s.program)
	expect.NoError(t, err)
	password := rand.Text()
	s.WriteFile("password", []byte(password))
	s.program = filepath.Join(filepath.Dir(program), "initdb")
	s.Run("--pgdata=data", "--username=sturdy", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--no-locale", "--no-sync")
	s.program = program

	p := &Postgres{server: s, port: FreePorts(t, 1)[0]}
	p.URL = fmt.Sprintf("postgres://sturdy:%s@127.0.0.1:%s/postgres?sslmode=disable", password, p.port)
	p.admin, err = sql.Open("pgx", p.URL)
	expect.NoError(t, err)
	p.admin.SetMaxIdleConns(0)
	t.Cleanup(func() { p.admin.Close() })
	p.Start()
	return p
}

// Start starts the server again after [Postgres.Crash].
func (p *Postgres) Start() {
	p.server.t.Helper()
	cmd := p.server.command("-D", "data", "-p", p.port,
		"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "max_connections=300")
	// Unlike SIGKILL, SIGQUIT also ends the server's child processes and frees its shared memory.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	p.cmd, p.ended = cmd, p.server.launch(cmd, func() bool { return p.admin.Ping() == nil })
}

// Crash stops the server at once, so that it must recover from its log when it starts.
func (p *Postgres) Crash() {
	p.server.t.Helper()
	expect.NoError(p.server.t, p.cmd.Cancel())
	<-p.ended
}

// EnableTLS restarts the server with a certificate and its key, and returns the certificate's path.
func (p *Postgres) EnableTLS(certificatePEM, keyPEM []byte) string {
	p.server.t.Helper()
	p.Crash()
	p.server.WriteFile("data/postgresql.auto.conf", []byte("ssl = on\n"))
	p.server.WriteFile("data/server.key", keyPEM)
	path := p.server.WriteFile("data/server.crt", certificatePEM)
	p.Start()
	return path
}
