package record

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/har"
)

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "traffic.har") }

func mustOpen(t *testing.T, path string, maxBytes int) *Recorder {
	t.Helper()
	r, err := Open(path, maxBytes, func(err error) { t.Errorf("warning: %v", err) })
	expect.NoError(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

// get records a GET whose response has a body, and headers given as names and values.
func get(r *Recorder, target, body string, headers ...string) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}}
	for i := 0; i < len(headers); i += 2 {
		response.Header.Add(headers[i], headers[i+1])
	}
	r.Begin(httptest.NewRequest(http.MethodGet, "http://plant.test"+target, nil), "Get").Finish(Outcome{Response: response, Body: []byte(body)})
}

func mustRead(t *testing.T, path string) []har.Exchange {
	t.Helper()
	exchanges, err := har.Read(path)
	expect.NoError(t, err)
	return exchanges
}

func pathsIn(t *testing.T, path string) (paths string) {
	t.Helper()
	for _, x := range mustRead(t, path) {
		paths += x.URL.Path
	}
	return paths
}

func TestTwoBoundedFilesAlwaysHoldTheLatestTraffic(t *testing.T) {
	const maxBytes = 4096
	path := newPath(t)
	r, all := mustOpen(t, path, maxBytes), ""
	expect.Equal(t, "a new file", pathsIn(t, path), "")
	for i := range 40 {
		get(r, fmt.Sprint("/", i), strings.Repeat("x", 20*i))
		if all += fmt.Sprint("/", i); !strings.HasSuffix(all, pathsIn(t, path)) || pathsIn(t, path) == "" {
			t.Fatalf("after %s the file has %s", all, pathsIn(t, path))
		}
	}
	older := strings.TrimSuffix(path, "har") + "old.har"
	if kept := pathsIn(t, older) + pathsIn(t, path); !strings.HasSuffix(all, kept) {
		t.Errorf("the files have %s", kept)
	}
	files, _ := os.ReadDir(filepath.Dir(path))
	expect.Equal(t, "files", len(files), 2)
	for _, file := range files {
		if info, _ := file.Info(); info.Size() > maxBytes {
			t.Errorf("%s has %d bytes", file.Name(), info.Size())
		}
	}
}

func TestEntryLargerThanTheFileLosesItsBodyAndThenItsHeaders(t *testing.T) {
	path := newPath(t)
	r := mustOpen(t, path, 4096)
	get(r, "/a", strings.Repeat("\x01", 512), "Link", strings.Repeat("x", 1000))
	x := mustRead(t, path)[0]
	expect.Equal(t, "without a body", x.Incomplete && len(x.Body) == 0 && x.Header["Link"] != nil, true)
	get(r, "/b", "", "Link", strings.Repeat("x", 5000))
	expect.Equal(t, "headers", len(mustRead(t, path)[1].Header), 0)
}

func TestNextRunContinuesAFileWhereverAWriteWasInterrupted(t *testing.T) {
	path := newPath(t)
	r := mustOpen(t, path, 1<<20)
	get(r, "/a", "{}")
	before, _ := os.ReadFile(path)
	get(r, "/b", "{}")
	expect.NoError(t, r.Close())
	after, _ := os.ReadFile(path)
	for written := range len(after) + 1 {
		torn, want := after[:written:written], "/c"
		if written >= len(before)-len(epilogue) {
			torn, want = append(torn, before[min(written, len(before)):]...), "/a/c"
		}
		if written >= len(after)-len(epilogue) {
			want = "/a/b/c"
		}
		expect.NoError(t, os.WriteFile(path, torn, 0o600))
		r := mustOpen(t, path, 1<<20)
		get(r, "/c", "")
		expect.NoError(t, r.Close())
		expect.Equal(t, fmt.Sprint("after ", written, " bytes"), pathsIn(t, path), want)
	}
}

func TestRecordersShareAFileHoweverTheySpellItsPath(t *testing.T) {
	path := newPath(t)
	t.Chdir(filepath.Dir(path))
	var group sync.WaitGroup
	for _, spelling := range []string{path, "traffic.har", "./traffic.har"} {
		r := mustOpen(t, spelling, 1<<20)
		group.Go(func() {
			defer r.Close()
			for range 50 {
				get(r, "/a", "{}")
			}
		})
	}
	group.Wait()
	expect.Equal(t, "entries", len(mustRead(t, path)), 150)
}

func TestFileThatIsDeletedStartsAfresh(t *testing.T) {
	expect.SkipUnderWine(t, "still finds a deleted file while it is open")
	path := newPath(t)
	r := mustOpen(t, path, 1<<20)
	get(r, "/a", "")
	expect.NoError(t, os.Remove(path))
	get(r, "/b", "")
	expect.Equal(t, "after a delete", pathsIn(t, path), "/b")
}

func TestFileThatIsEmptiedStartsAfresh(t *testing.T) {
	path := newPath(t)
	r := mustOpen(t, path, 1<<20)
	get(r, "/a", "")
	expect.NoError(t, r.file.handle.Truncate(0))
	get(r, "/c", "")
	expect.Equal(t, "after emptying", pathsIn(t, path), "/c")
}

func TestFileThatIsNotARecordingIsLeftAlone(t *testing.T) {
	path := newPath(t)
	expect.NoError(t, os.WriteFile(path, []byte(`{"BaseUrl": ""}`), 0o600))
	_, err := Open(path, 1<<20, nil)
	expect.ErrorSays(t, err, path, "is not a recording")
	text, _ := os.ReadFile(path)
	expect.Equal(t, "content", string(text), `{"BaseUrl": ""}`)
}
