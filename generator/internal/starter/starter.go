// Package starter writes the first version of a connector for "sturdy init --connector": a program
// with one input, its configuration and its test. The files are the user's from then on. It imports
// model, naming, output, probe and templates.
package starter

import (
	"cmp"
	"go/format"
	"path"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/output"
	"github.com/sturdy/sturdy/templates"
)

// FileNames are the files of a connector.
var FileNames = []string{"main.go", "connector.json", "main_test.go"}

// Declared are the names that the files declare in package main.
var Declared = []string{"main", "settings", "declare", "newInput", "TestInputCollectsARecord"}

// A Connector is a new connector.
type Connector struct {
	Files []output.File
	// Operation is what its input calls.
	Operation *model.Operation
	// Variables are the environment variables that its configuration reads.
	Variables []string
}

// A program is what the templates are filled in from.
type program struct {
	*input
	// Name is that of the connector and of its source, and InputName that of its input.
	Name, InputName string
	// Package is what the files call the client's package.
	Package string
	// Imports holds the groups of import lines of the file that is being written.
	Imports [][]string

	URLVariable string
	Settings    []setting
	// Options are the arguments that authenticate the client, and AuthNote is a comment on them.
	Options  []string
	AuthNote string
	// Arguments are the elements of the operation's params, and TestSettings those of the settings
	// that the test needs for them.
	Arguments, TestSettings []string
	// HealthCheck is set if its result has a field, HealthField, that says whether the source is up.
	HealthCheck *model.Operation
	HealthField *model.Field
}

// New returns a connector for a client that has its names. It fails if no operation suits an input.
func New(client *model.Client, importPath string) (*Connector, error) {
	in, err := chooseInput(client)
	if err != nil {
		return nil, err
	}
	p := &program{input: in, Name: jobsName(client.Package, "source"), InputName: inputName(in.Op), Package: importName(client.Package)}
	p.URLVariable = p.variable("url")
	p.addCredentials(client)
	p.addArguments()
	p.findHealthField(client)

	c := &Connector{Operation: in.Op, Variables: []string{p.URLVariable}}
	for _, s := range p.Settings {
		c.Variables = append(c.Variables, s.Variable)
	}
	for _, name := range FileNames {
		content, err := p.render(name, importPath)
		if err != nil {
			return nil, err
		}
		c.Files = append(c.Files, output.File{Name: name, Content: content})
	}
	return c, nil
}

// render fills in a Go template twice, because its imports depend on the rest.
func (p *program) render(name, importPath string) ([]byte, error) {
	p.Imports = nil
	text, err := templates.Render(name, p)
	if err != nil || path.Ext(name) != ".go" {
		return text, err
	}
	if p.Imports, err = importsOf(text, p.Package, importPath); err != nil {
		return nil, err
	}
	if text, err = templates.Render(name, p); err != nil {
		return nil, err
	}
	return format.Source(text)
}

// jobsName makes a name that package jobs accepts.
func jobsName(text, fallback string) string {
	const maxLength = 50
	name := naming.FileWord(text)
	return cmp.Or(strings.TrimRight(name[:min(len(name), maxLength)], "-"), fallback)
}

// inputName is "events" for ListEvents.
func inputName(op *model.Operation) string {
	name := jobsName(op.Name, "records")
	return strings.TrimPrefix(strings.TrimPrefix(name, "get-"), "list-")
}

func (p *program) findHealthField(client *model.Client) {
	op := client.HealthCheck()
	if op == nil {
		return
	}
	for _, f := range op.Result.JSONFields() {
		if f.Required && f.Type == model.Bool && slices.Contains([]string{"available", "healthy", "ready", "alive", "up", "ok"},
			strings.TrimPrefix(naming.FileWord(f.WireName), "is-")) {
			p.HealthCheck, p.HealthField = op, f
			return
		}
	}
}
