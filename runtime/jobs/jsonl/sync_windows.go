package jsonl

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// rename returns only once the rename is on disk, which os.Rename does not ensure.
func rename(from, to string) error {
	source, sourceErr := windows.UTF16PtrFromString(from)
	target, targetErr := windows.UTF16PtrFromString(to)
	err := errors.Join(sourceErr, targetErr)
	if err == nil {
		err = windows.MoveFileEx(source, target, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// syncDir does nothing. Windows cannot sync a directory that os.Open has opened, and rename has
// already written through to the disk.
func syncDir(string) error { return nil }
