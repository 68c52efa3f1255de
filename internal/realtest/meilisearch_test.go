//go:build real && unix

package realtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
)

// startMeilisearch returns the URL of an empty server.
func startMeilisearch(t *testing.T, key string) string {
	address := "127.0.0.1:" + servers.FreePorts(t, 1)[0]
	servers.New(t, "meilisearch").Start("http://"+address+"/health", "--http-addr", address, "--master-key", key, "--no-analytics",
		"--log-level", "WARN", "--experimental-enable-metrics")
	return "http://" + address
}

// fillMeilisearch adds two indexes with documents, and a task that fails.
func fillMeilisearch(t *testing.T, url, key string) {
	send := func(method, path, body string) string {
		req, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body))
		check(t, err)
		req.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(req)
		check(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		check(t, err)
		return string(text)
	}
	for _, index := range []string{"pumps", "valves"} {
		send(http.MethodPost, "/indexes/"+index+"/documents", `[{"id":1,"tag":"a"},{"id":2,"tag":"b"},{"id":3},{"id":4},{"id":5}]`)
	}
	send(http.MethodPost, "/indexes", `{"uid":"pumps"}`)
	expect.Eventually(t, "the tasks are done", func() bool {
		return strings.Contains(send(http.MethodGet, "/tasks?statuses=enqueued,processing", ""), `"results":[]`)
	})
}

// The published spec has two broken references, and the server sends less than the spec requires.
func TestMeilisearchWorksAfterInitAndOneProbe(t *testing.T) {
	spec, key := fromArchive(t, "servers", "meilisearch-1.5.yaml"), rand.Text()
	probed := startMeilisearch(t, key)
	fillMeilisearch(t, probed, key)
	t.Setenv("STURDY_TOKEN", key)
	t.Setenv("SUITE_KEY", key)
	t.Setenv("SUITE_PROBED_URL", probed)
	t.Setenv("SUITE_URL", startMeilisearch(t, key))

	c := client{dir: filepath.Join(root, ".cache", "realtest", "meilisearch")}
	check(t, errors.Join(os.RemoveAll(c.dir), os.MkdirAll(c.dir, 0o777), os.WriteFile(filepath.Join(c.dir, "spec.yaml"), spec, 0o666),
		os.WriteFile(filepath.Join(c.dir, "server.json"), fmt.Appendf(nil, `{"BaseUrl": %q}`, probed), 0o666)))
	c.run(t, "tool", "sturdy", "init", "spec.yaml", "--out", ".", "--package", "api")
	c.run(t, "tool", "sturdy", "probe", "--connection", "server.json", "--write")
	c.run(t, "generate", ".")
	check(t, os.CopyFS(c.dir, os.DirFS(filepath.Join(root, "internal", "realtest", "testdata", "meilisearch"))))
	c.runSuite(t)
}
