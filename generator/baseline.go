package generator

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/changes"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/emit"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/generator/internal/output"
)

// CompareWith replaces the result's changes with the changes since another lock file.
func (r *Result) CompareWith(lockFile string) error {
	lock, failure := readLock(lockFile)
	if lock == nil {
		return cmp.Or(failure, diag.Errorf(diag.Position{File: lockFile}, "there is no such lock"))
	}
	r.Changes = changes.Compare(lock, r.Lock)
	return nil
}

// CompareWithRef replaces the result's changes with the changes since a git ref, such as
// origin/main. A client that does not exist at the ref has no changes.
func (r *Result) CompareWithRef(ref string) error {
	dir, err := newGitDirectory(r.Plan.Dir)
	if err != nil {
		return err
	}
	commit, err := dir.resolve(ref)
	if err != nil {
		return err
	}
	data, found, err := dir.read(commit, naming.LockFile)
	if err != nil {
		return err
	}
	name := filepath.ToSlash(filepath.Join(r.Plan.Dir, naming.LockFile))
	if found {
		lock, failure := naming.ParseLock(ref+":"+name, data)
		if failure != nil {
			return failure
		}
		r.Changes = changes.Compare(lock, r.Lock)
		return nil
	}

	// A lock that is never committed would make the client look new for ever, and hide every change.
	if data, _, err = dir.read(commit, emit.ClientFile); err != nil {
		return err
	} else if bytes.Contains(data, []byte(output.Marker)) {
		return fmt.Errorf("%q has the client but not its lock, %s, so the changes are unknown; commit the lock there", ref, name)
	}
	if _, err := dir.git("check-ignore", "--quiet", "--", dir.pathOf(naming.LockFile)); err == nil {
		return fmt.Errorf("git ignores %s, so the changes since %q are unknown; commit the lock", name, ref)
	}
	r.Changes, r.newSince = nil, ref
	return nil
}

// gitDirectory is a directory in a git work tree. It need not exist yet.
type gitDirectory struct {
	// existing is the directory or its nearest ancestor that exists, and rest is the path from there.
	existing, rest string
}

func newGitDirectory(name string) (gitDirectory, error) {
	absolute, err := filepath.Abs(name)
	d := gitDirectory{existing: absolute}
	for err == nil && filepath.Dir(d.existing) != d.existing {
		if _, err := os.Stat(d.existing); err == nil {
			break
		}
		d.existing, d.rest = filepath.Dir(d.existing), path.Join(filepath.Base(d.existing), d.rest)
	}
	return d, err
}

// pathOf returns a path that git reads as relative to its working directory, and never as an option.
func (d gitDirectory) pathOf(file string) string { return "./" + path.Join(d.rest, file) }

// resolve returns the ID of the commit that a ref names. No other git command sees the ref.
func (d gitDirectory) resolve(ref string) (string, error) {
	if strings.HasPrefix(ref, "-") {
		return "", fmt.Errorf("%q is not a git ref, because it starts with a hyphen", ref)
	}
	shallow, err := d.git("rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", fmt.Errorf("cannot read %q from git in %s: %w", ref, d.existing, err)
	}
	id, err := d.git("rev-parse", "--verify", "--quiet", ref+"^{commit}")
	switch {
	case err == nil && !bytes.HasPrefix(id, []byte("^")): // git also accepts ^main, which means "not main"
		return string(bytes.TrimSpace(id)), nil
	case bytes.HasPrefix(shallow, []byte("true")):
		return "", fmt.Errorf(
			"this shallow clone has no commit named %q; fetch it, or clone the whole history (fetch-depth: 0 in actions/checkout)", ref)
	}
	return "", fmt.Errorf("git has no commit named %q; check its spelling, or fetch it", ref)
}

// read returns a file of the directory as it is in a commit, and whether the commit has the file.
func (d gitDirectory) read(commit, file string) (data []byte, found bool, err error) {
	listed, err := d.git("--literal-pathspecs", "ls-tree", commit, "--", d.pathOf(file))
	if err == nil && len(listed) == 0 {
		return nil, false, nil
	}
	if err == nil {
		data, err = d.git("cat-file", "blob", commit+":"+d.pathOf(file))
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot read %s from git in %s: %w", d.pathOf(file), d.existing, err)
	}
	data, err = output.Normalize(data)
	return data, true, err
}

// git runs a git command in the directory, and returns its output. An error has git's own message.
func (d gitDirectory) git(args ...string) ([]byte, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = d.existing
	if os.Getenv("GIT_WORK_TREE") == "" {
		// In a hook, git sets GIT_DIR alone, which would make this directory the top of the work tree.
		cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_DIR=") })
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		message, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = errors.New(strings.TrimPrefix(message, "fatal: "))
	}
	return out, err
}
