package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Compiling every library for each platform would take minutes. Checking the types of
// this module's code against their declarations finds the same faults of ours in seconds.
func TestCodeFitsOtherPlatformsWithoutCgo(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	parse := func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
		file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
		if err == nil && !strings.HasPrefix(name, root+string(filepath.Separator)) {
			for _, declaration := range file.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok {
					function.Body = nil
				}
			}
		}
		return file, err
	}
	for _, platform := range []string{"GOOS=windows GOARCH=amd64", "GOOS=darwin GOARCH=arm64"} {
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedSyntax | packages.NeedTypes,
			Dir:  root, ParseFile: parse, Env: append(os.Environ(), strings.Fields(platform+" CGO_ENABLED=0")...),
		}, "./cmd/...", "./runtime/...", "./generated/...", "./examples/...")
		if err != nil || len(loaded) == 0 {
			t.Fatalf("%s: %d packages, and the error %v", platform, len(loaded), err)
		}
		for p := range packages.Postorder(loaded) {
			for _, fault := range p.Errors {
				// Without their bodies, the libraries have imports that nothing uses.
				if strings.HasPrefix(p.PkgPath, module) || fault.Kind != packages.TypeError {
					t.Errorf("%s: %v", platform, fault)
				}
			}
		}
	}
}
