package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/runtime/source"
)

// probing is a run of the probe command.
type probing struct {
	options                                      generator.ProbeOptions
	spec, configFile, client, connection, format string
	params                                       []string
	write                                        bool
}

func probeCommand() *cobra.Command {
	p := &probing{options: generator.ProbeOptions{Getenv: os.Getenv}}
	cmd := &cobra.Command{
		Use:   "probe [SPEC]",
		Short: "Compare a real server with the spec, and correct the client",
		Long: `Probe checks a server's responses with the client's own decoder. It calls the server in --connection,
sending only GET and HEAD requests, or it reads the responses in --har. It exits with 1 if the client would fail.

Credentials come from the environment: STURDY_USER and STURDY_PASSWORD (with STURDY_AUTH=ntlm for Windows),
STURDY_TOKEN, STURDY_API_KEY, STURDY_HEADER ("Name: value"), or STURDY_CLIENT_ID, STURDY_CLIENT_SECRET,
STURDY_TOKEN_URL and STURDY_SCOPES.`,
		Example: "  sturdy probe --connection plant.json\n  sturdy probe --har traffic.har --write",
		Args:    cobra.MaximumNArgs(1),
		RunE:    p.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&p.connection, "connection", "", "the connection `file`, with the server's BaseUrl")
	flags.StringArrayVar(&p.options.HAR, "har", nil, "check the responses in this HAR `file`, and call no server")
	flags.BoolVar(&p.write, "write", false, "add the corrections to the configuration file")
	flags.StringArrayVar(&p.params, "param", nil, "a value for a parameter, as `NAME=VALUE` or OPERATION.NAME=VALUE")
	flags.StringArrayVar(&p.options.Operations, "operation", nil, "also call the operation with this `name`, though it is not a GET or a HEAD")
	flags.StringArrayVar(&p.options.Skip, "skip", nil, "do not call the operation with this `name`")
	flags.StringVar(&p.configFile, "config", "", "the configuration `file` (default "+generator.ConfigFile+", unless SPEC is given)")
	flags.StringVar(&p.client, "client", "", "which client of the configuration to probe, by its package `name` or its out")
	choiceFlag(cmd, &p.format, "format", "the report's format", "text", "json")
	return cmd
}

func (p *probing) run(cmd *cobra.Command, args []string) error {
	stderr := cmd.ErrOrStderr()
	if err := p.readFlags(args); err != nil {
		return err
	}
	cfg, index, err := p.chooseClient(stderr)
	if err != nil {
		return err
	}
	if p.connection != "" {
		if p.options.Connection, err = source.LoadConfig(p.connection); err != nil {
			return failed(stderr, err)
		}
	}
	if p.write { // a field that the connection lets be missing needs a correction all the same
		p.options.Connection.OptionalFields = nil
	}
	report, diagnostics, err := generator.Probe(cmd.Context(), cfg, p.options)
	if printDiagnostics(stderr, diagnostics); err != nil {
		return failed(stderr, err)
	} else if report == nil {
		return errReported
	}
	var writtenTo string
	var writeErr error
	if p.write {
		if writeErr = generator.WriteCorrections(p.configFile, index, report); writeErr == nil {
			writtenTo = p.configFile
		}
	}
	switch err := cmp.Or(generator.ReportProbe(cmd.OutOrStdout(), p.format, report, writtenTo), writeErr); {
	case err != nil:
		return failed(stderr, err)
	case report.Responses == 0:
		return failed(stderr, errors.New("no successful response could be checked"))
	case report.Fails(p.write):
		return failed(stderr, errors.New("the client would fail against this server"))
	}
	return nil
}

func (p *probing) readFlags(args []string) error {
	if len(args) > 0 {
		p.spec = args[0]
	} else if p.configFile == "" {
		p.configFile = generator.ConfigFile
	}
	switch {
	case p.connection == "" && p.options.HAR == nil:
		return errors.New("name a server with --connection FILE, or a recording with --har FILE")
	case p.options.HAR != nil && len(p.params)+len(p.options.Operations)+len(p.options.Skip) > 0:
		return errors.New("--param, --operation and --skip apply to a live server, and not to --har")
	case p.write && p.configFile == "":
		return errors.New(`--write needs a configuration file; run "sturdy init SPEC" first, and then leave SPEC out`)
	}
	p.options.Params = map[string]string{}
	for _, param := range p.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return fmt.Errorf("--param %q is not NAME=VALUE", param)
		}
		p.options.Params[name] = value
	}
	return nil
}

// chooseClient returns the client to probe, and its index in the configuration file.
func (p *probing) chooseClient(stderr io.Writer) (generator.Config, int, error) {
	if p.configFile == "" {
		return generator.Config{Spec: p.spec, Out: "api"}, 0, nil
	}
	clients, diagnostics := generator.LoadConfig(p.configFile)
	if printDiagnostics(stderr, diagnostics); clients == nil {
		return generator.Config{}, 0, errReported
	}
	var names []string
	for i, c := range clients {
		names = append(names, cmp.Or(c.Package, filepath.Base(c.Out)))
		if p.client == "" && len(clients) == 1 || p.client != "" && (p.client == names[i] || filepath.Clean(p.client) == c.Out) {
			c.Spec = cmp.Or(p.spec, c.Spec)
			return c, i, nil
		}
	}
	return generator.Config{}, 0, fmt.Errorf("choose one of the clients with --client: %s", strings.Join(names, ", "))
}
