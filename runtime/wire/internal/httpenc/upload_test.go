package httpenc_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

const binaryBody = `body:"application/octet-stream,binary,required"`

type (
	onlySeeks struct{ io.ReadSeeker }
	onlyReads struct{ io.Reader }
	// upperFile inherits a ReadAt that disagrees with its Read.
	upperFile struct{ *os.File }
)

func (f upperFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	return copy(p, bytes.ToUpper(p[:n])), err
}

func fileWith(t *testing.T, content string) *os.File {
	t.Helper()
	name := filepath.Join(t.TempDir(), "curve.csv")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func TestSeekableUploadIsReplayedFromItsStartingPosition(t *testing.T) {
	for _, content := range []io.Reader{
		strings.NewReader("..DATA"), bytes.NewBufferString("..DATA"), fileWith(t, "..DATA"),
		onlySeeks{strings.NewReader("..DATA")}, upperFile{fileWith(t, "..data")},
	} {
		if _, err := io.CopyN(io.Discard, content, 2); err != nil {
			t.Fatal(err)
		}
		r := mustEncode(t, "/", tagged{binaryBody, content})
		expect.Equal(t, fmt.Sprintf("%T", content), drain(t, r.Body), "DATA")
		if err := r.Body.Close(); err != nil {
			t.Error(err)
		}
		wantReplay(t, r, "DATA") // which a closed file would fail
	}
}

func TestStreamIsSentOnceWithNoLength(t *testing.T) {
	pipe, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	if _, err := w.WriteString("data"); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for _, content := range []io.Reader{pipe, onlyReads{strings.NewReader("data")}} {
		r := mustEncode(t, "/", tagged{binaryBody, content})
		if r.GetBody != nil || r.ContentLength != -1 || drain(t, r.Body) != "data" {
			t.Errorf("%T gives %+v", content, r)
		}
	}
}

func TestOverlappingAttemptsEachReadTheWholeBody(t *testing.T) {
	want := strings.Repeat("0123456789", 500)
	r := mustEncode(t, "/", tagged{binaryBody, onlySeeks{strings.NewReader(want)}})
	var attempts sync.WaitGroup
	for range 4 {
		attempts.Go(func() {
			body, err := r.GetBody()
			if err == nil {
				err = iotest.TestReader(body, []byte(want))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	attempts.Wait()
}

func TestClosedAttemptReadsNoMore(t *testing.T) {
	content := strings.NewReader("data")
	r := mustEncode(t, "/", tagged{binaryBody, onlyReads{content}})
	r.Body.Close()
	if _, err := r.Body.Read(make([]byte, 4)); err == nil || content.Len() != 4 {
		t.Errorf("got %v with %d bytes left", err, content.Len())
	}
}

func TestFileThatShrinksOrFailsIsAnError(t *testing.T) {
	file := fileWith(t, "0123456789")
	r := mustEncode(t, "/", tagged{binaryBody, file})
	if err := file.Truncate(4); err != nil {
		t.Fatal(err)
	}
	_, err := io.ReadAll(r.Body)
	expect.ErrorSays(t, err, "shrank from 10 bytes to 4")

	broken := errors.New("bad sector")
	content := io.MultiReader(strings.NewReader("a"), iotest.ErrReader(broken))
	r = mustEncode(t, "/", tagged{multipartBody, map[string]wire.File{"curve": {Name: "c.csv", Content: content}}})
	if _, err = io.ReadAll(r.Body); !errors.Is(err, broken) || !strings.Contains(err.Error(), "c.csv") {
		t.Errorf("got %v", err)
	}
}

func TestFileThatGrowsIsSentAsMeasured(t *testing.T) {
	file := fileWith(t, "0123")
	r := mustEncode(t, "/", tagged{binaryBody, file})
	if _, err := file.WriteAt([]byte("45"), 4); err != nil {
		t.Fatal(err)
	}
	wantReplay(t, r, "0123")
}

type zeroes struct{}

func (zeroes) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestUploadStreamsInConstantMemory(t *testing.T) {
	const size = 256 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := mustEncode(t, "/", tagged{multipartBody, map[string]wire.File{"a": {Content: io.LimitReader(zeroes{}, size)}}})
	n, err := io.Copy(io.Discard, r.Body)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || n < size || allocated > size/16 {
		t.Errorf("sent %d bytes and allocated %d: %v", n, allocated, err)
	}
}

func TestKnownLengthReachesTheServerEvenIfZero(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, err := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, r.ContentLength, n, err)
	}))
	defer server.Close()
	for content, want := range map[string]string{"": "0 0 <nil>", "data": "4 4 <nil>"} {
		r := mustEncode(t, "/", tagged{binaryBody, fileWith(t, content)})
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, server.URL, r.Body)
		if err != nil {
			t.Fatal(err)
		}
		request.ContentLength = r.ContentLength
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		expect.Equal(t, "length and bytes", drain(t, response.Body), want)
		response.Body.Close()
	}
}
