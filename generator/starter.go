package generator

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/output"
	"github.com/sturdy/sturdy/templates"
)

// Starter is what "sturdy init" writes, with the guesses that it points out.
type Starter struct {
	Config
	// Command is what the go:generate line runs.
	Command string
	// HealthChecks and Reads are selectors of operations that seem to be health
	// checks, and of POSTs that seem only to read.
	HealthChecks, Reads []string
	// Files are named from the current folder. None of them exists yet.
	Files []output.File
}

var (
	healthName = regexp.MustCompile(`(^|-)(health(z|y|-?check)?|ping|alive|live(z|ness)|read(y|yz|iness)|heartbeat|availability|status|version)$`)
	readName   = regexp.MustCompile(`(^|-)(list|search|query|filter|retrieve|by-?ids|aggregate|find|lookup|range|count|latest)$`)
	readVerb   = regexp.MustCompile(`^(get|list|search|query|find|retrieve|read|lookup|filter)-`)
	// genericName is a file name that says nothing of the API.
	genericName = regexp.MustCompile(`^(openapi|swagger|spec|api|apidocs|schema|index)v?\d*$`)
)

// Start returns the files that set up a client in the current folder. The result is
// nil if one of the diagnostics is an error.
func Start(cfg Config) (*Starter, []*diag.Diagnostic) {
	var report diag.List
	s := start(cfg, &report)
	// The warnings come with the first generation.
	return s, slices.DeleteFunc(report.Grouped(), func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
}

// Write creates the starter's files, all of them or none.
func (s *Starter) Write() error { return output.Create(s.Files) }

func start(cfg Config, report *diag.List) *Starter {
	client := describe(cfg, nil, report)
	if client == nil {
		return nil
	}
	if cfg.Out == "" {
		stem, _, _ := strings.Cut(filepath.Base(cfg.Spec), ".")
		if cfg.Out = cmp.Or(cfg.Package, naming.Package(stem)); cfg.Package == "" && genericName.MatchString(cfg.Out) {
			titleWords := strings.Fields(client.Title)
			cfg.Out = naming.Package(strings.Join(titleWords[:min(2, len(titleWords))], " "))
		}
		// The go command gives the last two a meaning of their own.
		if cfg.Out == "" || cfg.Out == "vendor" || cfg.Out == "testdata" {
			cfg.Out += "api"
		}
	}
	s := &Starter{Config: cfg}
	s.Spec, s.Out = filepath.ToSlash(cfg.Spec), filepath.ToSlash(cfg.Out)
	for _, op := range client.Operations {
		s.guess(op)
	}
	if err := s.render(cfg); err != nil {
		report.Errorf(diag.Position{File: config.FileName}, "%v", err)
		return nil
	}
	return s
}

func (s *Starter) guess(op *model.Operation) {
	needsInput := slices.ContainsFunc(op.Params.Fields, func(f *model.Field) bool { return f.Required })
	last := naming.FileWord(path.Base(op.Path))
	switch selector := cmp.Or(op.ID, op.Key); {
	case op.Base != nil || op.HealthCheck || op.Idempotent:
	case op.Method == http.MethodGet && !needsInput && healthName.MatchString(last):
		s.HealthChecks = append(s.HealthChecks, selector)
	case op.Method == http.MethodPost && (readName.MatchString(last) || readVerb.MatchString(naming.FileWord(op.ID))):
		s.Reads = append(s.Reads, selector)
	}
}

func (s *Starter) render(cfg Config) (err error) {
	if s.Package, err = packageName(cfg); err != nil {
		return err
	}
	out, _ := filepath.Abs(cfg.Out) // packageName has done this without an error
	configFile, _ := filepath.Abs(config.FileName)
	relative, err := filepath.Rel(out, configFile)
	if err != nil {
		return err
	}
	s.Command = "sturdy generate"
	if isTool() {
		s.Command = "go tool " + s.Command
	}
	if relative = filepath.ToSlash(relative); strings.ContainsAny(relative, " \t\n\"") {
		relative = strconv.Quote(relative)
	}
	if relative != config.FileName {
		s.Command += " --config " + relative
	}
	for _, name := range []string{config.FileName, filepath.Join(cfg.Out, "generate.go")} {
		if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("%s exists already; edit it, or remove it to start again", name)
		}
		content, err := templates.Render(filepath.Base(name), s)
		if err != nil {
			return err
		}
		s.Files = append(s.Files, output.File{Name: name, Content: content})
	}
	return nil
}

// isTool reports whether the go command has sturdy as a tool of the current module.
func isTool() bool {
	tools, _ := exec.Command("go", "list", "-e", "tool").Output() // without go or a module there are none
	return bytes.Contains(tools, []byte("/cmd/sturdy"))
}
