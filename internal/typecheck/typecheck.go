// Package typecheck lets tests type-check generated files without writing them.
package typecheck

import (
	"errors"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
)

const runtime = "github.com/sturdy/sturdy/runtime/"

// exports are the compiled forms of the packages that a client may import.
var exports = sync.OnceValues(func() (map[string]string, error) {
	out, err := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}}={{.Export}}", "context", "io", "iter", "slices", "time",
		runtime+"auth", runtime+"paging", runtime+"resilience", runtime+"source", runtime+"wire").Output()
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		files[path] = file
	}
	return files, err
})

// Importer knows the packages that a client may import, and no others.
func Importer() types.Importer {
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		files, err := exports()
		if files[path] == "" {
			return nil, errors.Join(errors.New("no client imports this"), err)
		}
		return os.Open(files[path])
	})
}
