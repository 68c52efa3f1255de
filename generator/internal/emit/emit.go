// Package emit writes a named model as Go source. It is the only package that
// imports jennifer, and it makes no decisions about types or names.
package emit

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"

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

// loneImport is written as a block, so that a second import adds one line to a diff.
var loneImport = regexp.MustCompile(`\nimport ("[^"]+")\n`)

// IsFileName reports whether Files can give a file this name.
func IsFileName(name string) bool { return fileName.MatchString(name) }

// contents is what goes into one file.
type contents struct {
	operations []*model.Operation
	types      []*model.Decl
}

// Files returns the client's files in the order of their names: client.go, an
// api-TAG.go for the operations of each tag and a model-NAME.go for each named
// schema. What a file holds depends on nothing outside it, so an addition to the
// description moves no code.
func Files(c *model.Client) ([]output.File, error) {
	owned := map[*model.Operation][]*model.Decl{}
	byName := map[string]*contents{ClientFile: {}}
	file := func(prefix, text string) *contents {
		name := prefix + ".go"
		if word := naming.FileWord(text); word != "" {
			name = prefix + "-" + word + ".go"
		}
		if byName[name] == nil {
			byName[name] = &contents{}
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
		f := file("model", rootName(d))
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
				client(f, c)
			}
			for _, op := range byName[name].operations {
				operation(f, op, c)
				for _, d := range owned[op] {
					declaration(f, d, &comments)
				}
			}
			for _, d := range byName[name].types {
				declaration(f, d, &comments)
			}
			var out bytes.Buffer
			if err := f.Render(&out); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			files[i] = output.File{Name: name, Content: loneImport.ReplaceAll(out.Bytes(), []byte("\nimport (\n\t$1\n)\n"))}
			return nil
		})
	}
	return files, group.Wait()
}

// rootName is the name of the component that a type belongs to. The inline types
// of shared parameters and responses belong to none.
func rootName(d *model.Decl) string {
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
	f.ImportNames(map[string]string{sourcePackage: "source", wirePackage: "wire", resiliencePackage: "resilience", pagingPackage: "paging", authPackage: "auth", "iter": "iter"})
	return f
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

// entry is one key of a composite literal.
func entry(key string, value jen.Code) jen.Code { return jen.Id(key).Op(":").Add(value) }

// lines is a composite literal's braces with one element a line.
func lines(elements ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, elements...)
}

func texts(values []string) []jen.Code {
	codes := make([]jen.Code, len(values))
	for i, v := range values {
		codes[i] = jen.Lit(v)
	}
	return codes
}

func textList(values []string) jen.Code { return jen.Index().String().Values(texts(values)...) }
