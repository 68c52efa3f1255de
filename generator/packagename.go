package generator

import (
	"cmp"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/emit"
	"github.com/sturdy/sturdy/generator/internal/naming"
)

// packageName returns the name of the client's package. If the output directory holds the user's
// own Go files, the name must match theirs.
func packageName(cfg Config) (string, error) {
	if name := cfg.Package; name != "" && name != "main" && !naming.ValidPackage(name) {
		return "", fmt.Errorf("%q cannot be the name of a Go package; use lower-case letters and digits, such as %q",
			name, cmp.Or(naming.Package(name), "api"))
	}
	entries, _ := os.ReadDir(cfg.Out) // output.Compare reports a directory that cannot be read
	for _, entry := range entries {
		if emit.IsFileName(entry.Name()) || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		switch name := packageOf(cfg.Out, entry.Name()); {
		case name == "":
		case cfg.Package == "" || cfg.Package == name:
			return name, nil
		default:
			return "", fmt.Errorf("%s is in package %s, so the client cannot be in package %s", entry.Name(), name, cfg.Package)
		}
	}
	abs, err := filepath.Abs(cfg.Out)
	return cmp.Or(cfg.Package, packageOf(cfg.Out, emit.ClientFile), naming.Package(filepath.Base(abs)), "api"), err
}

// packageOf returns the package name in a file, or "" if the file is not part of a Go package.
func packageOf(dir, name string) string {
	if built, _ := build.Default.MatchFile(dir, name); !built {
		return ""
	}
	f, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.PackageClauseOnly)
	if err != nil {
		return ""
	}
	return f.Name.Name
}
