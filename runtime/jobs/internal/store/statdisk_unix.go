//go:build linux || darwin || freebsd

package store

import "golang.org/x/sys/unix"

func statDisk(dir string) (free, size int64, err error) {
	var fs unix.Statfs_t
	err = unix.Statfs(dir, &fs)
	return int64(fs.Bavail) * int64(fs.Bsize), int64(fs.Blocks) * int64(fs.Bsize), err //nolint:unconvert // the types differ between platforms
}
