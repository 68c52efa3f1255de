package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/internal/har"
)

// A file is the prologue, one line for each entry, and the epilogue. Every line but the first entry's
// starts with a comma. One write replaces the epilogue with a new line and the epilogue, so the file
// is valid HAR between any two writes, and an entry costs no more than its own length.
const (
	prologue   = `{"log":{"version":"1.2","creator":{"name":"sturdy","version":"1"},"entries":[` + "\n"
	epilogue   = "]}}\n"
	entryStart = `{"startedDateTime":`
)

var (
	errEntryTooLarge = errors.New("the request's URL alone does not fit within Record.MaxBytes")
	errNotRecording  = errors.New("the file exists and is not a recording of this client; move it, or choose another name")
	errNotPlainFile  = errors.New("it is a link or a special file; name an ordinary file")
	errOtherOwner    = errors.New("the file belongs to another user; remove it, or choose another name")
	errInUse         = errors.New("another process is recording to this file; give each process a file of its own")
)

// openFiles lets the transports of a process share a file, however each of them spells its path.
var openFiles struct {
	sync.Mutex
	list []*file
}

// A file is a recording that is open. It is safe for concurrent use.
type file struct {
	path      string
	directory fs.FileInfo
	users     int // guarded by openFiles

	mu     sync.Mutex
	handle *os.File // nil after a failure, until the next entry opens the file again
	info   fs.FileInfo
	// end is the offset of the epilogue.
	end int64
}

func acquireFile(path string) (*file, error) {
	path, err := filepath.Abs(path) // the program may change its directory later
	if err != nil {
		return nil, err
	}
	directory, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	openFiles.Lock()
	defer openFiles.Unlock()
	for _, f := range openFiles.list {
		if f.isAt(path, directory) {
			f.users++
			return f, nil
		}
	}
	f := &file{path: path, directory: directory, users: 1}
	if err := f.open(); err != nil {
		return nil, err
	}
	openFiles.list = append(openFiles.list, f)
	return f, nil
}

func (f *file) isAt(path string, directory fs.FileInfo) bool {
	if !os.SameFile(directory, f.directory) || !strings.EqualFold(filepath.Base(path), filepath.Base(f.path)) {
		return path == f.path
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Lstat(path) // only some file systems ignore letter case
	return filepath.Base(path) == filepath.Base(f.path) || err == nil && os.SameFile(info, f.info)
}

func (f *file) release() error {
	openFiles.Lock()
	defer openFiles.Unlock()
	if f.users--; f.users > 0 {
		return nil
	}
	openFiles.list = slices.DeleteFunc(openFiles.list, func(other *file) bool { return other == f })
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.close()
}

func (f *file) close() (err error) {
	if f.handle != nil {
		err, f.handle = f.handle.Close(), nil
	}
	return err
}

// open creates the file, or continues one that an earlier run has left. A connector that keeps
// restarting would otherwise erase the traffic that explains why.
func (f *file) open() (err error) {
	defer func() {
		if _, hasPath := errors.AsType[*fs.PathError](err); err != nil && !hasPath {
			err = &fs.PathError{Op: "open", Path: f.path, Err: err}
		}
		if err != nil {
			_ = f.close() // the first error says more
		}
	}()
	if f.handle, err = openExclusive(f.path); err != nil {
		return err
	}
	if f.info, err = f.handle.Stat(); err != nil {
		return err
	}
	if f.end, err = findEnd(f.handle, f.info.Size()); err != nil {
		return err
	}
	// Only now is the file known to be ours, so that its permissions may be changed.
	if err := restrictToOwner(f.handle); err != nil {
		return err
	}
	if f.end == 0 {
		return f.writeAtEnd([]byte(prologue))
	}
	return f.restoreEpilogue()
}

// findEnd returns the offset after the last whole entry, or 0 if the file lacks even the prologue.
// A process that is killed in the middle of a write leaves a part of an entry.
func findEnd(handle *os.File, size int64) (int64, error) {
	start := make([]byte, min(size, int64(len(prologue))))
	if _, err := handle.ReadAt(start, 0); err != nil {
		return 0, err
	}
	if !strings.HasPrefix(prologue, string(start)) || size > har.MaxFileBytes {
		return 0, errNotRecording
	}
	if len(start) < len(prologue) {
		return 0, nil
	}
	lines := make([]byte, size-int64(len(prologue)))
	if _, err := handle.ReadAt(lines, int64(len(prologue))); err != nil {
		return 0, err
	}
	for len(lines) > 0 {
		lineStart := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
		line := bytes.TrimPrefix(lines[lineStart:], []byte(","))
		if bytes.HasPrefix(line, []byte(entryStart)) && bytes.HasSuffix(line, []byte("\n")) && json.Valid(line) {
			break
		}
		lines = lines[:lineStart]
	}
	return int64(len(prologue) + len(lines)), nil
}

// restoreEpilogue removes whatever follows the last whole entry.
func (f *file) restoreEpilogue() error {
	if _, err := f.handle.WriteAt([]byte(epilogue), f.end); err != nil {
		return err
	}
	return f.handle.Truncate(f.end + int64(len(epilogue)))
}

func (f *file) writeAtEnd(text []byte) error {
	_, err := f.handle.WriteAt(append(text, epilogue...), f.end)
	if err == nil {
		f.end += int64(len(text))
	} else if f.end > 0 {
		_ = f.restoreEpilogue() // it needs no new space. If it fails too, the next open tries again.
	}
	return err
}

// append adds a line. If the file would grow beyond maxBytes, it first becomes the older file.
func (f *file) append(line []byte, maxBytes int) error {
	if len(prologue)+len(line)+len(epilogue) > maxBytes {
		return errEntryTooLarge
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.isUntouched() {
		_ = f.close() // nothing more is expected of this handle
		if err := f.open(); err != nil {
			return err
		}
	}
	if f.end+int64(len(",")+len(line)+len(epilogue)) > int64(maxBytes) && f.end > int64(len(prologue)) {
		if err := f.rotate(); err != nil {
			return err
		}
	}
	if f.end > int64(len(prologue)) {
		line = append([]byte(","), line...)
	}
	return f.writeAtEnd(line)
}

// isUntouched reports whether the path still leads to the file as it was last written. An operator
// may move, delete or empty the file to start afresh.
func (f *file) isUntouched() bool {
	info, err := os.Lstat(f.path)
	if f.handle == nil || err != nil || !os.SameFile(info, f.info) {
		return false
	}
	info, err = f.handle.Stat() // on Windows, the size in the directory lags behind
	return err == nil && info.Size() == f.end+int64(len(epilogue))
}

// rotate renames traffic.har to traffic.old.har, in place of any earlier one, and starts a new file.
func (f *file) rotate() error {
	extension := filepath.Ext(f.path)
	if err := os.Rename(f.path, strings.TrimSuffix(f.path, extension)+".old"+extension); err != nil {
		return fmt.Errorf("the file is full: %w", err)
	}
	_ = f.close() // every write to it has reported its own error
	return f.open()
}
