package connector

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/connector/internal/configfile"
	"github.com/sturdy/sturdy/runtime/connector/internal/osservice"
)

// runAnywhere is the command run, in a terminal or as a service.
func (p *program) runAnywhere(ctx context.Context) error {
	crashFile := strings.TrimSuffix(p.configPath, filepath.Ext(p.configPath)) + ".crash.log"
	return osservice.Run(ctx, p.name, crashFile, func(ctx context.Context, log io.Writer) error {
		if log == nil {
			return p.run(ctx)
		}
		p.stderr = p.secrets.Writer(log)
		if err := p.run(ctx); err != nil {
			// The process may be ended as soon as the service has stopped.
			fmt.Fprintln(p.stderr, configfile.Prefix(p.name+": ", err))
			return errReported
		}
		return nil
	})
}

func (p *program) installFlags(f *flag.FlagSet) {
	f.StringVar(&p.user, "user", "", "the `account` of the service; by default the owner of the configuration's directory, or on Windows NT SERVICE\\"+p.name)
	f.BoolVar(&p.dryRun, "dry-run", false, "print the service, and install nothing")
}

var goRunDirectory = regexp.MustCompile(`[/\\]go-build\d*[/\\]`)

// install is the command install.
func (p *program) install(context.Context) error {
	variables, err := p.validateForService()
	if err != nil {
		return err
	}
	d := osservice.Definition{Name: p.name, User: p.user}
	if d.ConfigFile, err = filepath.Abs(p.configPath); err != nil {
		return err
	}
	if d.Executable, err = os.Executable(); err != nil {
		return err
	}
	plan, err := d.Plan()
	switch {
	case err != nil:
		return err
	case p.dryRun:
		fmt.Fprint(p.stdout, plan.Text)
	case goRunDirectory.MatchString(d.Executable):
		return errors.New(`the program is a temporary file of "go run"; build it, copy it to where it will stay, and run install from there`)
	default:
		if err := plan.Install(); err != nil {
			return err
		}
		fmt.Fprintf(p.stdout, "Installed the service %s, which runs as %s and starts at boot. To start it now, run:\n  %s\n",
			p.name, plan.User, strings.Join(plan.Commands, "\n  "))
	}
	if len(variables) > 0 {
		fmt.Fprintf(p.stderr, "A service does not get your environment. Before it starts, set %s in %s.\n", strings.Join(variables, ", "), plan.Variables)
	}
	return nil
}

// validateForService checks the file as far as the installer's environment allows, and returns the
// variables that it uses.
func (p *program) validateForService() (variables []string, err error) {
	if variables, err = configfile.Variables(p.configPath); err != nil {
		return nil, err
	}
	unset := slices.DeleteFunc(slices.Clone(variables), func(name string) bool {
		_, isSet := os.LookupEnv(name)
		return isSet
	})
	if len(unset) > 0 {
		fmt.Fprintf(p.stderr, "Only the syntax of %s was checked, because these variables are not set here: %s.\n", p.configPath, strings.Join(unset, ", "))
		return variables, nil
	}
	c := &Connector{}
	return variables, p.withConnector(c, func() error {
		_, err := checkServer(c.file.Server)
		return configfile.Prefix(p.configPath+": ", err)
	})
}

// uninstall is the command uninstall.
func (p *program) uninstall(context.Context) error {
	if err := osservice.Uninstall(p.name); err != nil {
		return err
	}
	fmt.Fprintf(p.stdout, "Removed the service %s. Its configuration, store and output are kept.\n", p.name)
	return nil
}
