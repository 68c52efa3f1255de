package source_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// refuses runs a call against a server under the default settings, and fails if all that
// is allocated meanwhile, freed or not, comes to 150 MB.
func refuses(t *testing.T, serve http.HandlerFunc, call func(*source.Conn) error) error {
	server := httptest.NewServer(serve)
	defer server.Close()
	defer server.CloseClientConnections() // under Wine, a blocked write may not notice that the client has gone
	cfg := source.Config{BaseURL: server.URL}
	cfg.BackoffBaseMs = new(0)
	c := open(t, cfg)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := call(c)
	runtime.ReadMemStats(&after)
	megabytes := (after.TotalAlloc - before.TotalAlloc) / 1e6
	if t.Logf("allocated %d MB", megabytes); megabytes >= 150 {
		t.Errorf("allocated %d MB", megabytes)
	}
	return err
}

func endless(media, text string) http.HandlerFunc {
	chunk := bytes.Repeat([]byte(text), 64<<10/len(text))
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", media)
		for written := 0; written < 1<<30; written += len(chunk) {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}
}

func firstError[T any](items iter.Seq2[T, error]) error {
	for _, err := range items {
		return err
	}
	return nil
}

func TestHugeErrorBodyIsCutShort(t *testing.T) {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, _ = io.WriteString(w, strings.Repeat("overload ", 1<<17))
	w.Close()
	bomb := bytes.Repeat(member.Bytes(), 15<<20/member.Len()) // several gigabytes
	for _, opts := range [][]source.CallOption{nil, {source.WithHeader("Accept-Encoding", "gzip")}} {
		err := refuses(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.WriteHeader(http.StatusInternalServerError)
			_, _ = w.Write(bomb)
		}, func(c *source.Conn) error {
			_, err := readTag(t, c, opts...)
			return err
		})
		expect.ErrorSays(t, err, "500 Internal Server Error after 4 attempts", "overload")
		expect.Equal(t, "bytes kept", len(detailsOf(err).Body), 1<<20)
	}
}

func TestEndlessLineOrEventIsRefused(t *testing.T) {
	lines := &source.Op[*noParams, iter.Seq2[tag, error]]{Method: "GET", Path: "/", Responses: []source.Response{{Status: "200", Media: "application/x-ndjson", Format: wire.FormatLines}}}
	events := &source.Op[*noParams, iter.Seq2[wire.Event[string], error]]{Method: "GET", Path: "/", Responses: []source.Response{{Status: "200", Media: "text/event-stream", Format: wire.FormatEvents}}}
	readLines := func(c *source.Conn) error { return firstError(source.Lines(t.Context(), c, lines, nil, nil)) }
	readEvents := func(c *source.Conn) error { return firstError(source.Events(t.Context(), c, events, nil, nil)) }
	for _, err := range []error{
		refuses(t, endless("application/x-ndjson", "[1,"), readLines),
		refuses(t, endless("text/event-stream", "data:"), readEvents),
		refuses(t, endless("text/event-stream", "data: "+strings.Repeat("x", 200)+"\n"), readEvents),
	} {
		if expect.ErrorSays(t, err, "MaxStreamItemBytes"); !errors.Is(err, source.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}
