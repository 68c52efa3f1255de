//go:build real && unix

package realtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/sturdy/sturdy/generated/messagelogs"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestEachAlertFiresForItsCauseAndNoneForAHealthyConnector(t *testing.T) {
	rules, cases := readFile(t, "runtime/connector/alerts.yml"), readFile(t, "runtime/connector/alerts_test.yml")
	promtool := servers.New(t, "promtool")
	promtool.Run("check", "rules", "--lint-fatal", promtool.WriteFile("alerts.yml", rules))
	promtool.Run("test", "rules", promtool.WriteFile("alerts_test.yml", cases))
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllSubmatch(rules, -1) {
		if !regexp.MustCompile(`alertname: ` + string(alert[1]) + `\s+exp_alerts:\s+- `).Match(cases) {
			t.Errorf("no case makes %s fire", alert[1])
		}
	}
}

func TestEveryMetricAndLabelOfTheAlertsAndTheReferenceIsServed(t *testing.T) {
	served := scrapeKeyedConnector(t)
	for _, file := range []string{"runtime/connector/alerts.yml", "runtime/connector/alerts_test.yml", "docs/reference/connector.md"} {
		names := regexp.MustCompile(`\bsturdy_\w+`).FindAll(readFile(t, file), -1)
		expect.Equal(t, file+" names metrics", len(names) > 0, true)
		for _, name := range names {
			if !regexp.MustCompile(fmt.Sprintf(`(?m)^%[1]s[{ ]|[{,]%[1]s="`, name)).Match(served) {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
}

// scrapeKeyedConnector returns the metrics of a connector with a source, a keyed input and an output.
func scrapeKeyedConnector(t *testing.T) (metrics []byte) {
	source := httptest.NewServer(http.NotFoundHandler())
	defer source.Close()
	path, address := filepath.Join(t.TempDir(), "connector.json"), "127.0.0.1:"+servers.FreePorts(t, 1)[0]
	check(t, os.WriteFile(path, fmt.Appendf(nil, `{"Sources": {"logs": {"BaseUrl": %q}}, "Server": {"Address": %q},
		"Outputs": {"files": {"Type": "jsonl", "Folder": "out"}}}`, source.URL, address), 0o600))
	declare := func(c *connector.Connector, _ struct{}) error {
		c.Input(jobs.KeyedTimeInput("tags", "1m", func(context.Context) ([]string, error) { return []string{"TT-1"}, nil },
			func(context.Context, []string, time.Time, time.Time, jobs.Emit[int]) error { return nil }))
		_, err := connector.Source(c, "logs", messagelogs.New, messagelogs.WithBasicAuth("user", "password"))
		return err
	}
	ctx, stop := context.WithCancel(t.Context())
	code := make(chan int)
	go func() {
		code <- connector.Execute(ctx, "tags", declare, []string{"run", "-config", path}, t.Output(), t.Output())
	}()
	defer func() {
		stop()
		expect.Equal(t, "the exit code", <-code, 0)
	}()
	expect.Eventually(t, "the keys are listed", func() bool {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		metrics, err = io.ReadAll(response.Body)
		return err == nil && bytes.Contains(metrics, []byte("sturdy_input_keys{"))
	})
	return metrics
}
