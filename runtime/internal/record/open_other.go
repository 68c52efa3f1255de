//go:build !windows && (!unix || aix)

package record

import (
	"errors"
	"os"
)

var errUnsupported = errors.New("recording is not supported on this operating system")

func openExclusive(string) (*os.File, error) { return nil, errUnsupported }

func restrictToOwner(*os.File) error { return errUnsupported }
