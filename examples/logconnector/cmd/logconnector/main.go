// Logconnector runs the connector in examples/logconnector until it is told to stop.
//
//	LOGS_USER=... LOGS_PASSWORD=... SPLUNK_TOKEN=... logconnector -config connector.json
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/sturdy/sturdy/examples/logconnector"
)

func main() {
	path := flag.String("config", "connector.json", "the configuration `file`")
	flag.Parse()
	if err := run(*path); err != nil {
		fmt.Fprintln(os.Stderr, "logconnector:", err)
		os.Exit(1)
	}
}

func run(path string) error {
	// The first signal lets running jobs finish. A second ends the process, which loses nothing either.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	cfg, err := logconnector.LoadConfig(path)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	// This is the place to page someone.
	alert := func(text string) { fmt.Println("ALERT:", text) }
	c, err := logconnector.Open(ctx, cfg, log, alert)
	if err != nil {
		return err
	}
	log.Info("running", "store", cfg.Jobs.Store)
	return errors.Join(c.Run(ctx), c.Close())
}
