package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sturdy/sturdy/generator"
)

func initCommand() *cobra.Command {
	var given generator.Config
	cmd := &cobra.Command{
		Use:   "init SPEC",
		Short: "Write sturdy.yaml and the go:generate file for a description",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			given.Spec = args[0]
			starter, diagnostics := generator.Start(given)
			if printAll(cmd.ErrOrStderr(), diagnostics); starter == nil {
				return errReported
			}
			if err := starter.Write(); err != nil {
				return failed(cmd.ErrOrStderr(), err)
			}
			w := cmd.OutOrStdout()
			fmt.Fprintf(w, "Wrote %s and %s.\n", starter.Files[0].Name, starter.Files[1].Name)
			printGuesses(w, "Likely health checks", starter.HealthChecks)
			printGuesses(w, "POSTs that seem only to read, and could be retried", starter.Reads)
			fmt.Fprintln(w, `Next, run "go generate ./...".`)
			return nil
		},
	}
	clientFlags(cmd, &given)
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
