package jsonl_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/jsonl"
)

var batch = jobs.Batch{ID: "logs-1", Input: "logs", Lines: []byte("{\"n\":9007199254740993}\n\"<a>\"\n")}

func open(t *testing.T, dir string, opts ...jsonl.Option) jobs.Output {
	t.Helper()
	out, err := jsonl.Output("files", dir, opts...)
	expect.NoError(t, err)
	return out
}

// wantFiles checks the files under dir, including nested and hidden files.
func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	expect.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, path)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Errorf("the directory holds %q, want %q", got, want)
	}
}

func wantBatch(t *testing.T, dir string) fs.FileInfo {
	t.Helper()
	path := filepath.Join(dir, "logs-1.jsonl")
	got, err := os.ReadFile(path)
	expect.NoError(t, err)
	if !bytes.Equal(got, batch.Lines) {
		t.Errorf("the file holds %q, want %q", got, batch.Lines)
	}
	info, err := os.Stat(path)
	expect.NoError(t, err)
	return info
}

func TestABatchBecomesOneFileNamedByItsID(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	expect.NoError(t, open(t, dir).Send(t.Context(), batch))
	wantFiles(t, dir, "logs-1.jsonl")
	wantBatch(t, dir)
}

func TestARepeatedBatchLeavesItsFileAloneWhileAReaderHasItOpen(t *testing.T) {
	dir := t.TempDir()
	out := open(t, dir)
	expect.NoError(t, out.Send(t.Context(), batch))
	reader, err := os.Open(filepath.Join(dir, "logs-1.jsonl"))
	expect.NoError(t, err)
	defer reader.Close()
	first, err := reader.Stat()
	expect.NoError(t, err)
	expect.NoError(t, out.Send(t.Context(), batch))
	wantFiles(t, dir, "logs-1.jsonl")
	if !os.SameFile(first, wantBatch(t, dir)) {
		t.Error("the file was replaced")
	}
}

func TestARepeatedBatchReplacesADamagedFile(t *testing.T) {
	dir := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "logs-1.jsonl"), batch.Lines[:5], 0o600))
	expect.NoError(t, open(t, dir).Send(t.Context(), batch))
	wantBatch(t, dir)
}

func TestAReaderNeverSeesAPartOfABatchThatSeveralNodesWrite(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there a node that meets the reader fails, and tries again later")
	}
	dir, lines := t.TempDir(), bytes.Repeat([]byte("1234567\n"), 1<<16)
	var nodes sync.WaitGroup
	for range 3 {
		out := open(t, dir)
		nodes.Go(func() {
			for _, id := range []string{"a", "b", "c"} {
				if err := out.Send(t.Context(), jobs.Batch{ID: id, Lines: lines}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for seen := 0; seen < 3 && !t.Failed(); {
		paths, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
		expect.NoError(t, err)
		for _, path := range paths {
			if got, err := os.ReadFile(path); err != nil || len(got) != len(lines) {
				t.Errorf("%s: read %d of %d bytes: %v", path, len(got), len(lines), err)
			}
		}
		seen = len(paths)
	}
	nodes.Wait()
	wantFiles(t, dir, "a.jsonl", "b.jsonl", "c.jsonl")
}

func TestOthersCannotReadTheFilesAndTheGroupOnlyIfAsked(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	// A directory created with all permissions shows which of them the umask allows.
	open777 := filepath.Join(t.TempDir(), "all")
	expect.NoError(t, os.Mkdir(open777, 0o777))
	allowed, err := os.Stat(open777)
	expect.NoError(t, err)
	for _, c := range []struct {
		opts            []jsonl.Option
		file, directory fs.FileMode
	}{{nil, 0o600, 0o700}, {[]jsonl.Option{jsonl.GroupReadable()}, 0o640, 0o750}} {
		dir := filepath.Join(t.TempDir(), "new")
		expect.NoError(t, open(t, dir, c.opts...).Send(t.Context(), batch))
		directory, err := os.Stat(dir)
		expect.NoError(t, err)
		if file, mask := wantBatch(t, dir), allowed.Mode().Perm(); file.Mode().Perm() != c.file&mask || directory.Mode().Perm() != c.directory&mask {
			t.Errorf("got %v in %v, want %v in %v", file.Mode(), directory.Mode(), c.file, c.directory)
		}
	}
}

func TestTemporaryFilesOfKilledProcessesAreDeletedAndThoseOfOtherNodesKept(t *testing.T) {
	dir := t.TempDir()
	out := open(t, dir)
	leave := func(name string, age time.Duration) {
		path := filepath.Join(dir, name)
		expect.NoError(t, os.WriteFile(path, []byte("{"), 0o600))
		expect.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	leave(".unfinished/busy.tmp", time.Minute)
	leave("foreign.tmp", 2*time.Hour)
	leave(".unfinished/killed.tmp", 2*time.Hour)
	open(t, dir)
	wantFiles(t, dir, ".unfinished/busy.tmp", "foreign.tmp")

	leave(".unfinished/killed.tmp", 2*time.Hour)
	expect.NoError(t, out.Send(t.Context(), batch))
	wantFiles(t, dir, ".unfinished/busy.tmp", "foreign.tmp", "logs-1.jsonl")
}

func TestADirectoryThatCannotBeUsedFailsAtStart(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, ".unfinished")
	expect.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, path := range []string{file, filepath.Join(file, "below"), dir} {
		_, err := jsonl.Output("files", path)
		expect.ErrorSays(t, err, "output files: the directory "+path+" cannot be used")
	}
	_, err := jsonl.Output("files", "")
	expect.ErrorSays(t, err, "no directory")
}

func TestADirectoryThatHasGoneIsAnErrorUntilItIsBack(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "volume")
	out := open(t, dir)
	expect.NoError(t, os.RemoveAll(dir))
	expect.ErrorSays(t, out.Send(t.Context(), batch), "still there")
	expect.NoError(t, os.Mkdir(dir, 0o700))
	expect.NoError(t, out.Send(t.Context(), batch))
	wantBatch(t, dir)
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	expect.NoError(t, os.Mkdir(filepath.Join(dir, "logs-1.jsonl"), 0o700))
	expect.ErrorSays(t, open(t, dir).Send(t.Context(), batch), "writing batch logs-1")
	wantFiles(t, dir)
}

func TestAnIDCannotNameAFileElsewhere(t *testing.T) {
	dir := t.TempDir()
	out := open(t, filepath.Join(dir, "out"))
	for _, id := range []string{"", "../up", `..\up`, "a\n"} {
		expect.ErrorSays(t, out.Send(t.Context(), jobs.Batch{ID: id, Lines: batch.Lines}), "cannot name a file")
	}
	wantFiles(t, dir)
}

func TestNothingIsWrittenAfterTheContextHasEnded(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := open(t, dir).Send(ctx, batch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, dir)
}

func TestARelativeDirectoryStaysWhereItWasAtStart(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	out := open(t, ".")
	t.Chdir(t.TempDir())
	expect.NoError(t, out.Send(t.Context(), batch))
	wantBatch(t, dir)
}
