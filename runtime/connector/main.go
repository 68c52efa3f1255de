package connector

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/sturdy/sturdy/runtime/connector/internal/configfile"
	"github.com/sturdy/sturdy/runtime/connector/internal/metrics"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/source"
)

// Main runs the command that the program's arguments name, and exits. name follows the rule of
// [jobs.Connector], and is also the name of the service.
//
// declare gets the object "Settings" of the configuration file. It declares the connector's sources and
// inputs, and any outputs of its own. Every command but version calls it, so it must not call a source.
func Main[S any](name string, declare func(*Connector, S) error) {
	// The first signal lets running jobs finish. A second ends the process, which loses nothing either.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Execute(ctx, name, declare, os.Args[1:], os.Stdout, os.Stderr))
}

// Execute is [Main] for tests. It stops when ctx ends, and returns the exit code: 0 for success, 1 for
// a failure, and 2 for wrong arguments.
func Execute[S any](ctx context.Context, name string, declare func(*Connector, S) error, args []string, stdout, stderr io.Writer) int {
	var settings S
	secrets := &configfile.Secrets{}
	p := &program{
		name: name, settings: &settings, declare: func(c *Connector) error { return declare(c, settings) },
		secrets: secrets, stdout: secrets.Writer(stdout), stderr: secrets.Writer(stderr),
	}
	return p.execute(ctx, args)
}

// A program is one execution of a connector's command.
type program struct {
	name string
	// settings points to where declare takes its settings from.
	settings       any
	declare        func(*Connector) error
	secrets        *configfile.Secrets
	stdout, stderr io.Writer

	configPath string
	asJSON     bool
	user       string
	dryRun     bool
}

type command struct {
	name, help string
	run        func(*program, context.Context) error
	// flags, if set, adds the flags that only this command has.
	flags func(*program, *flag.FlagSet)
}

var commands = []command{
	{name: "run", help: "Collect and send, until told to stop", run: (*program).runAnywhere},
	{name: "check", help: "Validate the configuration, and try the store and each source", run: (*program).check},
	{name: "status", help: "Show the state of the sources, inputs and outputs", run: (*program).status, flags: func(p *program, f *flag.FlagSet) {
		f.BoolVar(&p.asJSON, "json", false, "print JSON")
	}},
	{name: "install", help: "Install the connector as a service of systemd or Windows", run: (*program).install, flags: (*program).installFlags},
	{name: "uninstall", help: "Stop and remove the service", run: (*program).uninstall},
	{name: "version", help: "Show the versions of the program, sturdy and Go", run: (*program).version},
}

// errReported is the error of a command that has already said what is wrong.
var errReported = errors.New("reported")

func (p *program) execute(ctx context.Context, args []string) int {
	if len(args) == 1 && slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		p.usage(p.stdout)
		return 0
	}
	i := slices.IndexFunc(commands, func(c command) bool { return len(args) > 0 && c.name == args[0] })
	if i < 0 {
		p.usage(p.stderr)
		return 2
	}
	flags := flag.NewFlagSet(p.name+" "+args[0], flag.ContinueOnError)
	flags.SetOutput(p.stderr)
	flags.StringVar(&p.configPath, "config", "connector.json", "the configuration `file`")
	if commands[i].flags != nil {
		commands[i].flags(p, flags)
	}
	switch err := flags.Parse(args[1:]); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() > 0:
		fmt.Fprintf(p.stderr, "%s: unexpected argument %q; name the configuration file with -config\n", p.name, flags.Arg(0))
		return 2
	}
	err := commands[i].run(p, ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(p.stderr, configfile.Prefix(p.name+": ", err))
	}
	return 1
}

func (p *program) usage(w io.Writer) {
	fmt.Fprintf(w, "Usage: %s COMMAND [-config FILE]\n\nCommands:\n", p.name)
	for _, c := range commands {
		fmt.Fprintf(w, "  %-10s %s\n", c.name, c.help)
	}
	fmt.Fprintln(w, "\nThe configuration file is connector.json by default.")
}

// withConnector reads the configuration, has c declared, and calls use. Only a running connector logs.
func (p *program) withConnector(c *Connector, use func() error) (err error) {
	if c.file, err = configfile.Load(p.configPath, p.settings, p.secrets); err != nil {
		return err
	}
	level, _ := c.file.Log.ParseLevel() // Load has checked it
	switch options := (&slog.HandlerOptions{Level: level}); {
	case !c.running:
		c.log = slog.New(slog.DiscardHandler)
	case c.file.Log.Format == "json":
		c.log = slog.New(slog.NewJSONHandler(p.stderr, options))
	default:
		c.log = slog.New(slog.NewTextHandler(p.stderr, options))
	}
	if c.metrics, err = metrics.New(p.name); err != nil {
		return err
	}
	c.jobs = jobs.Connector{Name: p.name, Logger: c.log, HideSecrets: p.secrets.Hide, Sources: map[string]*source.Source{}}
	defer func() { err = errors.Join(err, c.close()) }()
	if err = p.declare(c); err == nil {
		err = c.finish()
	}
	if err != nil {
		return configfile.Prefix(p.configPath+": ", err)
	}
	return use()
}
