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
	// Temporary files have their own directory, so that the leftovers of a killed process can be found
	// without listing all the finished files.
	tempDirName = ".unfinished"
	tempSuffix  = ".tmp"
	// abandonedAfter is the age at which a temporary file is deleted. If its writer is still alive, the
	// rename fails and the batch is sent again.
	abandonedAfter = time.Hour
)

// prepare creates the directory, and writes a test file to check that it can be used.
func (d *directory) prepare() error {
	if err := mkdirAllSynced(d.path, d.dirMode); err != nil {
		return err
	}
	probe := ".probe-" + rand.Text()
	if err := d.write(probe, []byte("\n")); err != nil {
		return err
	}
	d.deleteAbandoned()
	return os.Remove(filepath.Join(d.path, probe))
}

// mkdirAllSynced is like os.MkdirAll, but the new directories survive a power cut.
func mkdirAllSynced(path string, mode fs.FileMode) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := mkdirAllSynced(parent, mode); err != nil {
		return err
	}
	if err := mkdirIfMissing(path, mode); err != nil {
		return err
	}
	return syncDir(parent)
}

func mkdirIfMissing(path string, mode fs.FileMode) error {
	if err := os.Mkdir(path, mode); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// write returns nil once a file with that name and content is on disk.
func (d *directory) write(name string, content []byte) error {
	// A file that already has the content is left alone. Windows cannot replace a file that a reader has
	// open, and a reader that watches the directory would see a replacement as a new file.
	path := filepath.Join(d.path, name)
	if present, err := os.ReadFile(path); err != nil || !bytes.Equal(present, content) {
		if err := d.replace(path, content); err != nil {
			return err
		}
	}
	return syncDir(d.path)
}

func (d *directory) replace(path string, content []byte) error {
	tempDir := filepath.Join(d.path, tempDirName)
	if err := mkdirIfMissing(tempDir, d.dirMode); err != nil {
		return err
	}
	// The name is random, because a node that was presumed lost may be writing the same batch.
	temp, err := os.OpenFile(filepath.Join(tempDir, rand.Text()+tempSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, d.fileMode)
	if err != nil {
		return err
	}
	if _, err = temp.Write(content); err == nil {
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}

// deleteAbandoned deletes old temporary files. It ignores errors: another node may be deleting them
// too, and a read-only directory fails the write anyway.
func (d *directory) deleteAbandoned() {
	tempDir := filepath.Join(d.path, tempDirName)
	entries, _ := os.ReadDir(tempDir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == tempSuffix && time.Since(info.ModTime()) > abandonedAfter {
			os.Remove(filepath.Join(tempDir, entry.Name()))
		}
	}
}
