//go:build !windows

package osservice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/kardianos/service"
)

const platform, administrator = "linux-systemd", "root"

// The library's own unit waits 120 s before a restart, and does not wait for the network.
const unitFormat = `[Unit]
Description=%s
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart="%s" run -config "%s"
User=%s
EnvironmentFile=-%s
Restart=always
RestartSec=%d
TimeoutStopSec=30
NoNewPrivileges=yes
UMask=0027

[Install]
WantedBy=multi-user.target
`

func unitFile(name string) string { return "/etc/systemd/system/" + name + ".service" }

// Plan writes the unit. The default account is the owner of the configuration's directory, since the
// store is created there.
func (d Definition) Plan() (_ *Plan, err error) {
	if d.User == "" {
		d.User, err = ownerOf(filepath.Dir(d.ConfigFile), d.Name)
	} else if _, err = user.Lookup(d.User); err != nil {
		err = fmt.Errorf("-user: %w; create it with: useradd --system %s", err, d.User)
	}
	if err != nil {
		return nil, err
	}
	for _, text := range []string{d.Name, d.Executable, d.ConfigFile, d.User} {
		// systemd refuses or expands these in a command, and the library expands "{{".
		if strings.ContainsAny(text, `"'\${`) || strings.ContainsFunc(text, unicode.IsControl) || !utf8.ValidString(text) {
			return nil, fmt.Errorf("%q cannot be written in a systemd unit; choose a name without quotes, control characters, \\, $ and {", text)
		}
	}
	// The file is not beside the configuration, where the service could replace what root reads for it.
	variables, escape := "/etc/default/"+d.Name, strings.NewReplacer("%", "%%").Replace
	p := &Plan{
		Text: fmt.Sprintf(unitFormat, description(d.Name), escape(d.Executable), escape(d.ConfigFile), escape(d.User), variables, restartSeconds),
		User: d.User, Variables: variables + ", as lines of NAME=value, with the mode 600",
		Commands: []string{"systemctl start " + d.Name}, config: d.config(),
	}
	p.config.Option = service.KeyValue{"SystemdScript": p.Text}
	return p, nil
}

func ownerOf(dir, name string) (string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Uid == 0 {
		return "", fmt.Errorf("%[1]s belongs to root, and the service would run as its owner; name an account with -user, or run: "+
			"useradd --system %[2]s && chown %[2]s: %[1]q", dir, name)
	}
	id := strconv.FormatUint(uint64(stat.Uid), 10)
	if owner, err := user.LookupId(id); err == nil {
		return owner.Username, nil
	}
	return id, nil // without cgo, Go does not see the accounts of a directory server, but systemd does
}

// finish has nothing to add to the unit.
func finish(string) error { return nil }

func isOurs(name string) error {
	unit, err := os.ReadFile(unitFile(name))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !strings.Contains(string(unit), description(name)) {
		return notOurs(name)
	}
	return err
}

func stop(s service.Service) error {
	if os.Geteuid() != 0 {
		return fs.ErrPermission // the library drops what systemctl says
	}
	return s.Stop()
}

// remove deletes the unit even if systemctl fails, which the library does not.
func remove(s service.Service, name string) error {
	err := s.Uninstall()
	if err != nil {
		_ = os.Remove(unitFile(name)) // the first error says more
	}
	return err
}

// Run calls run, and returns its error. systemd needs no more than signals and standard error.
func Run(ctx context.Context, _, _ string, run func(ctx context.Context, log io.Writer) error) error {
	return run(ctx, nil)
}
