package output

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// stagingPrefix starts the name of the temporary directory for new files. Go's tools ignore a name
// that begins with a dot.
const stagingPrefix = ".sturdy-staging-"

// Apply carries out the plan. It writes every file to a staging directory before it moves any into
// place, so a full disk changes nothing and no file is ever half written.
func (p *Plan) Apply() error {
	if len(p.Edits) == 0 {
		return nil
	}
	if err := os.MkdirAll(p.Dir, 0o777); err != nil {
		return err
	}
	p.removeStaging() // left by a run that was killed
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

// removeStaging ignores errors: a leftover directory is harmless, and the next run tries again.
func (p *Plan) removeStaging() {
	entries, _ := os.ReadDir(p.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) {
			_ = os.RemoveAll(filepath.Join(p.Dir, entry.Name()))
		}
	}
}

// Create writes new files, whose names are relative to the working directory. If one of them exists
// or cannot be written, Create removes the files that it has created.
func Create(files []File) error {
	if len(files) == 0 {
		return nil
	}
	f := files[0]
	if err := os.MkdirAll(filepath.Dir(f.Name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(f.Content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = Create(files[1:])
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name))
	}
	return nil
}
