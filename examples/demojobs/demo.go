package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/sturdy/sturdy/examples/logconnector"
	"github.com/sturdy/sturdy/examples/logsim"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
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
	// backoff is the first wait of a parked job, and the time between health checks.
	backoff time.Duration
}

// A demo is a connector between a simulated source and a simulated Splunk.
type demo struct {
	*printer
	node                *jobs.Node
	service             *logsim.Service
	splunk              *logsim.Collector
	outputDir, password string

	sourceDown, splunkDown atomic.Bool
}

func run(ctx context.Context, out io.Writer, opts options) (err error) {
	dir, err := os.MkdirTemp("", "sturdy-demo")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	d := &demo{
		printer: &printer{out: out, began: time.Now()}, outputDir: filepath.Join(dir, "message-logs"), password: rand.Text(),
		service: &logsim.Service{
			Start: time.Now().Add(-history).Truncate(time.Second), Interval: 10 * time.Millisecond, Late: 400 * time.Millisecond, PageSize: 50,
		},
		splunk: &logsim.Collector{Token: "demo-token", Acknowledge: true},
	}
	service, splunk := serve(d.service, &d.sourceDown, logsim.Down), serve(d.splunk, &d.splunkDown, logsim.Busy)
	defer service.Close()
	defer splunk.Close()
	path := filepath.Join(dir, "connector.json")
	if err := errors.Join(os.WriteFile(path, configuration, 0o600),
		os.Setenv("LOGS_URL", service.URL), os.Setenv("LOGS_START", d.service.Start.Format(time.RFC3339)),
		os.Setenv("SPLUNK_URL", splunk.URL), os.Setenv("SPLUNK_TOKEN", d.splunk.Token),
		os.Setenv("CONSOLE_PASSWORD", d.password), os.Setenv("BACKOFF_SECONDS", fmt.Sprint(opts.backoff.Seconds())),
	); err != nil {
		return err
	}
	fmt.Fprintf(out, "Collecting message logs from %s\n  to Splunk at %s\n  and to files in %s\n\n", service.URL, splunk.URL, d.outputDir)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	declare := func(c *connector.Connector, s logconnector.Settings) error {
		c.OnExhausted = d.alert
		c.Go(func(ctx context.Context, node *jobs.Node) error {
			defer stop()
			d.node = node
			err = d.show(ctx, opts.keepRunning)
			return nil
		})
		return logconnector.Declare(c, s)
	}
	if code := connector.Execute(ctx, logconnector.Name, declare, []string{"run", "-config", path}, out, d.printer); code != 0 {
		return errors.Join(err, errors.New("the connector has failed"))
	}
	return err
}

// serve serves on loopback. While down is set, every request gets the fault's response, even a health check.
func serve(handler http.Handler, down *atomic.Bool, fault logsim.Fault) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, fault.Body, fault.Status)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
}

func (d *demo) show(ctx context.Context, keepRunning bool) error {
	links := fmt.Sprintf("Console:  http://%[1]s/\nPassword: %[2]s (with any name)\nHealth:   http://%[1]s/readyz\nMetrics:  http://%[1]s/metrics\n\n",
		d.address, d.password)
	d.print(links)
	err := d.runScenario(ctx)
	if d.silent.Store(true); err == nil && keepRunning {
		d.print("\nThe connector keeps running, and each server goes down once a minute. Press Ctrl-C to stop it.\n\n" + links)
		d.repeatOutages(ctx)
	}
	return err
}

// alert is the place to page someone.
func (d *demo) alert(_ context.Context, e jobs.Exhausted) {
	if e.Batch != "" {
		d.printEvent("alert", "%s gave up batch %s, which is kept until it is sent again: %v", e.Output, e.Batch, e.Err)
	}
}
