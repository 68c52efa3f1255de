package generator

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/probe"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/templates"
)

// ProbeReport is what Probe has found.
type ProbeReport = probe.Report

// ProbeOptions say where Probe gets its responses.
type ProbeOptions struct {
	// Connection is the server to call. With HAR files, only its settings for decoding are used.
	Connection source.Config
	HAR        []string
	// Params, Operations and Skip add to those under probe in sturdy.yaml.
	Params           map[string]string
	Operations, Skip []string
	// Getenv gives the credentials.
	Getenv func(string) string
}

// Probe compares a server's responses with a client's spec. It writes nothing. The report is nil
// after an error, which is either among the diagnostics or returned.
func Probe(ctx context.Context, cfg Config, o ProbeOptions) (*ProbeReport, []*Diagnostic, error) {
	var report diag.List
	previous, failure := readLock(filepath.Join(cfg.Out, naming.LockFile))
	if failure != nil {
		return nil, []*Diagnostic{failure}, nil
	}
	client, targets := buildRelaxedModel(cfg, previous, &report)
	if client == nil {
		return nil, slices.DeleteFunc(report.Grouped(), func(d *Diagnostic) bool { return d.Severity != diag.Error }), nil
	}
	var err error
	if client.Package, err = packageName(cfg); err != nil {
		return nil, nil, err
	}
	p := probe.New(client, targets, o.Connection)
	for _, file := range o.HAR {
		err = errors.Join(err, p.ReadHAR(file))
	}
	if o.HAR == nil {
		err = p.CallServer(ctx, liveOptions(cfg, o))
	}
	if err != nil {
		return nil, nil, err
	}
	found, err := p.Finish(ctx)
	return found, nil, err
}

func liveOptions(cfg Config, o ProbeOptions) probe.LiveOptions {
	live := probe.LiveOptions{Params: map[string]wire.Value{}, Operations: slices.Concat(cfg.ProbeOperations, o.Operations), Getenv: o.Getenv}
	live.Skip = slices.Concat(cfg.ProbeSkip, o.Skip)
	for _, param := range cfg.ProbeParams {
		live.Params[param.Key], _ = wire.ParseValue(param.Value.JSON()) // a tree's JSON is valid
	}
	for name, text := range o.Params {
		live.Params[name], _ = wire.ValueOf(strings.ToValidUTF8(text, "?"))
	}
	return live
}

// WriteCorrections adds a report's corrections to relax, for the client with that index in a sturdy.yaml.
func WriteCorrections(file string, client int, r *ProbeReport) error {
	var entries []config.Entry
	for _, c := range r.Corrections {
		entries = append(entries, config.Entry{Key: c.Key, Value: c.Value, Comment: c.Reason})
	}
	if entries == nil {
		return nil
	}
	return config.SetEntries(file, client, "relax", entries)
}

// ReportProbe writes a report as "text" or "json". writtenTo names the file that has received its
// corrections, or is "".
func ReportProbe(w io.Writer, format string, r *ProbeReport, writtenTo string) error {
	data := struct {
		Version int `json:"version"`
		*ProbeReport
		WrittenTo string `json:"writtenTo,omitempty"`
		Fails     bool   `json:"fails"`
	}{1, r, writtenTo, r.Fails(writtenTo != "")}
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(data)
	}
	text, err := templates.Render("probe.text", data)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
