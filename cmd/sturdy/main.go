// Command sturdy generates resilient Go clients from OpenAPI specs. It handles flags, printing and
// exit codes, and imports package generator for everything else.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/sturdy/sturdy/generator"

	// "go get -tool" records only the modules that this command needs. This import makes sure that
	// they include the modules that a generated client needs.
	_ "github.com/sturdy/sturdy/runtime/source"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// errReported ends a command that has already printed its error. Any other error is a usage error.
var errReported = errors.New("failed")

func main() {
	// A run is short, and most of its memory stays in use until the end. At the default setting,
	// the garbage collector would scan the same trees many times and free little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "sturdy",
		Short:         "sturdy generates resilient Go clients from OpenAPI specs and OData $metadata",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			fmt.Fprintln(stderr, cmd.UsageString())
			return errors.New("a command is needed")
		},
	}
	root.SetVersionTemplate("sturdy {{.Version}}\n")
	root.AddCommand(generateCommand(), checkCommand(), initCommand(), probeCommand(), &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of sturdy.yaml, for editors", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprint(stdout, generator.ConfigSchema()) },
	}, &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprintln(stdout, "sturdy", version()) },
	})
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailure
	}
	fmt.Fprintf(stderr, "sturdy: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
	return exitUsage
}

func printDiagnostics(w io.Writer, diagnostics []*generator.Diagnostic) {
	for _, d := range diagnostics {
		fmt.Fprintln(w, d)
	}
}

func failed(w io.Writer, err error) error {
	fmt.Fprintln(w, "sturdy:", err)
	return errReported
}

// release is set by "make dist".
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
