package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/examples/logconnector"
	"github.com/sturdy/sturdy/examples/logsim"
)

// configuration has waits of a second or less, so that the demo is quick to watch. The breakers are
// off, because their open time would hide the jobs' own back-off.
//
//go:embed connector.json
var configuration []byte

// history is how far back the service's logs reach when the demo starts.
const history = 20 * time.Second

type options struct {
	// keepRunning keeps the connector running after the comparison, until the context ends.
	keepRunning bool
	// backoffScale multiplies the configuration's back-offs.
	backoffScale float64
}

// A demo is a connector between a simulated source and a simulated Splunk.
type demo struct {
	*printer
	connector *logconnector.Connector
	service   *logsim.Service
	splunk    *logsim.Collector
	outputDir string

	sourceDown, splunkDown atomic.Bool
}

func run(ctx context.Context, out io.Writer, opts options) (err error) {
	dir, err := os.MkdirTemp("", "sturdy-demo")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	d := newDemo(out)
	service, splunk := httptest.NewServer(d.service), httptest.NewServer(d.splunk)
	defer service.Close()
	defer splunk.Close()
	cfg, err := d.configure(dir, opts.backoffScale)
	if err != nil {
		return err
	}
	cfg.Source.BaseURL, cfg.Splunk.Connection.BaseURL, d.outputDir = service.URL, splunk.URL, cfg.Folder
	alert := func(text string) { d.printEvent("alert", "%s", text) }
	if d.connector, err = logconnector.Open(ctx, cfg, slog.New(connectorLog{printer: d.printer}), alert); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.connector.Close()) }()

	loginHint, stopConsole, err := d.serveConsole()
	if err != nil {
		return err
	}
	defer stopConsole()

	fmt.Fprintf(out, "Collecting message logs from %s\n  to Splunk at %s\n  and to files in %s\n\n%s\n", service.URL, splunk.URL,
		d.outputDir, loginHint)
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() {
		err := d.connector.Run(ctx)
		stop()
		ended <- err
	}()
	if err = d.runScenario(ctx); err == nil && opts.keepRunning {
		d.silent.Store(true)
		d.print("\nThe connector keeps running, and each server goes down once a minute. Press Ctrl-C to stop it.\n\n" + loginHint)
		d.repeatOutages(ctx)
	}
	stop()
	return errors.Join(err, <-ended)
}

func newDemo(out io.Writer) *demo {
	d := &demo{printer: &printer{out: out, began: time.Now()}}
	d.service = &logsim.Service{
		Start: time.Now().Add(-history).Truncate(time.Second), Interval: 10 * time.Millisecond, Late: 400 * time.Millisecond,
		PageSize: 50,
		Inject:   func(logsim.Page) logsim.Fault { return faultIf(&d.sourceDown, logsim.Down) },
	}
	d.splunk = &logsim.Collector{
		Token: "demo-token", Acknowledge: true,
		Inject: func(logsim.Post) logsim.Fault { return faultIf(&d.splunkDown, logsim.Busy) },
	}
	return d
}

func faultIf(down *atomic.Bool, fault logsim.Fault) logsim.Fault {
	if down.Load() {
		return fault
	}
	return logsim.Fault{}
}

// configure loads the configuration as the real program does, and adapts it to the simulation.
func (d *demo) configure(dir string, backoffScale float64) (logconnector.Config, error) {
	path := filepath.Join(dir, "connector.json")
	if err := os.WriteFile(path, configuration, 0o600); err != nil {
		return logconnector.Config{}, err
	}
	cfg, err := logconnector.LoadConfig(path)
	if err != nil {
		return cfg, err
	}
	cfg.User, cfg.Password, cfg.SplunkToken = "demo", "demo-password", d.splunk.Token
	logs := cfg.Jobs.Inputs["logs"]
	logs.StartTime = d.service.Start.Format(time.RFC3339)
	cfg.Jobs.Inputs["logs"] = logs
	*logs.BackoffSeconds *= backoffScale
	*cfg.Jobs.Outputs["splunk"].BackoffSeconds *= backoffScale
	return cfg, nil
}
