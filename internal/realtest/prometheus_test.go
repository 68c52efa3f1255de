//go:build real && unix

package realtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
)

const prometheusSettings = `global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [alerts.yml]
scrape_configs:
  - job_name: connector
    static_configs: [{targets: [%q]}]
`

// A prometheusServer scrapes one connector, and evaluates the alert rules that sturdy ships.
type prometheusServer struct {
	t   *testing.T
	url string
}

func startPrometheus(t *testing.T, target string) prometheusServer {
	server, address := servers.New(t, "prometheus"), "127.0.0.1:"+servers.FreePorts(t, 1)[0]
	server.WriteFile("alerts.yml", readFile(t, "runtime/connector/alerts.yml"))
	settings := server.WriteFile("prometheus.yml", fmt.Appendf(nil, prometheusSettings, target))
	server.Start("http://"+address+"/-/ready", "--config.file", settings, "--storage.tsdb.path", "data", "--web.listen-address", address)
	return prometheusServer{t, "http://" + address}
}

// finds reports whether a query returns any series.
func (p prometheusServer) finds(query string) bool {
	p.t.Helper()
	response, err := http.PostForm(p.url+"/api/v1/query", url.Values{"query": {query}})
	check(p.t, err)
	defer response.Body.Close()
	var body struct {
		Error string
		Data  struct{ Result []any }
	}
	check(p.t, json.NewDecoder(response.Body).Decode(&body))
	expect.Equal(p.t, "the error of "+query, body.Error, "")
	return len(body.Data.Result) > 0
}

// readFile takes a path from the module's root.
func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(fromRoot(path))
	check(t, err)
	return data
}
