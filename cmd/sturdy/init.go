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
	cmd := &cobra.Command{
		Use:   "init SPEC",
		Short: "Write sturdy.yaml and the go:generate file for a spec",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.Spec = args[0]
			scaffold, diagnostics := generator.Init(flags)
			if printDiagnostics(cmd.ErrOrStderr(), diagnostics); scaffold == nil {
				return errReported
			}
			if err := scaffold.Write(); err != nil {
				return failed(cmd.ErrOrStderr(), err)
			}
			w := cmd.OutOrStdout()
			fmt.Fprintf(w, "Wrote %s and %s.\n", scaffold.Files[0].Name, scaffold.Files[1].Name)
			printGuesses(w, "Likely health checks", scaffold.HealthChecks)
			printGuesses(w, "POSTs that seem to change nothing, and could be retried", scaffold.ReadOnlyPosts)
			fmt.Fprintln(w, `Next, run "go generate ./...".`)
			return nil
		},
	}
	clientFlags(cmd, &flags)
	return cmd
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
