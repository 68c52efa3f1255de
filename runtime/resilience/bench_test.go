package resilience_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// A cannedSource responds without allocating, so that only the Transport is measured.
type cannedSource struct {
	strings.Reader
	response http.Response
	header   http.Header
}

func (c *cannedSource) Close() error { return nil }

func (c *cannedSource) RoundTrip(*http.Request) (*http.Response, error) {
	const row = `{"tag":"TT-101","time":"2026-01-01T00:00:00Z","value":21.5,"good":true}`
	c.Reset(row)
	c.response = http.Response{StatusCode: http.StatusOK, Header: c.header, ContentLength: int64(len(row)), Body: c}
	return &c.response, nil
}

func quickCall(tb testing.TB) func() {
	source := &cannedSource{header: http.Header{"Content-Type": {"application/json"}}}
	transport := open(tb, resilience.Settings{}, resilience.WithBase(source))
	req, err := http.NewRequest(http.MethodGet, fakeURL+"/tags/TT-101", nil)
	if err != nil {
		tb.Fatal(err)
	}
	return func() {
		result, err := transport.Do(req, resilience.Call{Operation: "GetTag"})
		if err != nil {
			tb.Fatal(err)
		}
		result.Release()
	}
}

func BenchmarkDo(b *testing.B) {
	call := quickCall(b)
	b.ReportAllocs()
	for b.Loop() {
		call()
	}
}
