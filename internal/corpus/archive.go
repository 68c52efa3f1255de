// Package corpus generates clients from archives of real specs, for the programs that check them.
// Its paths are relative to the module's root, and it writes only to the ignored directory .cache.
// It imports the generator.
package corpus

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Cache holds the unpacked specs and their clients.
const Cache = ".cache/corpus"

// Spec is one file of an archive.
type Spec struct {
	// File is the unpacked spec, and Dir is the directory for its client.
	File, Dir string
}

var notInImportPath = regexp.MustCompile(`[^a-z0-9]+`)

// Unpack extracts the archive of the given name from a directory, and returns its
// specs in the order of their names.
func Unpack(directory, name string) ([]Spec, error) {
	f, err := os.Open(filepath.Join(directory, name+".tar.gz"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	plain, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	var all []Spec
	for archive := tar.NewReader(plain); ; {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && all == nil:
			return nil, errors.New(f.Name() + " holds no spec")
		case errors.Is(err, io.EOF):
			return slices.SortedFunc(slices.Values(all), func(a, b Spec) int { return strings.Compare(a.File, b.File) }), nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", f.Name(), err)
		case !filepath.IsLocal(entry.Name):
			return nil, fmt.Errorf("%q is outside the archive's directory", entry.Name)
		case entry.Typeflag != tar.TypeReg || !slices.Contains([]string{".json", ".yaml", ".yml", ".xml"}, path.Ext(entry.Name)):
			continue
		}
		s := Spec{
			File: path.Join(Cache, "specs", entry.Name),
			Dir:  path.Join(Cache, "clients", notInImportPath.ReplaceAllString(strings.ToLower(entry.Name), "_")),
		}
		data, err := io.ReadAll(archive)
		if err := errors.Join(err, os.MkdirAll(path.Dir(s.File), 0o777), os.WriteFile(s.File, data, 0o666)); err != nil {
			return nil, err
		}
		all = append(all, s)
	}
}
