// Package generator turns an OpenAPI spec, or OData's $metadata, into the files of a Go client.
//
// Data flows one way through the packages under internal: spec reads the spec, lower chooses Go
// types, naming chooses Go names, emit writes the code, and output compares it with the directory.
// The package may import those stages, templates and the runtime.
package generator

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/sturdy/sturdy/generator/internal/changes"
	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/emit"
	"github.com/sturdy/sturdy/generator/internal/lower"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/output"
	"github.com/sturdy/sturdy/generator/internal/relax"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// Config says what to generate. Only Spec and Out are required.
type Config = config.Client

// These aliases name the internal types that the entry points return.
type (
	// Diagnostic is an error or a warning, with its position in a file.
	Diagnostic = diag.Diagnostic
	// RefMapping makes the references to URLs under a prefix read a local directory instead.
	RefMapping = config.RefMapping
	// Client is the model of a generated package.
	Client = model.Client
	// Operation is the model of one method of a Client.
	Operation = model.Operation
)

// ConfigFile is the file that is read when no spec is named.
const ConfigFile = config.FileName

// NewRefMapping checks and returns an entry of [Config].MapRefs.
func NewRefMapping(prefix, dir string) (RefMapping, error) { return config.NewRefMapping(prefix, dir) }

// ConfigSchema returns the JSON Schema of sturdy.yaml, for editors.
func ConfigSchema() string { return config.Schema }

// Result is a generated client, not yet written.
type Result struct {
	Client *model.Client
	Lock   *naming.Lock
	Files  []output.File
	// Plan holds the files that differ from those in the output directory, and can write them.
	Plan *output.Plan
	// Changes lists the differences from the lock in the output directory, if there is one.
	Changes []changes.Change
	// LockMissing means that the directory holds a client but no lock, so the changes are unknown.
	LockMissing bool
	// Warnings lists every warning on its own, including those that Generate returns as repeats.
	Warnings []*Diagnostic
	// newSince is the git ref of the baseline, if the client does not exist there.
	newSince string
}

// LoadConfig reads the clients that a sturdy.yaml lists. It returns nil after an error.
func LoadConfig(name string) ([]Config, []*Diagnostic) {
	var report diag.List
	clients := config.Load(name, &report)
	return clients, report.Grouped()
}

// Generate builds a client in memory and writes nothing. The result is nil after an error.
func Generate(cfg Config) (*Result, []*Diagnostic) {
	var report diag.List
	result := generate(cfg, &report)
	diagnostics := report.Grouped()
	if result != nil {
		result.Warnings = Ungrouped(diagnostics)
	}
	return result, diagnostics
}

// Ungrouped returns the diagnostics and all their repeats, each on its own, sorted by position.
func Ungrouped(diagnostics []*Diagnostic) []*Diagnostic { return diag.Ungrouped(diagnostics) }

func generate(cfg Config, report *diag.List) *Result {
	lockPosition := diag.Position{File: filepath.Join(cfg.Out, naming.LockFile)}
	previous, failure := readLock(lockPosition.File)
	if failure != nil {
		report.Add(failure)
		return nil
	}
	client := buildModel(cfg, previous, report)
	if client == nil {
		return nil
	}
	r := &Result{Client: client}
	if err := r.render(cfg); err != nil {
		report.Errorf(diag.Position{File: cfg.Out}, "%v", err)
		return nil
	}
	if previous != nil {
		r.Changes = changes.Compare(previous, r.Lock)
	} else if old, _ := output.Read(filepath.Join(cfg.Out, emit.ClientFile)); old != nil {
		r.LockMissing = true
		report.Warnf(lockPosition, "the client's lock is missing, so its names may change and no changes are reported")
	}
	for _, name := range r.Plan.Copies {
		report.Warnf(diag.Position{File: filepath.Join(cfg.Out, name)},
			`this is a copy of a generated file; delete it or, to keep it, remove its "Code generated" line`)
	}
	return r
}

// readLock returns nil, and no error, if there is no such file.
func readLock(name string) (*naming.Lock, *diag.Diagnostic) {
	data, err := output.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, diag.Errorf(diag.Position{File: name}, "cannot read the lock: %v", err)
	}
	return naming.ParseLock(name, data)
}

// buildModel returns the model of a client with all its names, or nil after recording an error.
func buildModel(cfg Config, previous *naming.Lock, report *diag.List) *model.Client {
	client, _ := buildRelaxedModel(cfg, previous, report)
	return client
}

// buildRelaxedModel is buildModel, and also returns what relax can change in the model.
func buildRelaxedModel(cfg Config, previous *naming.Lock, report *diag.List) (*model.Client, *relax.Targets) {
	doc := spec.Load(cfg.Spec, cfg, report)
	if doc == nil {
		return nil, nil
	}
	client := lower.Client(doc, previous.KeptMedia(), previous.KeptPaging(), report)
	if naming.Rename(client, cfg.Names, report); report.Failed() {
		return nil, nil
	}
	if previous != nil {
		naming.Restore(client, previous)
	}
	if err := naming.Assign(client); err != nil {
		at := diag.Position{File: filepath.Join(cfg.Out, naming.LockFile)}
		if cfg.Names != nil {
			at = cfg.Names[0].Position()
		}
		report.Errorf(at, "%v", err)
	}
	targets := relax.Apply(client, cfg.Relax, report)
	if report.Failed() {
		return nil, nil
	}
	return client, targets
}

func (r *Result) render(cfg Config) (err error) {
	if r.Client.Package, err = packageName(cfg); err != nil {
		return err
	}
	page, lock := output.File{Name: referenceFile}, output.File{Name: naming.LockFile}
	var group errgroup.Group
	group.Go(func() (err error) {
		r.Lock = naming.LockOf(r.Client)
		lock.Content = r.Lock.Bytes()
		page.Content, err = referencePage(r.Client)
		return err
	})
	r.Files, err = emit.Files(r.Client)
	if err = cmp.Or(err, group.Wait()); err != nil {
		return err
	}
	r.Files = append(r.Files, page, lock)
	r.Plan, err = output.Compare(cfg.Out, r.Files)
	return err
}
