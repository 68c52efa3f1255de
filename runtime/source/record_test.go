package source_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/runtime/internal/pipe"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
)

// recordFrom returns a client of an in-memory server, and the file in which it records.
func recordFrom(t *testing.T, baseURL string, handle http.HandlerFunc, opts ...source.Option) (*source.Conn, string) {
	t.Helper()
	pipes, server := pipe.Listen(), &http.Server{Handler: handle}
	go server.Serve(pipes) //nolint:errcheck // it ends with the test
	cfg := source.Config{BaseURL: baseURL}
	cfg.Record = resilience.RecordSettings{File: filepath.Join(t.TempDir(), "traffic.har"), MaxBytes: new(80_000)}
	c, err := source.Connect(&source.API{Name: "plant"}, cfg, append(opts, source.WithTransport(&http.Transport{DialContext: pipes.Dial})))
	expect.NoError(t, err)
	t.Cleanup(func() {
		c.Close()
		server.Close()
	})
	return c, cfg.Record.File
}

func recorded(t *testing.T, path string) []har.Exchange {
	t.Helper()
	exchanges, err := har.Read(path)
	expect.NoError(t, err)
	return exchanges
}

func respondWithTag(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"id":"TT-1"}`)
}

func TestEveryRetryRedirectAndFailureIsRecordedBeforeTheCallReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		c, path := recordFrom(t, "http://plant.test", func(w http.ResponseWriter, r *http.Request) {
			switch requests++; requests {
			case 1:
				panic(http.ErrAbortHandler)
			case 2:
				http.Error(w, "busy", http.StatusServiceUnavailable)
			case 3:
				w.Header().Set("Location", "/moved")
				w.WriteHeader(http.StatusFound)
			case 4:
				w.Header().Set("Content-Length", "100")
			default:
				respondWithTag(w, r)
			}
		})
		_, err := readTag(t, c)
		expect.NoError(t, err)
		var got strings.Builder
		for _, x := range recorded(t, path) {
			fmt.Fprintf(&got, "%s %s %d %q %q\n", x.Operation, x.URL, x.Status, x.Body, x.Failure)
		}
		expect.Equal(t, "recording", got.String(), `GetTag http://plant.test/tags/TT-1 0 "" "broken"
