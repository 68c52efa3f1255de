package spec

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// self returns the URI that a file gives itself in OpenAPI 3.2's $self, or nil.
func (f *file) self() *url.URL {
	declared := f.root.Get("$self")
	if !declared.Is(tree.String) {
		return nil
	}
	u, err := url.Parse(declared.Text)
	if err != nil {
		return nil
	}
	base := f.remote
	if base == nil {
		name, _ := filepath.Abs(f.root.Position().File) // without a working directory, no file can be read
		base = &url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(name))}
	}
	u = base.ResolveReference(u)
	u.Fragment, u.RawFragment = "", ""
	return u
}

// absolute resolves a location against the file's $self. It returns nil if the location is relative
// and the file has no $self that can serve as a base URI.
func (f *file) absolute(location string) *url.URL {
	u, err := url.Parse(location)
	if err != nil {
		return nil
	}
	if u.IsAbs() {
		return u
	}
	if self := f.self(); self != nil && self.Opaque == "" {
		return self.ResolveReference(u)
	}
	return nil
}

func (f *file) isAt(uri *url.URL) bool {
	self := f.self()
	return self != nil && self.String() == uri.String()
}

// locate resolves the part of a $ref before "#". If that is the $id of a schema, the result is a
// view of the file with that schema as its root. A $self is a name, not an address, so a URI
// relative to $self is first looked for on disk, relative to the file that declares $self.
func (f *files) locate(from *file, location string) (*file, error) {
	uri := from.absolute(location)
	if uri == nil {
		return f.open(from, location)
	}
	known := []*file{from, f.main}
	if from.remote != nil {
		known = known[:1] // a remote file can never refer to a local one
	}
	for _, in := range known {
		if in.isAt(uri) {
			return in, nil
		}
		if n := in.schemaWithID(uri.String()); n != nil {
			return &file{root: n, ids: in.ids}, nil
		}
	}
	for _, in := range known {
		relative, ok := relativePath(in.self(), uri)
		if !ok || in.remote != nil {
			continue
		}
		other, err := f.openRelative(in, relative, uri)
		switch {
		case err == nil:
			return other, nil
		case uri.Scheme == "file":
			return f.open(from, location)
		case !f.AllowRemoteRefs && f.mappingFor(uri) == nil:
			return nil, fmt.Errorf("looking for %s next to the file that declares $self: %w", uri.Redacted(), err)
		}
	}
	if from.self() != nil {
		location = uri.String()
	}
	return f.open(from, location)
}

// openRelative opens a file relative to in. It also finds a file whose $self omits the extension.
func (f *files) openRelative(in *file, relative string, uri *url.URL) (*file, error) {
	location := (&url.URL{Path: relative}).String()
	exact, err := f.open(in, location)
	if err == nil {
		return exact, nil
	}
	for _, extension := range specExtensions {
		other, err := f.open(in, location+extension)
		if err == nil && (other.isAt(uri) || other.root.Get("$id").String() == uri.String()) {
			return other, nil
		}
	}
	return nil, err
}

// relativePath returns the path from the directory of self, which may be nil, to a same-origin URI.
func relativePath(self, to *url.URL) (string, bool) {
	if self == nil || self.Opaque != "" || self.Scheme != to.Scheme || !strings.EqualFold(self.Host, to.Host) {
		return "", false
	}
	relative, err := filepath.Rel(filepath.FromSlash(path.Dir("/"+self.Path)), filepath.FromSlash(path.Clean("/"+to.Path)))
	return filepath.ToSlash(relative), err == nil
}
