package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// maxFetches stops an endless chain of remote files that a server generates.
const maxFetches = 1000

// files loads the files of one spec, and reads each file only once.
type files struct {
	Options
	report  *diag.List
	main    *file
	schemas *tree.Node       // the mapping in which the main file names its schemas
	loaded  map[string]*file // keyed by the file name in positions, and also by the real path
	failed  map[string]error
	found   map[lookup]found

	bytes, fetches, suggestions int
	resolving                   int // the depth of nested calls to find
}

type file struct {
	root   *tree.Node
	remote *url.URL              // nil for a local file
	ids    map[string]*tree.Node // schemas by $id and by "#" + $anchor, built on first use
}

func newFiles(root *tree.Node, size int, opts Options, report *diag.List) *files {
	f := &files{Options: opts, report: report, main: &file{root: root}, bytes: size}
	f.loaded, f.failed, f.found = map[string]*file{root.Position().File: f.main}, map[string]error{}, map[lookup]found{}
	if resolved, err := realPath(root.Position().File); err == nil {
		f.loaded[resolved] = f.main
	}
	// A $ref that an overlay adds has a position in the overlay, but belongs to the main file.
	for _, overlay := range opts.Overlays {
		f.loaded[overlay] = f.main
	}
	return f
}

// open returns the file at location, which is relative to the file from.
func (f *files) open(from *file, location string) (*file, error) {
	location = strings.ReplaceAll(location, `\`, "/")
	u, err := url.Parse(location)
	if from.remote != nil {
		if err != nil {
			return nil, err
		}
		u = from.remote.ResolveReference(u)
	}
	if err == nil && len(u.Scheme) != 1 { // one letter is a Windows drive
		if from.remote != nil || u.Scheme != "" && u.Scheme != "file" {
			return f.once(u.Redacted(), func(name string) (*file, error) { return f.fetch(name, u) })
		}
		if location = cmp.Or(u.Path, location); u.Host != "" && u.Host != "localhost" {
			location = "//" + u.Host + u.Path
		}
	}
	// Even checking that such a path exists makes Windows authenticate to the host that it names.
	if strings.HasPrefix(location, "//") {
		return nil, errors.New("it names a file on another machine; save the file next to the spec and refer to that")
	}
	if len(location) > maxNameBytes {
		return nil, fmt.Errorf("the file's name is longer than %d bytes, which is the limit", maxNameBytes)
	}
	name := filepath.FromSlash(location)
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(from.root.Position().File), name)
	}
	return f.once(name, f.read)
}

// once caches the result of load. It caches errors too, because many references may name one file.
func (f *files) once(name string, load func(name string) (*file, error)) (*file, error) {
	if f.loaded[name] == nil && f.failed[name] == nil {
		f.loaded[name], f.failed[name] = load(name)
	}
	return f.loaded[name], f.failed[name]
}

func (f *files) read(name string) (*file, error) {
	resolved, err := realPath(name)
	if known := f.loaded[resolved]; known != nil && err == nil {
		return known, nil
	}
	// A vendor's spec must not be able to copy other local files into generated code, which gets
	// committed, or to reveal their names in a build log.
	if !f.AllowOutsideRefs && !within(f.boundary(), name) {
		return nil, fmt.Errorf("%s is outside the spec's module or directory; move it inside, or pass --allow-outside-refs", name)
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s%s", name, f.suggest(filepath.Base(name), func() []string {
			siblings, _ := fs.Glob(os.DirFS(filepath.Dir(name)), "*") // the pattern is valid
			return siblings
		}))
	}
	if err != nil {
		return nil, err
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

func (f *files) fetch(name string, u *url.URL) (*file, error) {
	switch f.fetches++; {
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("no schema has this $id, and %s: cannot be fetched", u.Scheme)
	case !f.AllowRemoteRefs:
		return nil, errors.New("it is remote; save the file next to the spec and refer to that, or pass --allow-remote-refs")
	case f.fetches > maxFetches:
		return nil, fmt.Errorf("the spec has more than %d remote files, which is the limit", maxFetches)
	}
	client := http.Client{Timeout: time.Minute}
	resp, err := client.Get(u.String())
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server responded with %s", resp.Status)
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
		return nil, fmt.Errorf("cannot add %s to the spec: %w", name, tree.ErrTooLarge)
	}
	root := tree.Parse(name, data, f.report)
	if root == nil {
		return nil, fmt.Errorf("%s cannot be parsed", name)
	}
	return &file{root: root}, nil
}

// boundary returns the root of the main file's Go module, or else the main file's directory.
func (f *files) boundary() string {
	specDir, err := realPath(filepath.Dir(f.main.root.Position().File))
	if err != nil {
		return ""
	}
	for dir := specDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return specDir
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

// within reports whether name is inside dir after symbolic links are followed. For a file that does
// not exist, it checks the nearest parent directory that does.
func within(dir, name string) bool {
	resolved, err := realPath(name)
	for err != nil && name != filepath.Dir(name) {
		name = filepath.Dir(name)
		resolved, err = realPath(name)
	}
	rel, err := filepath.Rel(dir, resolved)
	return err == nil && filepath.IsLocal(rel)
}
