// Package jsonl is an output that writes each batch to a JSON Lines file of its own.
//
// A file is named by its batch's id and appears whole or not at all, so a reader may
// take, move or delete any *.jsonl that it finds. Several nodes may share the folder.
// Nothing here lists it, so the number of files in it does not matter.
//
// Of this module it imports only jobs.
package jsonl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// An Option adjusts an output.
type Option func(*folder)

// GroupReadable lets the files' group read them, for a reader that runs as another user.
// The umask still applies. On Windows, files take the access rules of their folder.
func GroupReadable() Option {
	return func(f *folder) { f.fileMode, f.folderMode = 0o640, 0o750 }
}

// Output returns an output that writes to dir. It makes the folder if there is none,
// and fails unless it can write a file there. Only their owner may read the files.
func Output(name, dir string, opts ...Option) (jobs.Output, error) {
	if dir == "" {
		return jobs.Output{}, fmt.Errorf("output %s: no folder is given", name)
	}
	f := &folder{fileMode: 0o600, folderMode: 0o700}
	for _, opt := range opts {
		opt(f)
	}
	var err error
	if f.path, err = filepath.Abs(dir); err == nil {
		err = f.prepare()
	}
	if err != nil {
		return jobs.Output{}, fmt.Errorf("output %s: the folder %s cannot be used: %w", name, dir, err)
	}
	return jobs.Output{Name: name, Send: f.send}, nil
}

// A folder is where one output writes.
type folder struct {
	path                 string
	fileMode, folderMode fs.FileMode
}

// validID keeps a batch that no store made from naming a file elsewhere.
var validID = regexp.MustCompile(`^[a-z0-9_-]+$`)

func (f *folder) send(ctx context.Context, batch jobs.Batch) error {
	if !validID.MatchString(batch.ID) {
		return jobs.Permanent(fmt.Errorf("the batch id %q cannot name a file; want lower-case letters, digits, hyphens and underscores", batch.ID))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	f.sweep()
	err := f.write(batch.ID+".jsonl", batch.Lines)
	if errors.Is(err, fs.ErrNotExist) {
		// It is not made again: it may have been on a volume that is no longer mounted.
		return fmt.Errorf("writing batch %s: %w; is the folder %s still there?", batch.ID, err, f.path)
	} else if err != nil {
		return fmt.Errorf("writing batch %s: %w", batch.ID, err)
	}
	return nil
}
