//go:build chaos

// Loadnode is a connector that calls each of its sources as often as the limits allow. It takes the
// same flag and variables as logconnector.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

func main() {
	path := flag.String("config", "", "the configuration `file`")
	flag.Parse()
	if err := run(*path, os.Getenv("LOGS_USER")); err != nil {
		fmt.Fprintln(os.Stderr, "loadnode:", err)
		os.Exit(1)
	}
}

func run(path, name string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var cfg struct {
		Sources []source.Config
		Jobs    jobs.Config
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &cfg); err != nil {
		return err
	}
	connector := jobs.Connector{
		Name: "load", Logger: slog.New(slog.NewJSONHandler(os.Stderr, nil)),
		Outputs: []jobs.Output{{Name: "none", Send: func(context.Context, jobs.Batch) error { return nil }}},
	}
	for i, connection := range cfg.Sources {
		client, err := messagelogs.New(connection, messagelogs.WithBasicAuth(name, "password"))
		if err != nil {
			return err
		}
		defer client.Close()
		// Each node has inputs of its own, so that all are busy however the cluster hands out jobs.
		input := jobs.NewInput(fmt.Sprint(name, "-", i), "1h", func(job context.Context, _ jobs.Emit[int]) error {
			callUntil(job, ctx.Done(), client)
			return nil
		})
		connector.Inputs = append(connector.Inputs, input)
	}
	node, err := jobs.Open(ctx, cfg.Jobs, connector)
	if err != nil {
		return err
	}
	connector.Logger.Info("running")
	return errors.Join(node.Run(ctx), node.Close())
}

// callUntil makes more calls at once than any source of the test allows.
func callUntil(job context.Context, stopping <-chan struct{}, client *messagelogs.Client) {
	var callers sync.WaitGroup
	for range 5 {
		callers.Go(func() {
			for {
				select {
				case <-job.Done():
					return
				case <-stopping:
					return
				default:
					_, _ = client.GetMessageLogs(job, nil) // the test's server sees the outcome
				}
			}
		})
	}
	callers.Wait()
}
