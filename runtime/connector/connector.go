package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/metric"

	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/connector/internal/configfile"
	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/connector/internal/metrics"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourceotel"
)

// A Secret is a setting, such as a password, that the connector never prints. It formats, logs and
// encodes as "[hidden]", and its value is removed from the log. Convert it to a string to use it.
type Secret = configfile.Secret

// A Connector collects what the function given to [Main] declares. Its methods may be called only
// within that function, except Logger, MeterProvider and Path.
type Connector struct {
	// OnExhausted, if set, is called for each job that is given up. See [jobs.Connector].
	OnExhausted func(context.Context, jobs.Exhausted)

	file    *configfile.File
	log     *slog.Logger
	metrics *metrics.Metrics
	// running is false for the commands that must leave nothing behind.
	running bool
	// trial is set for the command check.
	trial *trial

	jobs       jobs.Connector
	sources    []*declaredSource
	background []func(context.Context, *jobs.Node) error
	closers    []io.Closer
	errs       []error
}

type declaredSource struct {
	*health.Source
	baseURL string
	// checkCredentials is set for an output's server. Other sources are tried through the inputs.
	checkCredentials func(context.Context) error
}

// A Client is a generated client.
type Client interface {
	Source() *source.Source
	Close() error
}

// Source returns a client for the connection that the file has under that name in "Sources". newClient
// is a generated package's New, and opts are its credentials. The connector logs and measures the
// client's calls, checks the source's health, and closes the client.
func Source[C Client](c *Connector, name string, newClient func(source.Config, ...source.Option) (C, error), opts ...source.Option) (C, error) {
	var none C
	name = strings.ToLower(name)
	cfg, found := c.file.Sources[name]
	if !found {
		return none, fmt.Errorf(`Sources.%[1]s: missing%[2]s; add "Sources": {%[1]q: {"BaseUrl": "https://..."}}`,
			name, strings.TrimSuffix(spelling.Suggest(name, slices.Sorted(maps.Keys(c.file.Sources))), "?"))
	}
	client, _, err := addSource(c, name, cfg, func(cfg source.Config, ours ...source.Option) (C, error) {
		return newClient(cfg, append(ours, opts...)...)
	})
	if err != nil {
		return none, configfile.Prefix("Sources."+name+": ", err)
	}
	return client, nil
}

func addSource[C Client](c *Connector, name string, cfg source.Config, newClient func(source.Config, ...source.Option) (C, error)) (C, *declaredSource, error) {
	var none C
	if c.jobs.Sources[name] != nil {
		return none, nil, errors.New("this name is used twice; to give a source a second client, pass source.WithSource to that client's New")
	}
	telemetry, err := sourceotel.New(name, sourceotel.Config{MeterProvider: c.metrics.MeterProvider})
	if err != nil {
		return none, nil, err
	}
	opts := []source.Option{source.WithLogger(c.log.With("source", name)), telemetry.Option()}
	if c.trial != nil {
		opts = append(opts, c.trial.hook(name))
	}
	if !c.running {
		cfg.Record.File = "" // the running connector may be writing to it
	}
	client, err := newClient(cfg, opts...)
	if err != nil {
		return none, nil, err
	}
	s := &declaredSource{Source: &health.Source{Name: name, Source: client.Source(), Check: client.Source().CheckHealth}, baseURL: cfg.BaseURL}
	s.Rate = *cmp.Or(cfg.RequestsPerSecond, new(0.0))
	c.sources, c.closers, c.jobs.Sources[name] = append(c.sources, s), append(c.closers, client), client.Source()
	_, err = telemetry.Watch(client.Source())
	return client, s, err
}

// HealthCheck replaces the health check of a source that has been declared. Use it if the source can
// report trouble in a successful response. check should call an operation that is marked health-check,
// because other calls wait behind the breaker and the queue.
func (c *Connector) HealthCheck(sourceName string, check func(context.Context) error) {
	i := slices.IndexFunc(c.sources, func(s *declaredSource) bool { return strings.EqualFold(s.Name, sourceName) })
	if i < 0 || check == nil {
		c.errs = append(c.errs, fmt.Errorf("HealthCheck needs a function, and the name of a declared source, not %q", sourceName))
		return
	}
	c.sources[i].Check = check
}

// Input declares inputs.
func (c *Connector) Input(inputs ...jobs.Input) { c.jobs.Inputs = append(c.jobs.Inputs, inputs...) }

// Output declares outputs, in addition to those that the file has in "Outputs".
func (c *Connector) Output(outputs ...jobs.Output) {
	c.jobs.Outputs = append(c.jobs.Outputs, outputs...)
}

// Go makes the command run call do in the background. do must return when its context ends. An error
// before that stops the connector.
func (c *Connector) Go(do func(context.Context, *jobs.Node) error) {
	c.background = append(c.background, do)
}

// Logger returns the connector's logger, which hides the secrets of the configuration.
func (c *Connector) Logger() *slog.Logger { return c.log }

// MeterProvider returns the provider whose metrics are served to Prometheus.
func (c *Connector) MeterProvider() metric.MeterProvider { return c.metrics.MeterProvider }

// Path resolves a relative path from the directory of the configuration file. A service does not start
// in that directory.
func (c *Connector) Path(path string) string { return c.file.Path(path) }

// finish adds the file's outputs, and reports where the file and the declarations disagree.
func (c *Connector) finish() error {
	for _, name := range slices.Sorted(maps.Keys(c.file.Sources)) {
		if c.jobs.Sources[name] == nil {
			c.errs = append(c.errs, &jobs.SettingError{Key: "Sources." + name, Problem: "the connector declares no source of this name"})
		}
	}
	for _, out := range c.file.Outputs {
		c.errs = append(c.errs, configfile.Prefix("Outputs."+out.Name+": ", c.addOutput(out)))
	}
	if len(c.file.Outputs)+len(c.jobs.Outputs) == 0 {
		c.errs = append(c.errs, &jobs.SettingError{Key: "Outputs", Problem: `missing; add one, such as {"files": {"Type": "jsonl", "Folder": "out"}}`})
	}
	if err := errors.Join(c.errs...); err != nil {
		return err
	}
	c.jobs.OnExhausted = c.OnExhausted
	return c.jobs.Check(c.file.Jobs)
}

func (c *Connector) healthSources() (sources []*health.Source) {
	for _, s := range c.sources {
		sources = append(sources, s.Source)
	}
	return sources
}

func (c *Connector) close() (err error) {
	for _, closer := range c.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}
