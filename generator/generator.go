// Package generator turns an API description into the files of a Go client. The
// work goes one way through its stages, each a package: spec reads, lower decides
// types, naming names, emit writes Go, and output compares that with the folder.
package generator

import (
	"github.com/sturdy/sturdy/generator/diag"
	"github.com/sturdy/sturdy/generator/emit"
	"github.com/sturdy/sturdy/generator/lower"
	"github.com/sturdy/sturdy/generator/model"
	"github.com/sturdy/sturdy/generator/naming"
	"github.com/sturdy/sturdy/generator/output"
	"github.com/sturdy/sturdy/generator/spec"
)

// Config says what to generate.
type Config struct {
	// Spec is the description's main file, and Out the client's folder.
	Spec, Out string
	// Package defaults to that of the Go files in Out, or else to Out's name.
	Package string

	AllowOutsideRefs, AllowRemoteRefs bool
}

// Result is a generated client, not yet written.
type Result struct {
	Client *model.Client
	Files  []output.File
	// Plan holds the files that differ from those in the folder, and can write them.
	Plan *output.Plan
}

// Generate makes a client and writes nothing. The result is nil if one of the
// diagnostics is an error.
func Generate(cfg Config) (*Result, []*diag.Diagnostic) {
	var report diag.List
	result := generate(cfg, &report)
	return result, report.Grouped()
}

func generate(cfg Config, report *diag.List) *Result {
	doc := spec.Load(cfg.Spec, spec.Options{AllowOutsideRefs: cfg.AllowOutsideRefs, AllowRemoteRefs: cfg.AllowRemoteRefs}, report)
	if doc == nil {
		return nil
	}
	r := &Result{Client: lower.Client(doc, report)}
	if report.Failed() {
		return nil
	}
	naming.Assign(r.Client)
	if err := r.render(cfg); err != nil {
		report.Errorf(diag.Position{File: cfg.Out}, "%v", err)
		return nil
	}
	return r
}

func (r *Result) render(cfg Config) (err error) {
	if r.Client.Package, err = packageName(cfg); err != nil {
		return err
	}
	if r.Files, err = emit.Files(r.Client); err != nil {
		return err
	}
	r.Plan, err = output.Compare(cfg.Out, r.Files, emit.IsFileName)
	return err
}
