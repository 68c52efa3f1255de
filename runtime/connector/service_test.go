package connector_test

import (
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/connector"
)

// dryRun is the command install, for an account that exists.
func dryRun(t *testing.T) string {
	me, err := user.Current()
	expect.NoError(t, err)
	return "install -dry-run -user " + strings.ReplaceAll(me.Username, " ", "")
}

func TestInstallRecordsTheAbsolutePath(t *testing.T) {
	f := newFixture(t).configure("")
	t.Chdir(f.dir)
	var out expect.SyncBuffer
	expect.Equal(t, "exit code", connector.Execute(t.Context(), "plant", f.declare, strings.Fields(dryRun(t)), &out, &out), 0)
	if !strings.Contains(out.String(), filepath.Join(f.dir, "connector.json")) {
		t.Errorf("the service lacks the path:\n%s", out.String())
	}
	files, _ := filepath.Glob("*")
	expect.Equal(t, "files", strings.Join(files, " "), "connector.json")
	expect.Equal(t, "requests", f.requests.String(), "")
}

func TestInstallValidatesAsFarAsItsVariablesAllow(t *testing.T) {
	f := newFixture(t)
	f.configure(`"Sever": {},`).want(dryRun(t), 1, "Sever: unknown key")
	f.configure(`"Server": {"Address": "127.0.0.1:0", "ConsolePassword": "short"},`).want(dryRun(t), 1, "Server.ConsolePassword")

	const variables = `"Health": {"IntervalSeconds": ${PLANT_INTERVAL}},`
	f.configure(variables+",").want(dryRun(t), 1, "line 1")
	f.configure(variables, password, "${PLANT_PASSWORD}", "ada", "$${NO_VARIABLE}")
	t.Setenv("PLANT_PASSWORD", password)
	f.want(dryRun(t), 0, "Only the syntax", "not set here: PLANT_INTERVAL.", "set PLANT_INTERVAL, PLANT_PASSWORD in ")
	t.Setenv("PLANT_INTERVAL", "-1")
	f.want(dryRun(t), 1, "Health.IntervalSeconds")
	t.Setenv("PLANT_INTERVAL", "1")
	f.want(dryRun(t), 0, "set PLANT_INTERVAL, PLANT_PASSWORD in ")
}
