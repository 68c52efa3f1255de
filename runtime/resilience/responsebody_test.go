package resilience_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func TestAnnouncedLengthIsTrustedOnlyAsTheBodyBearsItOut(t *testing.T) {
	const huge = 65 << 20
	text := strings.Repeat("0123456789abcdef", huge/16)
	get := func(announced int64, body string) (resilience.Result, error) {
		transport := open(t, parse(t, `"MaxErrorBodyBytes": 536870912`), resilience.WithBase(roundTripFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusBadRequest, ContentLength: announced, Body: io.NopCloser(strings.NewReader(body))}, nil
		})))
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://source.test/", nil)
		return transport.Do(req, resilience.Call{})
	}
	for _, c := range []struct {
		announced int64
		body      string
	}{{500 << 20, "cut"}, {huge, text}, {huge - 1, text[1:]}, {5, "small"}} {
		result, err := get(c.announced, c.body)
		expect.Equal(t, "error", err, nil)
		expect.Equal(t, "whole body", string(result.Body) == c.body, true)
		expect.Equal(t, "at most a byte to spare beyond 65 MiB", cap(result.Body) <= huge+1, true)
		result.Release()
	}
}
