// Package emit writes a model as Go source, and makes no decisions about types or names. It imports
// model, naming and output, and is the only package of the generator that imports jennifer.
package emit

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
	"golang.org/x/sync/errgroup"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/output"
)

const (
	sourcePackage     = "github.com/sturdy/sturdy/runtime/source"
	resiliencePackage = "github.com/sturdy/sturdy/runtime/resilience"
	pagingPackage     = "github.com/sturdy/sturdy/runtime/paging"
	authPackage       = "github.com/sturdy/sturdy/runtime/auth"
	wirePackage       = model.WirePackage

	// ClientFile is the one file that every client has.
	ClientFile = "client.go"
)

var fileName = regexp.MustCompile(`^(client|(api|model)(-[a-z0-9]+)*)\.go$`)

// IsFileName reports whether Files can give a file this name.
func IsFileName(name string) bool { return fileName.MatchString(name) }

// fileContents is the operations and types of one file.
type fileContents struct {
	operations []*model.Operation
	types      []*model.Decl
}

// Files returns the client's files, sorted by name: client.go, an api-TAG.go for the operations of
// each tag, and a model-NAME.go for each named schema. A file's content depends on no other file,
// so an addition to the spec moves no code.
func Files(c *model.Client) ([]output.File, error) {
	owned := map[*model.Operation][]*model.Decl{}
	byName := map[string]*fileContents{ClientFile: {}}
	file := func(prefix, text string) *fileContents {
		name := prefix + ".go"
		if word := naming.FileWord(text); word != "" {
			name = prefix + "-" + word + ".go"
		}
		if byName[name] == nil {
			byName[name] = &fileContents{}
		}
		return byName[name]
	}
	for _, op := range c.Operations {
		f := file("api", op.Tag)
		f.operations = append(f.operations, op)
	}
	for _, d := range c.Types {
		if d.Owner != nil {
			owned[d.Owner] = append(owned[d.Owner], d)
			continue
		}
		f := file("model", componentName(d))
		f.types = append(f.types, d)
	}

	names := slices.Sorted(maps.Keys(byName))
	files := make([]output.File, len(names))
	var comments fieldComments
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			f := newFile(c.Package, name)
			if name == ClientFile {
				writeClient(f, c)
			}
			for _, op := range byName[name].operations {
				writeOperation(f, op, c)
				for _, d := range owned[op] {
					writeDeclaration(f, d, &comments)
				}
			}
			for _, d := range byName[name].types {
				writeDeclaration(f, d, &comments)
			}
			var out bytes.Buffer
			if err := f.Render(&out); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			files[i] = output.File{Name: name, Content: groupImports(out.Bytes())}
			return nil
		})
	}
	return files, group.Wait()
}

// componentName returns the name of the component that a type belongs to. It returns "" for the
// inline types of shared parameters and responses.
func componentName(d *model.Decl) string {
	if !d.Component && d.Base == nil {
		return ""
	}
	s := &d.Symbol
	for s.Base != nil {
		s = s.Base
	}
	return s.Name
}

func newFile(pkg, name string) *jen.File {
	f := jen.NewFile(pkg)
	f.HeaderComment(output.Marker)
	f.HeaderComment(output.NameLine(name))
	for _, imported := range []string{sourcePackage, wirePackage, resiliencePackage, pagingPackage, authPackage, odataPackage, batchPackage, "iter"} {
		f.ImportName(imported, path.Base(imported))
	}
	return f
}

var importDecl = regexp.MustCompile(`\nimport (?:\(\n([^)]*)\)|(.*))\n`)

// groupImports puts the standard library's imports first, then a blank line, then the others, which
// jennifer cannot do. A single import gets a block too, so that a second one adds one line to a diff.
func groupImports(code []byte) []byte {
	match := importDecl.FindSubmatch(code)
	if match == nil {
		return code
	}
	var standard, others string
	for line := range strings.Lines(string(match[1]) + string(match[2])) {
		if line = "\t" + strings.TrimSpace(line) + "\n"; strings.Contains(line, ".") {
			others += line
		} else {
			standard += line
		}
	}
	return bytes.Replace(code, match[0], []byte("\nimport (\n"+strings.Trim(standard+"\n"+others, "\n")+"\n)\n"), 1)
}

func typeCode(t *model.Type) *jen.Statement {
	switch t.Kind {
	case model.Named:
		return jen.Id(t.Decl.Name)
	case model.Pointer:
		return jen.Op("*").Add(typeCode(t.Elem))
	case model.Slice:
		return jen.Index().Add(typeCode(t.Elem))
	case model.Map:
		return jen.Map(jen.String()).Add(typeCode(t.Elem))
	case model.Nullable:
		return jen.Qual(wirePackage, "Nullable").Types(typeCode(t.Elem))
	case model.Event:
		return jen.Qual(wirePackage, "Event").Types(typeCode(t.Elem))
	case model.Stream:
		return jen.Qual("iter", "Seq2").Types(typeCode(t.Elem), jen.Error())
	}
	if t.Import == "" {
		return jen.Id(t.Name)
	}
	return jen.Qual(t.Import, t.Name)
}
