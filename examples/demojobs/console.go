package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/console"
)

// serveConsole serves the operator's page on loopback, and returns how to reach it.
func (d *demo) serveConsole() (directions string, stop func(), err error) {
	password := rand.Text()
	authenticate, err := console.Password(password)
	if err != nil {
		return "", nil, err
	}
	handler, err := console.New(d.connector.Node, authenticate, console.WithTitle("Message logs"))
	if err != nil {
		return "", nil, err
	}
	server := httptest.NewServer(handler)
	return fmt.Sprintf("Console:  %s/\nPassword: %s (with any name)\n", server.URL, password), server.Close, nil
}

// keepTroubling gives an operator parked jobs and failed batches to look at, until ctx ends.
func (d *demo) keepTroubling(ctx context.Context) {
	pass := func(d time.Duration) {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	outage := func(down *atomic.Bool, length time.Duration) {
		down.Store(true)
		pass(length)
		down.Store(false)
		pass(15 * time.Second)
	}
	for ctx.Err() == nil {
		outage(&d.splunkDown, 8*time.Second)
		outage(&d.sourceDown, 22*time.Second)
	}
}
