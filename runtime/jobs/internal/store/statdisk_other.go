//go:build !linux && !darwin && !freebsd && !windows

package store

import "errors"

func statDisk(string) (free, size int64, err error) { return 0, 0, errors.ErrUnsupported }
