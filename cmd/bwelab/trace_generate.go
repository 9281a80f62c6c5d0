package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bwelab/internal/units"
	"bwelab/traces"
)

func traceGenerateCommand() *cobra.Command {
	var generator traces.Generator
	var out traceOutput
	var mean string
	cmd := &cobra.Command{
		Use:     "generate [OUT]",
		Short:   "Make a synthetic LTE-like trace",
		Long:    "Make a synthetic LTE-like trace. The same flags give the same trace on every machine.\nWithout OUT it goes to standard output.",
		Example: "  bwelab trace generate drive.trace --profile driving --mean 2Mbps --duration 5m --seed 7",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("mean") {
				if generator.Mean, err = units.ParseRate(mean); err != nil {
					return fmt.Errorf("--mean: %w", err)
				}
				if generator.Mean == 0 {
					return errors.New("--mean must be above 0")
				}
			}
			generator.Profile = strings.TrimPrefix(generator.Profile, "lte-")
			tr, err := generator.Generate()
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), tr.Describe())
			return out.write(cmd, tr, args)
		},
	}
	out.addFlags(cmd)
	cmd.Flags().StringVar(&generator.Profile, "profile", "driving", "stationary, walking or driving")
	cmd.Flags().StringVar(&mean, "mean", "", "mean rate, such as 2Mbps (default: the profile's)")
	addDuration(cmd, &generator.Length, "duration", 2*time.Minute, "length of the trace")
	cmd.Flags().Uint64Var(&generator.Seed, "seed", 0, "another seed gives another trace")
	return cmd
}
