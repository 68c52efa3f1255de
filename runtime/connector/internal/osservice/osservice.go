// Package osservice installs a program as a service of systemd or Windows, and runs it under the Windows
// service manager. It imports nothing of this module.
package osservice

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/kardianos/service"
)

// A Definition describes a service. Its paths are absolute.
type Definition struct {
	Name, Executable, ConfigFile string
	// User is the account. If it is empty, [Definition.Plan] chooses one without privileges.
	User string
}

// A Plan is a service that is ready to be installed.
type Plan struct {
	// Text shows what would be installed.
	Text string
	// User is the account, and Variables says where the service's environment variables go.
	User, Variables string
	// Commands start the service once it is installed.
	Commands []string

	config service.Config
}

const restartSeconds = 5

// description also marks a service as ours. A connector may have the name of another program's service.
func description(name string) string { return name + " (sturdy connector)" }

func (d Definition) config() service.Config {
	return service.Config{
		Name: d.Name, DisplayName: d.Name, Description: description(d.Name), UserName: d.User,
		Executable: d.Executable, Arguments: []string{"run", "-config", d.ConfigFile},
	}
}

func open(config *service.Config) (service.Service, error) {
	if service.Platform() != platform {
		return nil, errors.New("a service needs systemd or Windows; have this system's service manager call the command run")
	}
	return service.New(nil, config)
}

// Install registers the service to start at boot. It does not start it.
func (p *Plan) Install() error {
	s, err := open(&p.config)
	if err != nil {
		return err
	}
	// A new unit would silently take the place of one that came with the system.
	if _, err := s.Status(); err == nil || isOurs(p.config.Name) == nil {
		return fmt.Errorf("a service named %s exists already; if it is this connector's, run uninstall first", p.config.Name)
	}
	if err = s.Install(); err == nil {
		err = finish(p.config.Name)
	}
	if err != nil && isOurs(p.config.Name) == nil {
		return errors.Join(err, remove(s, p.config.Name)) // the library leaves half of a service behind
	}
	return explain(err)
}

// Uninstall stops and removes a service that [Plan.Install] has installed.
func Uninstall(name string) error {
	s, err := open(&service.Config{Name: name})
	if err == nil {
		err = isOurs(name)
	}
	if err == nil {
		err = stop(s)
	}
	if err == nil {
		err = remove(s, name)
	}
	return explain(err)
}

func explain(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; run this command as %s", err, administrator)
	}
	return err
}

func notOurs(name string) error {
	return fmt.Errorf("no service named %s was installed by the command install", name)
}
