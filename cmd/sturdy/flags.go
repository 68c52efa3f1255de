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
	flags.StringVar(&c.Out, "out", "", "the client's `directory`")
	flags.StringVar(&c.Package, "package", "", "the client's package `name` (default: the package of the files in --out, or its name)")
	flags.BoolVar(&c.AllowOutsideRefs, "allow-outside-refs", false, "let a $ref read files outside the module")
	flags.BoolVar(&c.AllowRemoteRefs, "allow-remote-refs", false, "let a $ref fetch http and https URLs")
	flags.Func("map-refs", "read the remote files under URL from the directory DIR: `URL=DIR` (repeatable)", func(text string) error {
		prefix, dir, _ := strings.Cut(text, "=")
		mapping, err := generator.NewRefMapping(prefix, dir)
		c.MapRefs = append(c.MapRefs, mapping)
		return err
	})
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
}

// choiceFlag adds a flag that takes one of the allowed words. The first word is the default.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	*value = allowed[0]
	words := strings.Join(allowed, "|")
	cmd.Flags().Func(name, fmt.Sprintf("%s: `%s` (default %s)", usage, words, *value), func(word string) error {
		if *value = word; !slices.Contains(allowed, word) {
			return fmt.Errorf("it must be one of %s", words)
		}
		return nil
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}
