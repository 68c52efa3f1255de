package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sturdy/sturdy/generator"
)

func initCommand() *cobra.Command {
	var flags generator.Config
	var withConnector bool
	cmd := &cobra.Command{
		Use:   "init SPEC",
		Short: "Write sturdy.yaml and the go:generate file for a spec",
		Long: "Init adds the client of SPEC to sturdy.yaml, which it creates if necessary, and writes a go:generate file.\n" +
			"If the spec has broken references, init works around them with an overlay, or excludes the operations that need them.\n" +
			"Run it again to do that for a new version of the spec.\n" +
			"With --connector, it also writes a program that collects records with the client, its configuration and a test.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.Spec = args[0]
			scaffold, diagnostics := generator.Init(flags, withConnector)
			if printDiagnostics(cmd.ErrOrStderr(), diagnostics); scaffold == nil {
				return errReported
			}
			if err := scaffold.Write(); err != nil {
				return failed(cmd.ErrOrStderr(), err)
			}
			w := cmd.OutOrStdout()
			printMends(w, scaffold.Mends)
			printFiles(w, scaffold)
			printGuesses(w, "Likely health checks", scaffold.HealthChecks)
			printGuesses(w, "POSTs that seem to change nothing, and could be retried", scaffold.ReadOnlyPosts)
			printNextSteps(w, scaffold)
			return nil
		},
	}
	clientFlags(cmd, &flags)
	cmd.Flags().BoolVar(&withConnector, "connector", false, "also write main.go, connector.json and main_test.go")
	return cmd
}

func printNextSteps(w io.Writer, scaffold *generator.Scaffold) {
	c := scaffold.Connector
	if c == nil {
		fmt.Fprintln(w, `Next, run "go generate ./...".`)
		return
	}
	fmt.Fprintf(w, `The connector collects with %s. Next, run:

  %s
  go mod tidy
  go test ./...
  export %s=...
  go run . check
  go run . run    # writes the records to the folder out
`, c.Operation.Name, scaffold.GenerateCommand(), strings.Join(c.Variables, "=... "))
}

func printMends(w io.Writer, mends []*generator.Diagnostic) {
	const shown = 20
	printDiagnostics(w, mends[:min(shown, len(mends))])
	if len(mends) > shown {
		fmt.Fprintf(w, "Mended %d more. The comments in the files below describe them all.\n", len(mends)-shown)
	}
}

func printFiles(w io.Writer, scaffold *generator.Scaffold) {
	if scaffold.ConfigEdited {
		fmt.Fprintf(w, "Updated %s.\n", generator.ConfigFile)
	}
	var names []string
	for _, f := range scaffold.Files {
		names = append(names, f.Name)
	}
	if last := len(names) - 1; last > 0 {
		fmt.Fprintf(w, "Wrote %s and %s.\n", strings.Join(names[:last], ", "), names[last])
	} else if last == 0 {
		fmt.Fprintf(w, "Wrote %s.\n", names[0])
	}
}

func printGuesses(w io.Writer, what string, selectors []string) {
	const shown = 5
	if selectors == nil {
		return
	}
	list := strings.Trim(fmt.Sprintf("%q", selectors[:min(shown, len(selectors))]), "[]")
	if len(selectors) > shown {
		list += fmt.Sprintf(" and %d more", len(selectors)-shown)
	}
	fmt.Fprintf(w, "%s: %s. To mark one, uncomment its line in sturdy.yaml.\n", what, list)
}
