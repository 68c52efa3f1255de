package starter

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

const runtime = "github.com/sturdy/sturdy/runtime/"

// The packages that the templates may use, in the order of their import lines.
var (
	standardPackages = []string{"context", "encoding/json", "testing", "time"}
	runtimePackages  = []string{runtime + "auth/ntlm", runtime + "connector", runtime + "jobs", runtime + "jobs/jobstest",
		runtime + "source", runtime + "sourcetest", runtime + "wire"}
)

// locals are the names that the templates declare within functions.
var locals = strings.Fields("c s t ctx client emit err fake from to params record records response result stub want")

// importName returns a name for the client's package that nothing else in the files has.
func importName(name string) string {
	isPackage := func(importPath string) bool { return path.Base(importPath) == name }
	if slices.Contains(locals, name) || slices.Contains(Declared, name) || types.Universe.Lookup(name) != nil ||
		slices.ContainsFunc(standardPackages, isPackage) || slices.ContainsFunc(runtimePackages, isPackage) {
		return name + "api"
	}
	return name
}

// importsOf returns the import lines that a file needs, in groups.
func importsOf(text []byte, clientName, clientPath string) ([][]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			used[types.ExprString(selector.X)] = true
		}
	}
	lines := func(importPaths []string) (lines []string) {
		for _, importPath := range importPaths {
			if used[path.Base(importPath)] {
				lines = append(lines, strconv.Quote(importPath))
			}
		}
		return lines
	}
	client := strconv.Quote(clientPath)
	if name := path.Base(clientPath); name != clientName {
		client = clientName + " " + client
	}
	return [][]string{lines(standardPackages), lines(runtimePackages), {client}}, nil
}

// Go returns a type as package main spells it.
func (p *program) Go(t *model.Type) string {
	leaf, text := t.Leaf(), t.String()
	if leaf.Kind != model.Named {
		return text
	}
	at := strings.LastIndex(text, leaf.Decl.Name)
	return text[:at] + p.Package + "." + text[at:]
}
