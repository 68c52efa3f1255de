// Demo reads a history from a simulated historian that throttles, drops connections
// and goes down. It shows what the client does about each, and fails unless every
// sample arrives exactly once.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/sturdy/sturdy/examples/connector"
	"github.com/sturdy/sturdy/examples/historian"
	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

// connection shortens the back-off and the breaker's open time, so that the demo is quick to watch.
//
//go:embed connection.json
var connection []byte

const (
	healthInterval = 400 * time.Millisecond
	timeout        = 2 * time.Minute
)

func main() {
	fake := sourcetest.NewLoopback(nil)
	if err := errors.Join(run(context.Background(), fake, os.Stdout), fake.Close()); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, fake *sourcetest.Fake, out io.Writer) error {
	cfg, err := source.ParseConfig(connection)
	if err != nil {
		return err
	}
	cfg.BaseURL = fake.Config().BaseURL
	events := newTimeline(out)
	history := historian.Simulate(fake, events.historian)
	km, err := abbkm.New(cfg, fake.Option(), source.WithObserver(events.client))
	if err != nil {
		return err
	}
	defer km.Close()

	fmt.Fprintf(out, "Reading %d tags from a simulated historian at %s\n\n", len(history), cfg.BaseURL)
	store := &connector.Memory{}
	c := &connector.Connector{Historian: km, Store: store, Log: slog.New(connectorLog{slog.DiscardHandler, events})}
	ctx, stop := context.WithTimeout(ctx, timeout)
	var watching sync.WaitGroup
	watching.Go(func() { c.WatchHealth(ctx, healthInterval, events.health) })
	err = c.Copy(ctx, historian.Start)
	stop()
	watching.Wait()

	events.summarise(km.Source().Snapshot())
	result := verify(history, store)
	fmt.Fprintf(out, "  samples        %s\n", result)
	if err = errors.Join(err, result.err()); err == nil {
		fmt.Fprintln(out, "\nEvery sample arrived exactly once.")
	}
	return err
}
