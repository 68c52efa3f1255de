package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sturdy/sturdy/generator"
)

func clientFlags(cmd *cobra.Command, c *generator.Config) {
	flags := cmd.Flags()
	flags.StringVar(&c.Out, "out", "", "the client's `folder`")
	flags.StringVar(&c.Package, "package", "", "the client's package `name` (default that of the folder)")
	flags.BoolVar(&c.AllowOutsideRefs, "allow-outside-refs", false, "let a $ref read files outside the module")
	flags.BoolVar(&c.AllowRemoteRefs, "allow-remote-refs", false, "let a $ref fetch http and https URLs")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

// choiceFlag adds a choice whose default is its first word.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	*value = allowed[0]
	cmd.Flags().Var(choice{value, allowed}, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.allowed, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("it takes %s", c.Type())
	}
	*c.value = word
	return nil
}
