package generator

import (
	"bytes"
	"cmp"
	"errors"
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
	"github.com/sturdy/sturdy/generator/internal/starter"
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
	// Mends describes each mistake in the spec that the files work around.
	Mends []*Diagnostic
	// Connector is set if the Files include a connector.
	Connector *starter.Connector
	// Files have names relative to the working directory. None of them exists yet.
	Files []output.File
	// ConfigExists means that sturdy.yaml is not among the Files, and ConfigEdited that Write changes it.
	ConfigExists, ConfigEdited bool
	configFile                 *config.File
}

var (
	healthName = regexp.MustCompile(`(^|-)(health(z|y|-?check)?|ping|alive|live(z|ness)|read(y|yz|iness)|` +
		`heartbeat|availability|status|version)$`)
	readName = regexp.MustCompile(`(^|-)(list|search|query|filter|retrieve|by-?ids|aggregate|find|lookup|range|count|latest)$`)
	readVerb = regexp.MustCompile(`^(get|list|search|query|find|retrieve|read|lookup|filter)-`)
	// genericName matches a file name that says nothing about the API.
	genericName = regexp.MustCompile(`^(openapi|swagger|spec|api|apidocs|schema|index|metadata|edmx)v?\d*$`)
)

// Init returns the files that set up a client in the working directory, or nil after an error. If
// sturdy.yaml exists, Init adds the client to it. If it already has the client, Init only adds the
// settings in flags, and mends the spec. withConnector adds a program that collects with the client.
func Init(flags Config, withConnector bool) (*Scaffold, []*Diagnostic) {
	var report diag.List
	s, err := newScaffold(flags, withConnector, &report)
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		report.Add(d)
	} else if err != nil {
		report.Errorf(diag.Position{File: config.FileName}, "%v", err)
	}
	if report.Failed() {
		s = nil
	}
	// Warnings are left out, because the first "sturdy generate" prints them.
	return s, slices.DeleteFunc(report.Grouped(), func(d *diag.Diagnostic) bool { return d.Severity != diag.Error })
}

// GenerateCommand returns the command that generates the client. A client that was in sturdy.yaml
// before may have no go:generate line.
func (s *Scaffold) GenerateCommand() string {
	if s.Command != "" {
		return "go generate ./..."
	}
	return sturdyGenerate()
}

func sturdyGenerate() string {
	if isTool() {
		return "go tool sturdy generate"
	}
	return "sturdy generate"
}

// Write makes all of the changes, or none if there is an error.
func (s *Scaffold) Write() error {
	var created []string // in the order in which they can be removed
	for _, f := range s.Files {
		for name := f.Name; !exists(name) && name != filepath.Dir(name); name = filepath.Dir(name) {
			created = append(created, name)
		}
	}
	err := output.Create(s.Files)
	if err == nil && s.ConfigEdited {
		err = s.configFile.Save()
	}
	if err != nil {
		for _, name := range created {
			_ = os.Remove(name) // it may never have been created
		}
	}
	return err
}

// newScaffold returns an error or records it in the report.
func newScaffold(flags Config, withConnector bool, report *diag.List) (*Scaffold, error) {
	if withConnector {
		if err := checkConnectorDirectory(); err != nil {
			return nil, err
		}
	}
	s := &Scaffold{Config: flags, ConfigExists: exists(config.FileName)}
	var clients []Config
	if s.ConfigExists {
		if clients = config.Load(config.FileName, report); clients == nil {
			return nil, nil
		}
	}
	index, err := findClient(clients, flags)
	if err != nil {
		return nil, err
	}
	if index < len(clients) {
		s.Config = clients[index].WithRefSettings(flags)
	}
	mending := mendSpec(&s.Config, report)
	if mending == nil {
		return nil, nil
	}
	client, err := s.tryGenerating(clients, report)
	if client == nil {
		return nil, err
	}
	if s.ConfigExists {
		if s.configFile, err = config.Open(config.FileName); err != nil {
			return nil, err
		}
	}
	if index == len(clients) {
		err = s.addClient(client)
	}
	if err == nil && withConnector {
		err = s.addConnector(client)
	}
	if err != nil {
		return nil, err
	}
	before := s.configFile.Bytes()
	if err := cmp.Or(recordRefSettings(s.configFile, index, flags), mending.record(s.configFile, index)); err != nil {
		return nil, err
	}
	changed := index == len(clients) || !bytes.Equal(before, s.configFile.Bytes())
	if s.ConfigEdited = s.ConfigExists && changed; !changed && !withConnector {
		return nil, fmt.Errorf("it already has a client for %s, whose spec needs no mending; to add another, pass a new --out", flags.Spec)
	}
	if s.Mends = mending.notes(); mending.overlay.Content != nil {
		s.Files = slices.Insert(s.Files, 0, mending.overlay)
	}
	if !s.ConfigExists {
		s.Files = slices.Insert(s.Files, 0, output.File{Name: config.FileName, Content: s.configFile.Bytes()})
	}
	return s, nil
}

// findClient returns the index of the client that the flags name, or len(clients) if it is new.
func findClient(clients []Config, flags Config) (int, error) {
	found, out := len(clients), cmp.Or(flags.Out, flags.Package)
	for i, c := range clients {
		switch sameSpec, sameOut := samePath(c.Spec, flags.Spec), out != "" && samePath(c.Out, out); {
		case sameOut && !sameSpec:
			return 0, fmt.Errorf("the client for %s is already written to %s; pass another --out, or edit that client's spec key", c.Spec, c.Out)
		case sameSpec && out == "" && found < len(clients):
			return 0, fmt.Errorf("it has several clients for %s; choose one with --out", flags.Spec)
		case sameSpec && (sameOut || out == ""):
			found = i
		}
	}
	return found, nil
}

