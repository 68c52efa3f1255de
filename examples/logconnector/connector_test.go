package logconnector_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/examples/logconnector"
	"github.com/sturdy/sturdy/examples/logsim"
	"github.com/sturdy/sturdy/runtime/connector"
)

func TestTheSampleConfigurationPassesTheCheck(t *testing.T) {
	t.Setenv("LOGS_USER", "user")
	t.Setenv("LOGS_PASSWORD", "password")
	t.Setenv("SPLUNK_TOKEN", "token")
	service := httptest.NewServer(&logsim.Service{Start: time.Now().Add(-time.Hour), Interval: time.Second, PageSize: 10})
	defer service.Close()
	splunk := httptest.NewServer(&logsim.Collector{Token: "token"})
	defer splunk.Close()
	sample, err := os.ReadFile("connector.json")
	if err != nil {
		t.Fatal(err)
	}
	local := strings.NewReplacer("https://integration.plant.example/api/v1", service.URL, "https://splunk.plant.example:8088", splunk.URL)
	text, path := local.Replace(string(sample)), filepath.Join(t.TempDir(), "connector.json")
	if strings.Contains(text, "https:") {
		t.Fatalf("the sample names a host that the test has not replaced:\n%s", text)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}

	var out strings.Builder
	code := connector.Execute(t.Context(), logconnector.Name, logconnector.Declare, []string{"check", "-config", path}, &out, &out)
	if code != 0 || strings.Count(out.String(), "credentials: accepted") != 2 {
		t.Errorf("got the exit code %d, and:\n%s", code, &out)
	}
}
