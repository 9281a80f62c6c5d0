package main

import (
	"github.com/spf13/cobra"

	"bwelab/scenarios"
)

func init() { commands = append(commands, schemaCommand) }

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of suite files, for editors",
		Example: "  bwelab schema > suite.schema.json\n" +
			"  # then start a suite with the line\n" +
			"  # yaml-language-server: $schema=suite.schema.json",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printJSON(cmd.OutOrStdout(), scenarios.Schema())
		},
	}
}
