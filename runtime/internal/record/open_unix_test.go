//go:build unix && !aix

package record

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestOnlyTheOwnerCanReadTheFileEvenIfItExisted(t *testing.T) {
	created, existing := newPath(t), newPath(t)
	expect.NoError(t, os.WriteFile(existing, nil, 0o600))
	expect.NoError(t, os.Chmod(existing, 0o666))
	for _, path := range []string{created, existing} {
		mustOpen(t, path, 4096)
		info, err := os.Stat(path)
		expect.NoError(t, err)
		expect.Equal(t, "mode", info.Mode(), 0o600)
	}
}

func TestLinkOrPipeIsRefused(t *testing.T) {
	for _, create := range []func(target, path string) error{
		os.Symlink, os.Link, func(_, path string) error { return unix.Mkfifo(path, 0o600) },
	} {
		target, path := newPath(t), newPath(t)
		expect.NoError(t, os.WriteFile(target, nil, 0o600))
		expect.NoError(t, create(target, path))
		_, err := Open(path, 4096, nil)
		expect.ErrorSays(t, err, "a link or a special file")
		text, _ := os.ReadFile(target)
		expect.Equal(t, "the target", string(text), "")
	}
}

func TestFileThatAnotherProcessHasLockedIsRefused(t *testing.T) {
	path := newPath(t)
	other, err := openExclusive(path) // a lock belongs to the open file, so this stands for another process
	expect.NoError(t, err)
	defer other.Close()
	_, err = Open(path, 4096, nil)
	expect.ErrorSays(t, err, "another process is recording")
}
