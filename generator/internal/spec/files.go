package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/overlay"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// files loads the files of one spec, and reads each file only once.
type files struct {
	Options
	report  *diag.List
	main    *file
	schemas *tree.Node       // the mapping in which the main file names its schemas
	loaded  map[string]*file // keyed by the file name in positions, and also by the real path
	failed  map[string]error
	found   map[lookup]found
	// usedMappings holds the entries of map-refs in whose directory a file has been found.
	usedMappings map[*config.RefMapping]bool

	// keepsText makes each file's root a string of its bytes, for a format that is not JSON or YAML.
	keepsText bool

	bytes, fetches, suggestions int
	resolving                   int // the depth of nested calls to find
}

type file struct {
	root *tree.Node
	// ref is how the main file can refer to this file. It is empty for the main file.
	ref    string
	remote *url.URL              // nil for a local file
	ids    map[string]*tree.Node // schemas by $id and by "#" + $anchor, built on first use
}

// fileError is the failure to load the file that a reference names.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// missingError means that there is no such file. After any other fileError the file may well exist,
// so the reference is not known to be wrong.
type missingError struct{ error }

func newFiles(root *tree.Node, size int, opts Options, report *diag.List) *files {
	f := &files{Options: opts, report: report, main: &file{root: root}, bytes: size, usedMappings: map[*config.RefMapping]bool{}}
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

// edit applies overlay actions to a file other than the main one, before any reference is followed.
// It returns false after recording an error.
func (f *files) edit(edits *overlay.Edits) bool {
	edited, err := f.open(f.main, edits.File.Text)
	if err == nil && edited == f.main {
		err = errors.New("it is the main file, so remove this key")
	}
	if err != nil {
		f.report.Errorf(edits.File.Position(), "cannot edit %q: %v", edits.File.Text, err)
		return false
	}
	edited.root = edits.Apply(edited.root, f.report)
	return edited.root != nil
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
			return f.once(u.Redacted(), func(name string) (*file, error) { return f.openRemote(name, u) })
		}
		if location = cmp.Or(u.Path, location); u.Host != "" && u.Host != "localhost" {
			location = "//" + u.Host + u.Path
		}
	}
	// Even checking that such a path exists makes Windows authenticate to the host that it names.
	if strings.HasPrefix(location, "//") {
		return nil, missingError{errors.New("it names a file on another machine; save the file next to the spec and refer to that")}
	}
	if len(location) > maxNameBytes {
		return nil, fmt.Errorf("the file's name is longer than %d bytes, which is the limit", maxNameBytes)
	}
	name := filepath.FromSlash(location)
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(from.root.Position().File), name)
	}
	return f.once(name, f.readLocal)
}

// once caches the result of load. It caches errors too, because many references may name one file.
func (f *files) once(name string, load func(name string) (*file, error)) (*file, error) {
	if f.loaded[name] == nil && f.failed[name] == nil {
		f.loaded[name], f.failed[name] = load(name)
	}
	return f.loaded[name], f.failed[name]
}

func (f *files) readLocal(name string) (*file, error) {
	resolved, err := realPath(name)
	if known := f.loaded[resolved]; known != nil && err == nil {
		return known, nil
	}
	// A vendor's spec must not be able to copy other local files into generated code, which gets
	// committed, or to reveal their names in a build log.
	if !f.AllowOutsideRefs && !within(f.boundary(), name) {
		return nil, fmt.Errorf("%s is outside the spec's module or directory; move it inside, or pass --allow-outside-refs", name)
	}
	loaded, err := f.read(name)
	if err == nil {
		loaded.ref = f.refFromMain(name)
	}
	return loaded, err
}

// refFromMain returns the reference with which the main file would name a local file.
func (f *files) refFromMain(name string) string {
	dir, _ := filepath.Abs(filepath.Dir(f.main.root.Position().File)) // both files have been read, so this succeeds
	name, _ = filepath.Abs(name)
	if relative, err := filepath.Rel(dir, name); err == nil {
		return (&url.URL{Path: filepath.ToSlash(relative)}).String()
	}
	return filepath.ToSlash(name) // it is on another Windows drive
}

// read loads a file that the spec is allowed to read.
func (f *files) read(name string) (*file, error) {
	resolved, err := realPath(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil, missingError{fmt.Errorf("there is no file %s%s", name, f.suggest(filepath.Base(name), func() []string {
			siblings, _ := fs.Glob(os.DirFS(filepath.Dir(name)), "*") // the pattern is valid
			return siblings
		}))}
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return nil, missingError{fmt.Errorf("%s is not a file", name)}
	}
	data, err := tree.ReadFile(resolved)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	loaded, err := f.parse(name, data)
	f.loaded[resolved] = loaded
	return loaded, err
}

func (f *files) parse(name string, data []byte) (*file, error) {
	if f.bytes += len(data); f.bytes > tree.MaxBytes {
		return nil, fmt.Errorf("cannot add %s to the spec: %w", name, tree.ErrTooLarge)
	}
	if f.keepsText {
		return &file{root: tree.Unparsed(name, data)}, nil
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
