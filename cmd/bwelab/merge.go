package main

import (
	"errors"

	"github.com/spf13/cobra"

	"bwelab/harness"
)

func init() { commands = append(commands, mergeCommand) }

func mergeCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "merge DIR... --out DIR",
		Short: "Join the results folders of a suite's shards",
		Long: "Copy the calls of folders of one suite into one folder, and write its table and report.\n" +
			"The folders are only read. Run again with more of them, it adds to what --out holds.",
		Example: "  bwelab merge alice/lte bob/lte --out runs/lte",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, dirs []string) error {
			if out == "" {
				return errors.New("name the folder to write with --out DIR")
			}
			run, err := harness.Merge(command.Context(), dirs, out, commandLine(), command.ErrOrStderr())
			if errors.As(err, &harness.Stopped{}) || errors.As(err, &harness.Incomplete{}) {
				return failure{err}
			} else if err != nil {
				return err
			}
			if err := summarize(command.OutOrStdout(), run); err != nil {
				return err
			}
			return failedCalls(run.Rows)
		},
	}
	command.Flags().StringVarP(&out, "out", "o", "", "the joined results folder")
	return command
}
