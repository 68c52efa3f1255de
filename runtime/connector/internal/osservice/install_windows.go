package osservice

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kardianos/service"
	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc/mgr"
)

const platform, administrator = "windows-service", "an administrator"

// Plan chooses the service's settings. The default account is the service's own virtual account, which
// has no password and shares nothing with other services. The library's default is LocalSystem.
func (d Definition) Plan() (*Plan, error) {
	d.User = cmp.Or(d.User, `NT SERVICE\`+d.Name)
	p := &Plan{User: d.User, config: d.config()}
	// A delayed start comes after the network's services, without depending on any that a host may disable.
	p.config.Option = service.KeyValue{
		"DelayedAutoStart": true, service.OnFailure: service.OnFailureRestart, service.OnFailureDelayDuration: fmt.Sprint(restartSeconds, "s"),
	}
	p.Text = fmt.Sprintf("Service: %s\nCommand: %s\nAccount: %s\nStart: automatic (delayed)\nRecovery: restart after %d s\n",
		d.Name, windows.ComposeCommandLine(append([]string{d.Executable}, p.config.Arguments...)), d.User, restartSeconds)
	p.Variables = `the multi-string value Environment of HKLM\SYSTEM\CurrentControlSet\Services\` + d.Name + ", as lines of NAME=value"
	if !strings.EqualFold(d.User, "LocalSystem") {
		p.Commands = []string{fmt.Sprintf(`icacls "%s" /grant "%s:(OI)(CI)M"`, filepath.Dir(d.ConfigFile), d.User)}
	}
	p.Commands = append(p.Commands, "sc.exe start "+d.Name)
	return p, nil
}

func isOurs(name string) error {
	manager, err := mgr.Connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // nothing was changed
	s, err := manager.OpenService(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return notOurs(name)
	} else if err != nil {
		return err
	}
	defer s.Close()
	config, err := s.Config()
	if err == nil && config.Description != description(name) {
		return notOurs(name)
	}
	return err
}

func stop(s service.Service) error {
	if err := s.Stop(); !errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
		return err
	}
	return nil
}

func remove(s service.Service, _ string) error { return s.Uninstall() }
