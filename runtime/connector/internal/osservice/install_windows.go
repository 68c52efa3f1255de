package osservice

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kardianos/service"
	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc/mgr"
)

const platform, administrator = "windows-service", "an administrator"

const servicesKey = `SYSTEM\CurrentControlSet\Services\`

// Plan chooses the service's settings. The default account is the service's own virtual account, which
// has no password and shares nothing with other services. The library's default is LocalSystem.
func (d Definition) Plan() (*Plan, error) {
	d.User = cmp.Or(d.User, `NT SERVICE\`+d.Name)
	p := &Plan{User: d.User, config: d.config()}
	p.config.Option = service.KeyValue{service.OnFailure: service.OnFailureRestart, service.OnFailureDelayDuration: fmt.Sprint(restartSeconds, "s")}
	p.Text = fmt.Sprintf("Service: %s\nCommand: %s\nAccount: %s\nStart: automatic (delayed)\nRecovery: restart after %d s\n",
		d.Name, windows.ComposeCommandLine(append([]string{d.Executable}, p.config.Arguments...)), d.User, restartSeconds)
	p.Variables = `the multi-string value Environment of HKLM\` + servicesKey + d.Name + ", as lines of NAME=value"
	if !strings.EqualFold(d.User, "LocalSystem") {
		p.Commands = []string{fmt.Sprintf(`icacls "%s" /grant "%s:(OI)(CI)M"`, filepath.Dir(d.ConfigFile), d.User)}
	}
	p.Commands = append(p.Commands, "sc.exe start "+d.Name)
	return p, nil
}

// finish delays the start until the network's services run, without depending on one that a host may
// have disabled. The library can do the same, but then fails under Wine, which lacks this setting.
func finish(name string) error {
	manager, err := mgr.Connect()
	if err != nil {
		return err
	}
	defer func() { _ = manager.Disconnect() }()
	s, err := manager.OpenService(name)
	if err != nil {
		return err
	}
	defer s.Close()
	delayed := [4]byte{1} // SERVICE_DELAYED_AUTO_START_INFO is one BOOL
	err = windows.ChangeServiceConfig2(s.Handle, windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO, &delayed[0])
	if errors.Is(err, windows.ERROR_INVALID_LEVEL) {
		return nil
	}
	return err
}

func isOurs(name string) error {
	var text string
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, servicesKey+name, registry.QUERY_VALUE)
	if err == nil {
		defer key.Close()
		text, _, err = key.GetStringValue("Description")
	}
	if errors.Is(err, registry.ErrNotExist) || err == nil && text != description(name) {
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
