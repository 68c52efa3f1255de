package connector

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/connector/internal/configfile"
	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/console"
)

// A server is the connector's one listening port.
type server struct {
	http.Server
	listener net.Listener
}

// listen returns nil if the file names no address.
func (c *Connector) listen() (*server, error) {
	cfg := c.file.Server
	if cfg.Address == "" {
		return nil, nil
	}
	tlsConfig, err := checkServer(cfg)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", cfg.Address)
	if err != nil {
		return nil, fmt.Errorf("Server.Address: %w", err)
	}
	c.log.Info("listening", "address", listener.Addr().String(), "tls", tlsConfig != nil, "console", cfg.ConsolePassword != "")
	return &server{http.Server{
		TLSConfig: tlsConfig, ErrorLog: slog.NewLogLogger(c.log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}, listener}, nil
}

// checkServer checks the console's password, and returns the TLS configuration if there is one.
func checkServer(cfg configfile.Server) (*tls.Config, error) {
	if _, err := console.Password(string(cfg.ConsolePassword)); err != nil && cfg.ConsolePassword != "" {
		return nil, fmt.Errorf("Server.ConsolePassword: %w", err)
	}
	if cfg.TLS.CertFile == "" {
		return nil, nil
	}
	var latest atomic.Pointer[tls.Certificate]
	load := func() error {
		certificate, err := tls.LoadX509KeyPair(cfg.TLS.CertFile, cfg.TLS.KeyFile)
		if err == nil {
			latest.Store(&certificate)
		}
		return err
	}
	if err := load(); err != nil {
		return nil, fmt.Errorf("Server.Tls: %w", err)
	}
	// The files are read for each connection, so a renewed certificate needs no restart.
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		_ = load() // during a renewal the two files may not match, and the old pair still serves
		return latest.Load(), nil
	}}, nil
}

func (c *Connector) handler(node *jobs.Node, reporter *health.Reporter) (http.Handler, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /livez", reporter.ServeLive)
	mux.HandleFunc("GET /readyz", reporter.ServeReady)
	mux.Handle("GET /metrics", c.metrics)
	var pages http.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "The console is off. To turn it on, set Server.ConsolePassword.", http.StatusNotFound)
	})
	if password := string(c.file.Server.ConsolePassword); password != "" {
		authenticate, err := console.Password(password)
		if err == nil {
			pages, err = console.New(node, authenticate, console.WithTitle(c.jobs.Name))
		}
		if err != nil {
			return nil, err
		}
	}
	// Any other path is not found, so that a probe of a misspelt path cannot get a 200.
	mux.Handle("/{$}", pages)
	return mux, c.metrics.Watch(reporter.Report)
}

// serve returns nil after ctx has ended.
func (s *server) serve(ctx context.Context, handler http.Handler) error {
	s.Handler = handler
	failed := make(chan error, 1)
	go func() {
		if s.TLSConfig != nil {
			failed <- s.ServeTLS(s.listener, "", "")
		} else {
			failed <- s.Serve(s.listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	const grace = 2 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	_ = s.Shutdown(ctx) // close ends the requests that are still running
	return nil
}

func (s *server) close() {
	if s != nil {
		_, _ = s.Close(), s.listener.Close() // either may be closed already
	}
}