func samePath(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	absA, errA := filepath.Abs(a)
	absB, errB := filepath.Abs(b)
	return errA == nil && errB == nil && absA == absB
}

// tryGenerating generates the client in memory, so that init fails wherever generate would. It
// chooses the client's directory if there is none yet.
func (s *Scaffold) tryGenerating(others []Config, report *diag.List) (*model.Client, error) {
	var previous *naming.Lock
	if s.Out = cmp.Or(s.Out, s.Package); s.Out != "" {
		var failure *diag.Diagnostic
		if previous, failure = readLock(filepath.Join(s.Out, naming.LockFile)); failure != nil {
			return nil, failure
		}
	}
	client := buildModel(s.Config, previous, report)
	if client == nil {
		return nil, nil
	}
	if s.Out == "" {
		s.Out = defaultOut(s.Spec, client.Title, others)
	}
	if err := (&Result{Client: client}).render(s.Config); err != nil {
		return nil, diag.Errorf(diag.Position{File: s.Out}, "%v", err)
	}
	return client, nil
}

// defaultOut names a client's directory after the spec's file or, if that says nothing, its title.
func defaultOut(specFile, title string, others []Config) string {
	stem, _, _ := strings.Cut(filepath.Base(specFile), ".")
	base := naming.Package(stem)
	if genericName.MatchString(base) {
		titleWords := strings.Fields(title)
		base = naming.Package(strings.Join(titleWords[:min(2, len(titleWords))], " "))
	}
	// The go command treats directories with these names specially.
	if base == "" || base == "vendor" || base == "testdata" {
		base += "api"
	}
	isTaken := func(out string) bool {
		info, err := os.Stat(out)
		return err == nil && !info.IsDir() || slices.ContainsFunc(others, func(c Config) bool { return samePath(c.Out, out) })
	}
	out := base
	for n := 2; isTaken(out); n++ {
		out = base + strconv.Itoa(n)
	}
	return out
}

// addClient adds the client to sturdy.yaml, and adds its go:generate file to the Files.
func (s *Scaffold) addClient(client *model.Client) error {
	for _, op := range client.Operations {
		s.guessSettings(op)
	}
	s.Package = client.Package
	if err := s.addGenerateFile(); err != nil {
		return err
	}
	s.Spec, s.Out = filepath.ToSlash(s.Spec), filepath.ToSlash(s.Out)
	text, err := templates.Render(config.FileName, s)
	if err != nil {
		return err
	}
	if !s.ConfigExists {
		s.configFile, err = config.NewFile(config.FileName, text)
		return err
	}
	keptComments, err := s.configFile.AddClient(string(text))
	if !keptComments {
		s.HealthChecks, s.ReadOnlyPosts = nil, nil // there are no lines to uncomment
	}
	return err
}

// recordRefSettings writes the flags that say which files a $ref may read to a client in sturdy.yaml.
func recordRefSettings(file *config.File, client int, flags Config) (err error) {
	if flags.AllowOutsideRefs {
		err = file.Enable(client, "allow-outside-refs")
	}
	if flags.AllowRemoteRefs {
		err = cmp.Or(err, file.Enable(client, "allow-remote-refs"))
	}
	var entries []config.Entry
	for _, mapping := range flags.MapRefs {
		entries = append(entries, config.Entry{Key: mapping.Prefix.String(), Value: filepath.ToSlash(mapping.Dir)})
	}
	return cmp.Or(err, file.SetEntries(client, "map-refs", entries))
}

func (s *Scaffold) guessSettings(op *model.Operation) {
	last := naming.FileWord(path.Base(op.Path))
	switch selector := cmp.Or(op.ID, op.Key); {
	case op.Base != nil || op.HealthCheck || op.Idempotent:
	case op.Method == http.MethodGet && !op.NeedsInput() && healthName.MatchString(last):
		s.HealthChecks = append(s.HealthChecks, selector)
	case op.Method == http.MethodPost && (readName.MatchString(last) || readVerb.MatchString(naming.FileWord(op.ID))):
		s.ReadOnlyPosts = append(s.ReadOnlyPosts, selector)
	}
}

// addGenerateFile adds the file with the go:generate line, unless the directory has that line already.
func (s *Scaffold) addGenerateFile() error {
	out, _ := filepath.Abs(s.Out) // the same call succeeded in packageName
	configFile, _ := filepath.Abs(config.FileName)
	relative, err := filepath.Rel(out, configFile)
	if err != nil {
		return err
	}
	s.Command = sturdyGenerate()
	if relative = filepath.ToSlash(relative); strings.ContainsAny(relative, " \t\n\"") {
		relative = strconv.Quote(relative)
	}
	if relative != config.FileName {
		s.Command += " --config " + relative
	}
	for _, base := range []string{"generate.go", "generate-sturdy.go"} {
		name := filepath.Join(s.Out, base)
		if old, _ := output.Read(name); bytes.Contains(old, []byte("\n//go:generate "+s.Command+"\n")) {
			return nil
		}
		if !exists(name) {
			content, err := templates.Render("generate.go", s)
			s.Files = append(s.Files, output.File{Name: name, Content: content})
			return err
		}
	}
	return fmt.Errorf("%s already has generate.go and generate-sturdy.go; remove one, or pass another --out", s.Out)
}

// isTool reports whether sturdy is a tool dependency of the current Go module.
func isTool() bool {
	tools, _ := exec.Command("go", "list", "-e", "tool").Output() // without go or a module there are none
	return bytes.Contains(tools, []byte("/cmd/sturdy"))
}
