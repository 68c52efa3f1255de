package source_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/source"
)

func onLoopback(t *testing.T, serve http.HandlerFunc) *source.Conn {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	cfg := source.Config{BaseURL: server.URL}
	cfg.BackoffBaseMs, cfg.MaxResponseBytes = new(1), new(1000)
	c, err := source.Connect(&source.API{}, cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func TestUploadWhoseReaderStallsEndsWithItsContext(t *testing.T) {
	type params struct {
		Body io.Reader `body:"application/octet-stream,binary"`
	}
	c := onLoopback(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	stalled, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := source.Do(ctx, c, &source.Op[*params, source.NoContent]{Method: "PUT", Path: "/"}, &params{stalled}, nil)
	if held := c.Source().Snapshot().InFlight; !errors.Is(err, context.DeadlineExceeded) || held != 0 {
		t.Errorf("got %v, with %d slots held", err, held)
	}
}

func TestCutBodyWithNeitherLengthNorChunksIsRetried(t *testing.T) {
	var seen atomic.Int32
	c := onLoopback(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		const response = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n" + `{"id":"whole"}`
		_, _ = io.WriteString(conn, response[:min(len(response), len(response)-8+4*int(seen.Add(1)))])
	})
	if got, err := readTag(t, c); err != nil || got.ID != "whole" || seen.Load() != 2 {
		t.Errorf("got %v, %v after %d requests", got, err, seen.Load())
	}
}

func TestContentEncodingIsUndoneOrRefused(t *testing.T) {
	serving := func(encoding, text string) *source.Conn {
		var body bytes.Buffer
		var w io.WriteCloser = gzip.NewWriter(&body)
		if encoding == "deflate" {
			w = zlib.NewWriter(&body)
		}
		_, _ = io.WriteString(w, text)
		w.Close()
		return onLoopback(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			_, _ = w.Write(body.Bytes())
		})
	}
	const text = `{"id":"a"}`
	asked := source.WithHeader("Accept-Encoding", "gzip") // which keeps net/http from undoing it
	for _, encoding := range []string{"gzip", "x-gzip", "deflate"} {
		c := serving(encoding, text)
		if got, err := readTag(t, c, asked); err != nil || got.ID != "a" {
			t.Errorf("%s: got %v, %v", encoding, got, err)
		}
		body, err := source.Call(t.Context(), c, &download, nil, []source.CallOption{asked})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(body); errors.Join(err, body.Close()) != nil || string(got) != text {
			t.Errorf("%s: downloaded %q, %v", encoding, got, err)
		}
	}
	_, err := source.Call(t.Context(), serving("br", text), &download, nil, nil)
	fails(t, err, `Content-Encoding "br"`)
	if _, err = readTag(t, serving("deflate", strings.Repeat(" ", 5000))); !errors.Is(err, source.ErrTooLarge) {
		t.Errorf("a body that grows past the limit gave %v", err)
	}
}

func TestWriteWhoseKeyWasBlankedIsNotRepeated(t *testing.T) {
	type params struct {
		Key *string `header:"Idempotency-Key,idempotency"`
	}
	n := answering(500, "")
	op := &source.Op[*params, source.NoContent]{Method: "POST", Path: "/"}
	err := source.Do(t.Context(), connect(t, n), op, nil, []source.CallOption{source.WithHeader("Idempotency-Key", "")})
	if !errors.Is(err, source.ErrOutcomeUnknown) || len(n.seen) != 1 {
		t.Errorf("got %v after %d requests", err, len(n.seen))
	}
}
