package generator

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/starter"
)

// addConnector adds the files of a connector for the client to the Files.
func (s *Scaffold) addConnector(client *model.Client) error {
	if client.Package == "main" || samePath(s.Out, ".") {
		return diag.Errorf(diag.Position{File: s.Out}, "the connector must import the client, so give the client its own directory and package with --out")
	}
	importPath, err := clientImportPath(s.Out)
	if err != nil {
		return diag.Errorf(diag.Position{File: s.Out}, "the connector cannot import this directory: %v", err)
	}
	if s.Connector, err = starter.New(client, importPath); err != nil {
		return diag.Errorf(diag.Position{File: s.Spec}, "%v", err)
	}
	s.Files = append(s.Files, s.Connector.Files...)
	return nil
}

// checkConnectorDirectory returns an error unless a new program can go in the working directory.
func checkConnectorDirectory() error {
	if _, _, err := moduleOf("."); err != nil {
		return diag.Errorf(diag.Position{File: "go.mod"}, "%v", err)
	}
	for _, name := range starter.FileNames {
		if _, err := os.Lstat(name); err == nil {
			return diag.Errorf(diag.Position{File: name}, "this file exists, and --connector does not overwrite it; move it, or run init in a new directory")
		}
	}
	entries, err := os.ReadDir(".")
	for _, entry := range entries {
		at := diag.Position{File: entry.Name()}
		switch name := packageOf(".", entry.Name()); name {
		case "", "main_test":
		case "main":
			if clash := firstDeclared(entry.Name(), starter.Declared); clash != "" {
				return diag.Errorf(at, "this file declares %s, as the connector would; run init in a new directory", clash)
			}
		default:
			return diag.Errorf(at, "this file is in package %s, and the connector is package main; run init in a new directory", name)
		}
	}
	return err
}

// firstDeclared returns the first of the names that a Go file declares in its package, or "".
func firstDeclared(fileName string, names []string) (found string) {
	file, _ := parser.ParseFile(token.NewFileSet(), fileName, nil, parser.SkipObjectResolution) // part of a file will do
	if file == nil {
		return ""
	}
	ast.Inspect(file, func(node ast.Node) bool {
		var declared []*ast.Ident
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if node.Recv == nil {
				declared = []*ast.Ident{node.Name}
			}
		case *ast.TypeSpec:
			declared = []*ast.Ident{node.Name}
		case *ast.ValueSpec:
			declared = node.Names
		}
		for _, id := range declared {
			if found == "" && slices.Contains(names, id.Name) {
				found = id.Name
			}
		}
		return false
	})
	return found
}

// clientImportPath returns the path by which a program in the working directory imports a directory.
func clientImportPath(dir string) (string, error) {
	root, program, err := moduleOf(".")
	if err != nil {
		return "", err
	}
	clientRoot, client, err := moduleOf(dir)
	if err != nil || !samePath(root, clientRoot) {
		return "", errors.New("it is outside this module; pass another --out")
	}
	if i := strings.LastIndex(client+"/", "/internal/"); i >= 0 && !strings.HasPrefix(program+"/", client[:i+1]) {
		return "", fmt.Errorf("it is internal to %s; pass another --out", client[:i])
	}
	return client, module.CheckImportPath(client)
}

// moduleOf returns the root of the module that holds a directory, and the directory's import path.
// The directory need not exist.
func moduleOf(dir string) (root, importPath string, err error) {
	if root, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	for !exists(filepath.Join(root, "go.mod")) {
		if root == filepath.Dir(root) {
			return "", "", errors.New(`not found, and a connector needs a Go module; run "go mod init NAME" first`)
		}
		root, importPath = filepath.Dir(root), path.Join(filepath.Base(root), importPath)
	}
	text, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err == nil && modfile.ModulePath(text) == "" {
		err = errors.New("it has no module line")
	}
	return root, path.Join(modfile.ModulePath(text), importPath), err
}
