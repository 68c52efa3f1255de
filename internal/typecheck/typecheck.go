// Package typecheck lets tests type-check generated files in memory. It imports only the standard
// library.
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

// exports maps each package that a client may import to its compiled export data.
var exports = sync.OnceValues(func() (map[string]string, error) {
	out, err := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}}={{.Export}}", "context", "io", "iter", "slices", "time",
		"net", "net/netip", "math/big", "encoding/json", // for x-go-type
		runtime+"auth", runtime+"odata", runtime+"odata/batch", runtime+"paging", runtime+"resilience", runtime+"source", runtime+"wire").Output()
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
			return nil, errors.Join(errors.New("a generated client must not import this package"), err)
		}
		return os.Open(files[path])
	})
}
