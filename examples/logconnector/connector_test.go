package logconnector_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/examples/logconnector"
)

// open opens a copy of the sample configuration with one change. It calls no server.
func open(t *testing.T, before, after string) (dir string, err error) {
	t.Setenv("LOGS_USER", "user")
	t.Setenv("LOGS_PASSWORD", "password")
	t.Setenv("SPLUNK_TOKEN", "token")
	sample, err := os.ReadFile("connector.json")
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	path := filepath.Join(dir, "connector.json")
	text := strings.NewReplacer("integration.plant.example", "127.0.0.1:1", "splunk.plant.example:8088", "127.0.0.1:1", before,
		after).Replace(string(sample))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := logconnector.LoadConfig(path)
	if err != nil {
		return dir, err
	}
	c, err := logconnector.Open(t.Context(), cfg, slog.New(slog.DiscardHandler), func(text string) { t.Error(text) })
	if err != nil {
		return dir, err
	}
	return dir, c.Close()
}

func TestTheSampleConfigurationOpensAndKeepsItsFilesBesideIt(t *testing.T) {
	dir, err := open(t, "5m", "5m")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"connector.jobs.db", "message-logs"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Error(err)
		}
	}
}

func TestABadSettingFailsAtStartWithItsName(t *testing.T) {
	for _, c := range [][3]string{
		{`"Index"`, `"Indx"`, "Indx"},
		{`"SplitSeconds"`, `"SplitSecs"`, "Jobs.Inputs.logs.SplitSecs"},
		{`"splunk":`, `"splonk":`, "Jobs.Outputs.splonk"},
		{`"message-logs"`, `""`, "no directory"},
	} {
		if _, err := open(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v", c[1], err)
		}
	}
}

func TestAConfigurationWithAByteOrderMarkOpens(t *testing.T) {
	if _, err := open(t, "{\n  \"Source\"", "\uFEFF{\r\n  \"Source\""); err != nil {
		t.Error(err)
	}
}
