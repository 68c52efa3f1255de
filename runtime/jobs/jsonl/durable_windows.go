package jsonl

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// rename waits for the disk, which os.Rename does not ask for.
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

// syncFolder does nothing: Windows refuses to sync a folder that os.Open has opened,
// and rename has done the work.
func syncFolder(string) error { return nil }
