package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sturdy/sturdy/generator"
)

func generateCommand() *cobra.Command {
	var cfg generator.Config
	cmd := &cobra.Command{
		Use:   "generate SPEC",
		Short: "Write the client of a description",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cfg.Spec = args[0]; cfg.Out == "" {
				return errors.New("--out is needed")
			}
			result, diagnostics := generator.Generate(cfg)
			for _, d := range diagnostics {
				fmt.Fprintln(cmd.ErrOrStderr(), d)
			}
			if result == nil {
				return errReported
			}
			if err := result.Plan.Apply(); err != nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "sturdy:", err)
				return errReported
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&cfg.Out, "out", "", "the client's `folder`")
	cmd.Flags().StringVar(&cfg.Package, "package", "", "the client's package `name`")
	cmd.Flags().BoolVar(&cfg.AllowOutsideRefs, "allow-outside-refs", false, "let a $ref read files outside the module")
	cmd.Flags().BoolVar(&cfg.AllowRemoteRefs, "allow-remote-refs", false, "let a $ref fetch http and https URLs")
	return cmd
}
