package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sturdy/sturdy/generator"
)

// generation is a run of generate or check.
type generation struct {
	write bool
	// flags holds the client settings from the command line, which override the configuration file.
	flags                                generator.Config
	configFile, format, failOn, warnings string
	baseline, baselineRef                string
	stdout, stderr                       io.Writer
}

func generateCommand() *cobra.Command {
	return (&generation{write: true}).command(&cobra.Command{
		Use:   "generate [SPEC]",
		Short: "Write a client, and report how it changed",
		Long: "Generate writes the client of SPEC to --out. Without SPEC, it writes the clients in sturdy.yaml.\n" +
			"It writes only the files that changed, and nothing at all after an error.",
		Example: "  sturdy generate openapi.yaml --out internal/historian\n  sturdy generate --fail-on breaking",
	})
}

func checkCommand() *cobra.Command {
	return (&generation{}).command(&cobra.Command{
		Use:     "check [SPEC]",
		Short:   "Fail, with a diff, if generate would change anything",
		Example: "  sturdy check\n  sturdy check --baseline-ref origin/main --fail-on breaking --format markdown",
	})
}

func (g *generation) command(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if g.stdout, g.stderr = cmd.OutOrStdout(), cmd.ErrOrStderr(); len(args) > 0 {
			g.flags.Spec = args[0]
		}
		return g.run()
	}
	clientFlags(cmd, &g.flags)
	flags := cmd.Flags()
	flags.StringVar(&g.configFile, "config", "", "the configuration `file` (default "+generator.ConfigFile+", unless SPEC is given)")
	flags.StringVar(&g.baseline, "baseline", "", "compare with this lock `file` instead of the one in the client's directory")
	flags.Func("baseline-ref", "compare each client with its lock at this git `ref`, such as origin/main", func(ref string) error {
		// An unset variable in a script must not turn the comparison off.
		if g.baselineRef = ref; ref == "" {
			return errors.New("it must name a branch, a tag or a commit")
		}
		return nil
	})
	cmd.MarkFlagsMutuallyExclusive("baseline", "baseline-ref")
	choiceFlag(cmd, &g.warnings, "warnings", "whether to list one warning of each kind, or all of them", "grouped", "all")
	choiceFlag(cmd, &g.format, "format", "the report's format", generator.Formats...)
	choiceFlag(cmd, &g.failOn, "fail-on", "the changes that make the command fail without writing", "none", "breaking")
	return cmd
}

func (g *generation) run() error {
	clients, err := g.clients()
	if err != nil {
		return err
	}
	var results []*generator.Result
	for _, client := range clients {
		result, diagnostics := generator.Generate(client)
		g.printDiagnostics(diagnostics)
		results = append(results, result)
	}
	if slices.Contains(results, nil) {
		return errReported
	}
	refused := false
	for _, result := range results {
		err := g.compareWithBaseline(result)
		if d, ok := errors.AsType[*generator.Diagnostic](err); ok {
			fmt.Fprintln(g.stderr, d)
			return errReported
		} else if err != nil {
			return failed(g.stderr, err)
		}
		refused = refused || g.failOn == "breaking" && result.BreakingChanges() > 0
	}
	write := g.write && !refused
	stale := false
	for _, result := range results {
		if stale = stale || len(result.Plan.Edits)+len(result.Plan.Copies) > 0; write {
			if err := result.Plan.Apply(); err != nil {
				return failed(g.stderr, err)
			}
		} else if !g.write {
			g.printDiff(result)
		}
	}
	if err := generator.Report(g.stdout, g.format, results, write); err != nil {
		return failed(g.stderr, err)
	}
	switch {
	case refused && g.write:
		return failed(g.stderr, fmt.Errorf("%s, so nothing was written; to accept it, generate without --fail-on", whatBreaks(results)))
	case refused:
		return failed(g.stderr, errors.New(whatBreaks(results)))
	case stale && !g.write:
		return failed(g.stderr, errors.New(`the generated files are not up to date; run "sturdy generate"`))
	}
	return nil
}

// compareWithBaseline replaces the result's changes if a flag names another lock to compare with.
func (g *generation) compareWithBaseline(result *generator.Result) error {
	switch {
	case g.baseline != "":
		return result.CompareWith(g.baseline)
	case g.baselineRef != "":
		return result.CompareWithRef(g.baselineRef)
	case g.failOn == "breaking" && result.LockMissing:
		return errors.New("cannot find breaking changes without the lock; restore it, or omit --fail-on")
	}
	return nil
}

func whatBreaks(results []*generator.Result) string {
	var broken []string
	if slices.ContainsFunc(results, (*generator.Result).BreaksCallers) {
		broken = append(broken, "callers")
	}
	if slices.ContainsFunc(results, (*generator.Result).BreaksOlderServers) {
		broken = append(broken, "calls to older servers")
	}
	return "a change breaks " + strings.Join(broken, " or ")
}

func (g *generation) printDiagnostics(diagnostics []*generator.Diagnostic) {
	if g.warnings == "all" {
		diagnostics = generator.Ungrouped(diagnostics)
	}
	printDiagnostics(g.stderr, diagnostics)
}

func (g *generation) clients() ([]generator.Config, error) {
	if g.flags.Spec != "" && g.configFile == "" {
		if g.flags.Out == "" {
			return nil, errors.New("SPEC needs --out, the client's directory")
		}
		return []generator.Config{g.flags}, nil
	}
	clients, diagnostics := generator.LoadConfig(cmp.Or(g.configFile, generator.ConfigFile))
	if g.printDiagnostics(diagnostics); clients == nil {
		return nil, errReported
	}
	if len(clients) > 1 && g.flags.Spec+g.flags.Out+g.flags.Package+g.baseline != "" {
		return nil, errors.New("SPEC, --out, --package and --baseline apply to one client, and the configuration has several")
	}
	for i := range clients {
		c := &clients[i]
		c.Spec, c.Out, c.Package = cmp.Or(g.flags.Spec, c.Spec), cmp.Or(g.flags.Out, c.Out), cmp.Or(g.flags.Package, c.Package)
		*c = c.WithRefSettings(g.flags)
	}
	return clients, nil
}

// printDiff uses standard error if a program may be reading the report from standard output.
func (g *generation) printDiff(result *generator.Result) {
	w := g.stdout
	if g.format != "text" {
		w = g.stderr
	}
	for _, edit := range result.Plan.Edits {
		fmt.Fprint(w, edit.Diff(result.Plan.Dir))
	}
}
