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
func (d *demo) serveConsole() (loginHint string, stop func(), err error) {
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

// repeatOutages takes Splunk and the source down in turn until ctx ends, so that the console has
// parked jobs and failed batches to show.
func (d *demo) repeatOutages(ctx context.Context) {
	sleep := func(d time.Duration) {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	outage := func(down *atomic.Bool, length time.Duration) {
		down.Store(true)
		sleep(length)
		down.Store(false)
		sleep(15 * time.Second)
	}
	for ctx.Err() == nil {
		outage(&d.splunkDown, 8*time.Second)
		outage(&d.sourceDown, 22*time.Second)
	}
}
