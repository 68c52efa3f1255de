package spec

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sturdy/sturdy/generator/diag"
	"github.com/sturdy/sturdy/generator/tree"
)

// files are the files of one description, each read once.
type files struct {
	Options
	report *diag.List
	main   *file
	loaded map[string]*file // by the name that positions carry, and by the real path
	found  map[lookup]found
	bytes  int

	suggestions int
}

type file struct {
	root   *tree.Node
	remote *url.URL // nil for a local file
	ids    map[string]*tree.Node
}

func newFiles(root *tree.Node, size int, opts Options, report *diag.List) *files {
	f := &files{Options: opts, report: report, main: &file{root: root}, found: map[lookup]found{}, bytes: size}
	f.loaded = map[string]*file{root.File(): f.main}
	if resolved, err := realPath(root.File()); err == nil {
		f.loaded[resolved] = f.main
	}
	return f
}

// open returns the file at a location that is written in another file.
func (f *files) open(from *file, location string) (*file, error) {
	u, err := url.Parse(location)
	switch {
	case from.remote != nil && err != nil:
		return nil, err
	case from.remote != nil:
		return f.fetch(from.remote.ResolveReference(u))
	case err == nil && len(u.Scheme) > 1 && u.Scheme != "file": // one letter is a Windows drive
		return f.fetch(u)
	case err == nil && len(u.Scheme) != 1 && u.Path != "":
		location = u.Path
	}
	name := filepath.FromSlash(strings.ReplaceAll(location, `\`, "/"))
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(from.root.File()), name)
	}
	return f.read(name)
}

func (f *files) read(name string) (*file, error) {
	if known := f.loaded[name]; known != nil {
		return known, nil
	}
	resolved, err := realPath(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s%s", name, diag.Suggest(filepath.Base(name), namesIn(filepath.Dir(name))))
	}
	if err != nil {
		return nil, err
	}
	if known := f.loaded[resolved]; known != nil {
		return known, nil
	}
	// A vendor's file must not be able to copy other files of the machine into
	// generated code, which gets committed.
	if limit := f.boundary(); !f.AllowOutsideRefs && !within(limit, resolved) {
		return nil, fmt.Errorf("%s lies outside the description's module or folder; move it inside, or pass --allow-outside-refs", name)
	}
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", name)
	}
	data, err := tree.ReadFile(resolved)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	loaded, err := f.parse(name, data)
	f.loaded[resolved] = loaded
	return loaded, err
}

func (f *files) fetch(u *url.URL) (*file, error) {
	name := u.Redacted()
	switch {
	case f.loaded[name] != nil:
		return f.loaded[name], nil
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("no schema has this $id, and %s: cannot be fetched", u.Scheme)
	case !f.AllowRemoteRefs:
		return nil, errors.New("it is remote; save the file beside the description and refer to that, or pass --allow-remote-refs")
	}
	client := http.Client{Timeout: time.Minute}
	resp, err := client.Get(u.String())
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", resp.Status)
	}
	data, err := tree.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	loaded, err := f.parse(name, data)
	if err == nil {
		loaded.remote = resp.Request.URL
	}
	return loaded, err
}

func (f *files) parse(name string, data []byte) (*file, error) {
	if f.bytes += len(data); f.bytes > tree.MaxBytes {
		return nil, fmt.Errorf("cannot add %s to the description: %w", name, tree.ErrTooLarge)
	}
	root := tree.Parse(name, data, f.report)
	if root == nil {
		return nil, fmt.Errorf("%s is broken", name)
	}
	f.loaded[name] = &file{root: root}
	return f.loaded[name], nil
}

// boundary is the root of the module that holds the main file, or else its folder.
func (f *files) boundary() string {
	folder, err := realPath(filepath.Dir(f.main.root.File()))
	if err != nil {
		return ""
	}
	for dir := folder; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return folder
		}
	}
}

func realPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

func within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}

func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // only for a suggestion
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}