GetTag http://plant.test/tags/TT-1 503 "busy\n" ""
GetTag http://plant.test/tags/TT-1 302 "" ""
GetTag http://plant.test/moved 200 "" "broken"
GetTag http://plant.test/moved 200 "{\"id\":\"TT-1\"}" ""
`)
	})
}

func TestSecretsInTheBaseURLAndInOwnHeadersAreNotRecordedWhenEchoed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, path := recordFrom(t, "http://operator:SECRET1@plant.test?code=SECRET22&api-version=2026-01-01", func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			w.Header().Set("Location", r.RequestURI)
			http.Error(w, fmt.Sprint(password, " ", r.URL.Query(), r.Header, " since 2026-01-01"), http.StatusBadRequest)
		}, source.WithHeader("X-Plant-Key", "SECRET33"))
		_, err := readTag(t, c, source.WithHeader("X-Other", "SECRET4444444444"))
		fails(t, err, "400")
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("SECRET")) || !bytes.Contains(text, []byte("since 2026-01-01")) {
			t.Errorf("the recording is %s", text)
		}
	})
}

func TestStreamIsRecordedAsItIsReadWithoutChangingIt(t *testing.T) {
	line := strings.Repeat("x", 4999) + "\n"
	for name, c := range map[string]struct {
		lines, recordedLines int
		// afterRead is what ends a stream that the server leaves open. If it is nil, the server ends it.
		afterRead func(*source.Conn, io.Closer, context.CancelFunc)
	}{
		"to its end":           {1, 1, nil},
		"beyond the limit":     {5, 2, func(*source.Conn, io.Closer, context.CancelFunc) {}},
		"open for a minute":    {1, 1, func(*source.Conn, io.Closer, context.CancelFunc) { time.Sleep(time.Minute) }},
		"closed early":         {1, 1, func(_ *source.Conn, body io.Closer, _ context.CancelFunc) { body.Close() }},
		"canceled":             {1, 1, func(_ *source.Conn, _ io.Closer, cancel context.CancelFunc) { cancel() }},
		"the client is closed": {1, 1, func(c *source.Conn, _ io.Closer, _ context.CancelFunc) { c.Close() }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sent := strings.Repeat(line, c.lines)
				conn, path := recordFrom(t, "http://plant.test", func(w http.ResponseWriter, r *http.Request) {
					fmt.Fprint(w, sent)
					if w.(http.Flusher).Flush(); c.afterRead != nil {
						<-r.Context().Done()
					}
				})
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				body, err := source.Call(ctx, conn, &download, &noParams{}, nil)
				expect.NoError(t, err)
				defer body.Close()
				var read []byte
				if c.afterRead == nil {
					read, _ = io.ReadAll(body)
				} else {
					read, _ = io.ReadAll(io.LimitReader(body, int64(len(sent))))
					c.afterRead(conn, body, cancel)
				}
				synctest.Wait()
				x := recorded(t, path)[0]
				if string(read) != sent || string(x.Body) != strings.Repeat(line, c.recordedLines) || x.Incomplete != (c.afterRead != nil) || x.Failure != "" {
					t.Errorf("read %d bytes and recorded %d; incomplete: %v; failure: %q", len(read), len(x.Body), x.Incomplete, x.Failure)
				}
			})
		})
	}
}

func TestFailingDiskFailsNoCallAndIsReported(t *testing.T) {
	expect.SkipUnderWine(t, "cannot delete a directory while a file in it is open")
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	c, path := recordFrom(t, "http://plant.test", respondWithTag)
	expect.NoError(t, os.RemoveAll(filepath.Dir(path)))
	for i := range 4 {
		if i == 3 {
			expect.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
		}
		_, err := readTag(t, c)
		expect.NoError(t, err)
	}
	expect.Equal(t, "warnings", strings.Count(log.String(), `level=WARN msg="recording failed" error="open `), 1)
	expect.Equal(t, "unrecorded", c.Source().Snapshot().Unrecorded, 3)
	text, _ := os.ReadFile(path)
	expect.Equal(t, "the gap is marked", bytes.Contains(text, []byte("could not be recorded: 3")), true)
	expect.ErrorSays(t, c.Close(), "could not be recorded: 3")
}

func TestRecordFileIsBesideTheConnectionFileAndMustOpen(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "connection.json")
	expect.NoError(t, os.WriteFile(path, []byte(`{"BaseUrl": "http://plant.test", "VForge.Http": {"Record": {"File": "missing/a.har"}}}`), 0o600))
	cfg, err := source.LoadConfig(path)
	expect.NoError(t, err)
	expect.Equal(t, "file", cfg.Record.File, filepath.Join(directory, "missing", "a.har"))
	_, err = source.Open(cfg)
	expect.ErrorSays(t, err, "Record.File: ", filepath.Join(directory, "missing"))
}

func TestRecordOutsideTheBlockIsTheConnectorsOwnUnlessItNamesAHARFile(t *testing.T) {
	for text, want := range map[string]string{
		`"Record": true`: "",
		`"Settings": {"Record": {"File": "rows.csv", "MaxBytes": 5}}`: "",
		`"Record": {"File": "a.har"}`:                                 "Record: this setting belongs inside",
		`"Http": {"Record": {"File": "a.har"}}`:                       "Http.Record.File: this setting belongs inside",
		`"VForge.Http": {"Record.File": "a", "Record.MaxBytes": 5}`:   "Record.MaxBytes: 5 is out of range",
	} {
		_, err := source.ParseConfig([]byte(`{"BaseUrl": "http://plant.test", ` + text + `}`))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
