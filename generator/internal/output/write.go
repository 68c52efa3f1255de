package output

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// stagingPrefix starts the name of the folder in which files wait. Go's tools
// ignore a name that begins with a dot.
const stagingPrefix = ".sturdy-staging-"

// Apply carries the plan out. Every file is written in full before the first takes
// its place, so a full disk changes nothing and no file is ever half written.
func (p *Plan) Apply() error {
	if len(p.Edits) == 0 {
		return nil
	}
	if err := os.MkdirAll(p.Dir, 0o777); err != nil {
		return err
	}
	p.removeStaging() // of a run that was killed
	defer p.removeStaging()
	staging, err := os.MkdirTemp(p.Dir, stagingPrefix)
	if err != nil {
		return err
	}
	for _, e := range p.Edits {
		if e.New == nil {
			continue
		}
		if err := os.WriteFile(filepath.Join(staging, e.Name), e.New, 0o666); err != nil {
			return err
		}
	}
	for _, e := range p.Edits {
		if name := filepath.Join(p.Dir, e.Name); e.New == nil {
			err = errors.Join(err, os.Remove(name))
		} else {
			err = errors.Join(err, os.Rename(filepath.Join(staging, e.Name), name))
		}
	}
	return err
}

// removeStaging ignores errors: what is left does no harm, and the next run tries again.
func (p *Plan) removeStaging() {
	entries, _ := os.ReadDir(p.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) {
			_ = os.RemoveAll(filepath.Join(p.Dir, entry.Name()))
		}
	}
}

// Create writes new files, all of them or none, each named from the current folder.
func Create(files []File) error {
	for i, f := range files {
		if err := create(f); err != nil {
			for _, written := range files[:i] {
				err = errors.Join(err, os.Remove(written.Name))
			}
			return err
		}
	}
	return nil
}

func create(f File) error {
	if err := os.MkdirAll(filepath.Dir(f.Name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(f.Content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name))
	}
	return nil
}
