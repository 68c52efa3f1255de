//go:build unix && !aix

package record

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const ownerOnly = 0o600

// openExclusive opens or creates an ordinary file of the current user, and locks it against other processes.
func openExclusive(path string) (*os.File, error) {
	// O_NONBLOCK keeps the call from waiting on a pipe or a device.
	handle, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, ownerOnly)
	if err != nil {
		if info, statErr := os.Lstat(path); statErr == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, errNotPlainFile // the system's own error speaks of too many links
		}
		return nil, err
	}
	if err := checkAndLock(handle); err != nil {
		handle.Close()
		return nil, err
	}
	return handle, nil
}

func checkAndLock(handle *os.File) error {
	info, err := handle.Stat()
	if err != nil {
		return err
	}
	switch stat, _ := info.Sys().(*syscall.Stat_t); {
	case !info.Mode().IsRegular(), stat.Nlink > 1:
		return errNotPlainFile
	case int(stat.Uid) != os.Geteuid():
		return errOtherOwner
	case errors.Is(unix.Flock(int(handle.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK):
		return errInUse // any other error means that the file system has no locks
	}
	return nil
}

func restrictToOwner(handle *os.File) error {
	if err := handle.Chmod(ownerOnly); err != nil {
		return err
	}
	info, err := handle.Stat()
	if err == nil && info.Mode().Perm()&0o077 != 0 {
		return errors.New("this file system cannot keep other users from reading the file; choose another directory")
	}
	return err
}
