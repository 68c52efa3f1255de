// Package corpus generates clients from archives of real descriptions, for the
// programs that check them. Its paths are relative to the module's root, and all
// that it writes goes into the ignored folder .cache.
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

// Cache holds the unpacked descriptions and their clients.
const Cache = ".cache/corpus"

// Description is one file of an archive.
type Description struct {
	// File is where it was unpacked, and Dir where its client goes.
	File, Dir string
}

var notInImportPath = regexp.MustCompile(`[^a-z0-9]+`)

// Unpack extracts the archive of the given name from a folder, and returns its
// descriptions in the order of their names.
func Unpack(folder, name string) ([]Description, error) {
	f, err := os.Open(filepath.Join(folder, name+".tar.gz"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	all, err := extract(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	slices.SortFunc(all, func(a, b Description) int { return strings.Compare(a.File, b.File) })
	return all, nil
}

func extract(compressed io.Reader) ([]Description, error) {
	plain, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	var all []Description
	for archive := tar.NewReader(plain); ; {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && all == nil:
			return nil, errors.New("it holds no description")
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil:
			return nil, err
		case !filepath.IsLocal(entry.Name):
			return nil, fmt.Errorf("%q is outside the archive's folder", entry.Name)
		case entry.Typeflag != tar.TypeReg || !slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(entry.Name)):
			continue
		}
		d := Description{
			File: path.Join(Cache, "descriptions", entry.Name),
			Dir:  path.Join(Cache, "clients", notInImportPath.ReplaceAllString(strings.ToLower(entry.Name), "_")),
		}
		if err := writeFile(d.File, archive); err != nil {
			return nil, err
		}
		all = append(all, d)
	}
}

func writeFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
