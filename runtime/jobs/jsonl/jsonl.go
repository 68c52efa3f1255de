// Package jsonl is an output that writes each batch to a JSON Lines file of its own.
//
// A file is named after its batch's ID and appears atomically, so a reader may read, move or delete
// any *.jsonl file that it finds. Several nodes may share the directory. The package never lists it,
// so the number of files in it does not matter.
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
type Option func(*directory)

// GroupReadable lets the files' group read them, for a reader that runs as another user.
// The umask still applies. On Windows, files take the access rules of their directory.
func GroupReadable() Option {
	return func(d *directory) { d.fileMode, d.dirMode = 0o640, 0o750 }
}

// Output returns an output that writes to dir. It creates the directory if needed, and fails unless it
// can write a file there. Only their owner may read the files.
func Output(name, dir string, opts ...Option) (jobs.Output, error) {
	if dir == "" {
		return jobs.Output{}, fmt.Errorf("output %s: no directory is given", name)
	}
	d := &directory{fileMode: 0o600, dirMode: 0o700}
	for _, opt := range opts {
		opt(d)
	}
	var err error
	if d.path, err = filepath.Abs(dir); err == nil {
		err = d.prepare()
	}
	if err != nil {
		return jobs.Output{}, fmt.Errorf("output %s: the directory %s cannot be used: %w", name, dir, err)
	}
	return jobs.Output{Name: name, Send: d.send}, nil
}

// A directory is where one output writes.
type directory struct {
	path              string
	fileMode, dirMode fs.FileMode
}

// validID keeps a hand-made batch ID from naming a file outside the directory.
var validID = regexp.MustCompile(`^[a-z0-9_-]+$`)

func (d *directory) send(ctx context.Context, batch jobs.Batch) error {
	if !validID.MatchString(batch.ID) {
		return jobs.Permanent(fmt.Errorf("the batch id %q cannot name a file; "+
			"want lower-case letters, digits, hyphens and underscores", batch.ID))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	d.deleteAbandoned()
	err := d.write(batch.ID+".jsonl", batch.Lines)
	if errors.Is(err, fs.ErrNotExist) {
		// The directory is not created again, as it may be on a volume that is no longer mounted.
		return fmt.Errorf("writing batch %s: %w; is the directory %s still there?", batch.ID, err, d.path)
	} else if err != nil {
		return fmt.Errorf("writing batch %s: %w", batch.ID, err)
	}
	return nil
}
