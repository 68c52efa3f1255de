package osservice

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestUnitIsOneThatSystemdAccepts(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "100% plant")
	expect.NoError(t, os.WriteFile(program, nil, 0o700))
	plan, err := Definition{Name: "plant", Executable: program, ConfigFile: "/srv/north %h/connector.json", User: "daemon"}.Plan()
	expect.NoError(t, err)
	for _, line := range []string{
		`ExecStart="` + dir + `/100%% plant" run -config "/srv/north %%h/connector.json"`, "User=daemon", "Restart=always", "RestartSec=5",
		"StartLimitIntervalSec=0", "Wants=network-online.target", "After=network-online.target", "EnvironmentFile=-/etc/default/plant",
	} {
		expect.Equal(t, "the unit has "+line, strings.Contains(plan.Text, "\n"+line+"\n"), true)
	}
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	unit := filepath.Join(dir, "plant.service")
	expect.NoError(t, os.WriteFile(unit, []byte(plan.Text), 0o644))
	// It only warns of a key that it does not know.
	if out, err := exec.Command("systemd-analyze", "verify", unit).CombinedOutput(); err != nil || strings.Contains(string(out), "plant.service") {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}
}

func TestPathThatAUnitWouldChangeIsRefused(t *testing.T) {
	for _, path := range []string{"/a\nUser=root", `/a"b`, `/a\b`, "/$HOME", "/{{Name}}", "/\xff"} {
		_, err := Definition{Name: "plant", Executable: "/bin/plant", ConfigFile: path, User: "daemon"}.Plan()
		expect.ErrorSays(t, err, "cannot be written in a systemd unit")
	}
}

func TestServiceRunsAsRootOnlyIfAsked(t *testing.T) {
	d := Definition{Name: "plant", Executable: "/bin/plant", ConfigFile: "/connector.json"}
	_, err := d.Plan()
	expect.ErrorSays(t, err, "belongs to root", "-user")
	d.User = "no-such-account"
	_, err = d.Plan()
	expect.ErrorSays(t, err, "useradd --system no-such-account")
	d.User = "root"
	_, err = d.Plan()
	expect.NoError(t, err)
}

func TestDefaultAccountOwnsTheDirectory(t *testing.T) {
	dir := t.TempDir()
	owner, err := user.Current()
	if os.Geteuid() == 0 {
		expect.NoError(t, os.Chown(dir, 1, -1))
		owner, err = user.LookupId("1")
	}
	expect.NoError(t, err)
	plan, err := Definition{Name: "plant", Executable: "/bin/plant", ConfigFile: filepath.Join(dir, "connector.json")}.Plan()
	expect.NoError(t, err)
	expect.Equal(t, "the unit names the owner", strings.Contains(plan.Text, "\nUser="+owner.Username+"\n"), true)
}
