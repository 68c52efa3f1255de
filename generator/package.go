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

// packageName returns the name of the client's package, which must be that of the
// user's own files beside it.
func packageName(cfg Config) (string, error) {
	if name := cfg.Package; name != "" && name != "main" && !naming.ValidPackage(name) {
		return "", fmt.Errorf("%q cannot be the name of a Go package; use lower-case letters and digits, such as %q", name, cmp.Or(naming.Package(name), "api"))
	}
	entries, _ := os.ReadDir(cfg.Out) // a folder that cannot be read is reported when it is compared
	for _, entry := range entries {
		if emit.IsFileName(entry.Name()) || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		name := packageOf(cfg.Out, entry.Name())
		if name != "" && cfg.Package != "" && name != cfg.Package {
			return "", fmt.Errorf("%s is in package %s, so the client beside it cannot be in package %s", entry.Name(), name, cfg.Package)
		}
		if name != "" {
			return name, nil
		}
	}
	abs, err := filepath.Abs(cfg.Out)
	return cmp.Or(cfg.Package, packageOf(cfg.Out, emit.ClientFile), naming.Package(filepath.Base(abs)), "api"), err
}

// packageOf returns "" for a file that is no part of a Go package.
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
