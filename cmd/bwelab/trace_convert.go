package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func traceConvertCommand() *cobra.Command {
	var in traceInput
	var out traceOutput
	var length, step time.Duration
	cmd := &cobra.Command{
		Use:     "convert TRACE [OUT]",
		Short:   "Write a trace in another format, or cut, scale or average it",
		Long:    "Write a trace in another format, or cut, scale or average it.\nWithout OUT it goes to standard output. A name that ends in .gz is gzipped.",
		Example: "  bwelab trace convert 4G.json 4G.trace\n  bwelab trace convert bus.down bus.json --offset 30s --duration 60s --step 200ms",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			tr, err := in.load(args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", args[0], tr.Describe())
			if cmd.Flags().Changed("duration") {
				if tr, err = tr.Cut(length); err != nil {
					return fmt.Errorf("--duration: %w", err)
				}
			}
			if cmd.Flags().Changed("step") {
				if tr, err = tr.Average(step); err != nil {
					return fmt.Errorf("--step: %w", err)
				}
			}
			return out.write(cmd, tr, args[1:])
		},
	}
	in.addFlags(cmd)
	out.addFlags(cmd)
	addDuration(cmd, &in.source.Offset, "offset", 0, "start this far into the trace")
	addDuration(cmd, &length, "duration", 0, "write this much, looping if need be (default: one loop)")
	addDuration(cmd, &step, "step", 0, "average the rate over steps of this length (default: keep every detail)")
	return cmd
}
