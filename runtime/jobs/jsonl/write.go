package jsonl

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// Files are written in a folder of their own, so that finding those which a killed
	// process left does not mean listing all that are finished.
	draftFolder = ".unfinished"
	draftSuffix = ".tmp"
	// abandonedAfter is when a draft is taken to have no writer. One that has after all
	// fails to rename it, and its batch is sent again.
	abandonedAfter = time.Hour
)

// prepare makes the folder, and takes every step of a write once.
func (f *folder) prepare() error {
	if err := makeFolder(f.path, f.folderMode); err != nil {
		return err
	}
	probe := ".probe-" + rand.Text()
	if err := f.write(probe, []byte("\n")); err != nil {
		return err
	}
	f.sweep()
	return os.Remove(filepath.Join(f.path, probe))
}

// makeFolder is os.MkdirAll whose folders outlast a power cut, as the files in them must.
func makeFolder(path string, mode fs.FileMode) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeFolder(parent, mode); err != nil {
		return err
	}
	if err := ensureFolder(path, mode); err != nil {
		return err
	}
	return syncFolder(parent)
}

func ensureFolder(path string, mode fs.FileMode) error {
	if err := os.Mkdir(path, mode); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// write returns nil once a file of that name and content is on the disk.
func (f *folder) write(name string, content []byte) error {
	// A file that is already right stays. Windows could not replace it while a reader has
	// it open, and elsewhere a reader that follows the folder would take it for a new one.
	path := filepath.Join(f.path, name)
	if present, err := os.ReadFile(path); err != nil || !bytes.Equal(present, content) {
		if err := f.replace(path, content); err != nil {
			return err
		}
	}
	return syncFolder(f.path)
}

func (f *folder) replace(path string, content []byte) error {
	drafts := filepath.Join(f.path, draftFolder)
	if err := ensureFolder(drafts, f.folderMode); err != nil {
		return err
	}
	// A node that was given up for lost may be writing the same batch, so no two share a draft.
	draft, err := os.OpenFile(filepath.Join(drafts, rand.Text()+draftSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.fileMode)
	if err != nil {
		return err
	}
	if _, err = draft.Write(content); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = rename(draft.Name(), path)
	}
	if err != nil {
		os.Remove(draft.Name())
	}
	return err
}

// sweep deletes abandoned drafts. Its errors fail no batch: another node may be sweeping
// too, and a folder that cannot be changed fails the write.
func (f *folder) sweep() {
	drafts := filepath.Join(f.path, draftFolder)
	entries, _ := os.ReadDir(drafts)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == draftSuffix && time.Since(info.ModTime()) > abandonedAfter {
			os.Remove(filepath.Join(drafts, entry.Name()))
		}
	}
}
