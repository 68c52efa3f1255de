package generator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

// probedURLs returns what a live probe of the paths requests from a server that always sends body.
func probedURLs(t *testing.T, paths, body string) string {
	t.Helper()
	var mu sync.Mutex
	var urls []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		urls = append(urls, r.URL.String())
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	}))
	defer server.Close()
	d := newProbeDir(t, "")
	const responses = "responses: {200: {description: ok, content: {application/json: {schema: {}}}}}"
	d.write("api.yaml", "openapi: 3.0.3\ninfo: {title: Plant, version: '1'}\npaths:\n"+strings.ReplaceAll(paths, "RESPONSES", responses))
	d.probe(generator.ProbeOptions{Connection: source.Config{BaseURL: server.URL}, Getenv: func(string) string { return "" }})
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(urls))), " ")
}

func TestLiveProbePutsNoSecretFromAResponseInAURL(t *testing.T) {
	const paths = `
  /accounts: {get: {RESPONSES}}
  /accounts/{NAME}: {get: {parameters: [{name: NAME, in: path, required: true, schema: {type: string}}], RESPONSES}}
  /usage: {get: {parameters: [{name: NAME, in: query, required: true, schema: {type: string}}], RESPONSES}}
`
	urls := func(name, value string) string {
		return probedURLs(t, strings.ReplaceAll(paths, "NAME", name), fmt.Sprintf(`[{%q:%q}]`, name, value))
	}
	const value = "0123456789abcdef0123"
	for name := range strings.FieldsSeq("password tokenId pwd passphrase accessKey sessionId jwt signature key") {
		if got := urls(name, value); strings.Contains(got, value) {
			t.Errorf("the probe sent the value of %s: %s", name, got)
		}
	}
	expect.ErrorSays(t, fmt.Errorf("%s", urls("serial", value)), "/accounts/"+value, "/usage?serial="+value)
	expect.ErrorSays(t, fmt.Errorf("%s", urls("key", "PUMP")), "/accounts/PUMP")
}

func TestLiveProbeDoesNotVaryACommandToGetAnEmptyList(t *testing.T) {
	const paths = `
  /alarms:
    get:
      parameters: [{name: action, in: query, schema: {type: string}}, {name: area, in: query, schema: {type: string}}]
      RESPONSES
`
	expect.Equal(t, "requests", probedURLs(t, paths, `[{"id":1}]`), "/alarms /alarms?area=sturdy-probe-matches-nothing")
}
