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

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// maxFetches stops an endless chain of remote files that a server generates.
const maxFetches = 1000

// remoteError means that a URL may not be fetched, or that its local copy is missing.
type remoteError struct {
	error
	url *url.URL
	// mapping is the entry of map-refs that covers the URL, or nil.
	mapping *config.RefMapping
}

func (e remoteError) Unwrap() error { return e.error }

// openRemote returns the file at a URL, from its local copy if map-refs covers the URL.
func (f *files) openRemote(name string, u *url.URL) (*file, error) {
	switch mapping := f.mappingFor(u); {
	case mapping != nil:
		return f.readCopy(mapping, u)
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, missingError{fmt.Errorf("no schema has this $id, and %s: cannot be fetched", u.Scheme)}
	case !f.AllowRemoteRefs:
		return nil, remoteError{errors.New("it is remote; pass --map-refs or --allow-remote-refs"), u, nil}
	}
	return f.fetch(name, u)
}

// mappingFor returns the entry of map-refs with the longest prefix of a URL, or nil. Of two entries
// with the same prefix it returns the last, so that a flag overrides sturdy.yaml.
func (f *files) mappingFor(u *url.URL) (best *config.RefMapping) {
	shortest := len(u.Path)
	for i, mapping := range f.MapRefs {
		if rest, ok := mapping.Relative(u); ok && len(rest) <= shortest {
			best, shortest = &f.MapRefs[i], len(rest)
		}
	}
	return best
}

// readCopy reads the local copy of a remote file. The copy counts as remote: its references are
// relative to its URL, and cannot name a local file.
func (f *files) readCopy(mapping *config.RefMapping, u *url.URL) (*file, error) {
	dir, err := realPath(mapping.Dir)
	if err != nil {
		return nil, remoteError{fmt.Errorf("there is no directory %s", mapping.Dir), u, mapping}
	}
	rest, _ := mapping.Relative(u)
	if len(rest) > maxNameBytes {
		return nil, fmt.Errorf("the file's name is longer than %d bytes, which is the limit", maxNameBytes)
	}
	name := filepath.Join(mapping.Dir, filepath.FromSlash(rest))
	if !within(dir, name) {
		return nil, fmt.Errorf("it leads outside %s, the directory that map-refs gives for %s", mapping.Dir, mapping.Prefix)
	}
	resolved, _ := realPath(name) // read reports the error
	loaded := f.loaded[resolved]
	if loaded == nil {
		if loaded, err = f.once(name, f.read); errors.As(err, new(missingError)) {
			return nil, remoteError{err, u, mapping}
		} else if err != nil {
			return nil, err
		}
		loaded.remote, loaded.ref = u, u.String()
	}
	f.usedMappings[mapping] = true
	return loaded, nil
}

// isWrongDirectory reports whether an entry of map-refs seems to name the wrong directory, because
// none of the files that the spec needs is there. An empty directory says that there are no copies.
func (f *files) isWrongDirectory(mapping *config.RefMapping) bool {
	if f.usedMappings[mapping] {
		return false
	}
	entries, err := os.ReadDir(mapping.Dir)
	return err != nil || len(entries) > 0
}

func (f *files) fetch(name string, u *url.URL) (*file, error) {
	if f.fetches++; f.fetches > maxFetches {
		return nil, fmt.Errorf("the spec has more than %d remote files, which is the limit", maxFetches)
	}
	client := http.Client{Timeout: time.Minute}
	resp, err := client.Get(u.String())
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		err := fmt.Errorf("the server responded with %s", resp.Status)
		if resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusGone {
			return nil, missingError{err}
		}
		return nil, err
	}
	data, err := tree.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	loaded, err := f.parse(name, data)
	if err == nil {
		loaded.remote, loaded.ref = resp.Request.URL, u.String()
	}
	return loaded, err
}

// remoteGroup gathers the references that fail for one reason: they are on the same host, or are
// mapped to the same wrong directory. A spec may have hundreds of them, and one remedy serves all.
type remoteGroup struct {
	first     fault
	refs      map[*tree.Node]bool
	paths     map[string]bool
	commonDir string
}

type remoteGroupKey struct {
	origin  string
	mapping *config.RefMapping
}

func (e remoteError) groupKey() remoteGroupKey {
	return remoteGroupKey{e.url.Scheme + "://" + strings.ToLower(e.url.Host), e.mapping}
}

func (g *remoteGroup) add(f fault, u *url.URL) {
	path := u.EscapedPath()
	if g.refs == nil {
		g.first, g.refs, g.paths, g.commonDir = f, map[*tree.Node]bool{}, map[string]bool{}, path[:strings.LastIndex(path, "/")+1]
	}
	g.refs[f.node], g.paths[path] = true, true
	for !strings.HasPrefix(path, g.commonDir) {
		g.commonDir = g.commonDir[:strings.LastIndex(g.commonDir[:len(g.commonDir)-1], "/")+1]
	}
}

func (g *remoteGroup) message() string {
	remote, _ := errors.AsType[remoteError](g.first.err)
	prefix := remote.groupKey().origin + g.commonDir
	problem := fmt.Sprintf("cannot follow %s to %s under %s", plural(len(g.refs), "reference"), plural(len(g.paths), "remote file"), prefix)
	if remote.mapping != nil {
		return fmt.Sprintf("%s: %v; map %s to the directory that holds the copies", problem, remote.error, remote.mapping.Prefix)
	}
	return fmt.Sprintf("%s; save copies in a directory and pass --map-refs %s=DIR, or pass --allow-remote-refs", problem, prefix)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
