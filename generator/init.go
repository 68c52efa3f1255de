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

// Scaffold holds the files that "sturdy init" writes, and the settings that it suggests.
type Scaffold struct {
	Config
	// Command is what the go:generate line runs.
	Command string
	// HealthChecks and ReadOnlyPosts are selectors for the operations that look like health checks,
	// and for the POST operations that seem to change nothing.
	HealthChecks, ReadOnlyPosts []string
	// Files have names relative to the working directory. None of them exists yet.
	Files []output.File
}

var (
	healthName = regexp.MustCompile(`(^|-)(health(z|y|-?check)?|ping|alive|live(z|ness)|read(y|yz|iness)|` +
		`heartbeat|availability|status|version)$`)
	readName = regexp.MustCompile(`(^|-)(list|search|query|filter|retrieve|by-?ids|aggregate|find|lookup|range|count|latest)$`)
	readVerb = regexp.MustCompile(`^(get|list|search|query|find|retrieve|read|lookup|filter)-`)
	// genericName matches a file name that says nothing about the API.
	genericName = regexp.MustCompile(`^(openapi|swagger|spec|api|apidocs|schema|index)v?\d*$`)
)

// Init returns the files that set up a client in the working directory, or nil after an error.
func Init(cfg Config) (*Scaffold, []*Diagnostic) {
	var report diag.List
	s := newScaffold(cfg, &report)
	// Warnings are left out, because the first "sturdy generate" prints them.
	return s, slices.DeleteFunc(report.Grouped(), func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
}

// Write creates all of the files, or none if there is an error.
func (s *Scaffold) Write() error { return output.Create(s.Files) }

func newScaffold(cfg Config, report *diag.List) *Scaffold {
	client := buildModel(cfg, nil, report)
	if client == nil {
		return nil
	}
	if cfg.Out == "" {
		stem, _, _ := strings.Cut(filepath.Base(cfg.Spec), ".")
		if cfg.Out = cmp.Or(cfg.Package, naming.Package(stem)); cfg.Package == "" && genericName.MatchString(cfg.Out) {
			titleWords := strings.Fields(client.Title)
			cfg.Out = naming.Package(strings.Join(titleWords[:min(2, len(titleWords))], " "))
		}
		// The go command treats directories named vendor and testdata specially.
		if cfg.Out == "" || cfg.Out == "vendor" || cfg.Out == "testdata" {
			cfg.Out += "api"
		}
	}
	s := &Scaffold{Config: cfg}
	s.Spec, s.Out = filepath.ToSlash(cfg.Spec), filepath.ToSlash(cfg.Out)
	for _, op := range client.Operations {
		s.guessSettings(op)
	}
	if err := s.render(cfg); err != nil {
		report.Errorf(diag.Position{File: config.FileName}, "%v", err)
		return nil
	}
	return s
}

func (s *Scaffold) guessSettings(op *model.Operation) {
	needsInput := slices.ContainsFunc(op.Params.Fields, func(f *model.Field) bool { return f.Required })
	last := naming.FileWord(path.Base(op.Path))
	switch selector := cmp.Or(op.ID, op.Key); {
	case op.Base != nil || op.HealthCheck || op.Idempotent:
	case op.Method == http.MethodGet && !needsInput && healthName.MatchString(last):
		s.HealthChecks = append(s.HealthChecks, selector)
	case op.Method == http.MethodPost && (readName.MatchString(last) || readVerb.MatchString(naming.FileWord(op.ID))):
		s.ReadOnlyPosts = append(s.ReadOnlyPosts, selector)
	}
}

func (s *Scaffold) render(cfg Config) (err error) {
	if s.Package, err = packageName(cfg); err != nil {
		return err
	}
	out, _ := filepath.Abs(cfg.Out) // the same call succeeded in packageName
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
			return fmt.Errorf("%s already exists; edit it, or remove it to start again", name)
		}
		content, err := templates.Render(filepath.Base(name), s)
		if err != nil {
			return err
		}
		s.Files = append(s.Files, output.File{Name: name, Content: content})
	}
	return nil
}

// isTool reports whether sturdy is a tool dependency of the current Go module.
func isTool() bool {
	tools, _ := exec.Command("go", "list", "-e", "tool").Output() // without go or a module there are none
	return bytes.Contains(tools, []byte("/cmd/sturdy"))
}
