package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bwelab/shaper"
	"bwelab/shaper/kernel"
)

func init() { commands = append(commands, calibrateCommand) }

func calibrateCommand() *cobra.Command {
	var (
		link     linkFlags
		duration time.Duration
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:   "calibrate [TRACE]",
		Short: "Measure how far a real-time backend is from the exact link model",
		Long: "Send probes through a backend, first at twice the trace's mean rate and then at 70% of it, and give the same\n" +
			"probes to the exact model. The exit status is 1 if the two differ by more than the backend promises.\n\n" +
			"TRACE is a file, builtin:NAME, asset:NAME or a rate. The default is builtin:lte-driving.",
		Example: "  bwelab calibrate --backend packet\n  bwelab calibrate bus.down --offset 30s --duration 20s --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !kernel.Isolated() {
				return isolate(cmd, link.backend)
			}
			d, err := link.direction(append(args, "builtin:lte-driving")[0])
			if err != nil {
				return err
			}
			if duration <= 0 {
				return errors.New("--duration must be above 0")
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "probing the %s backend twice for %v\n", link.backend, duration)
			calibration, err := kernel.Calibrate(cmd.Context(), link.backend, d, duration)
			if err != nil {
				return failIfRealTime(cmd, err)
			}
			if asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(calibration)
			} else {
				err = printCalibration(cmd.OutOrStdout(), calibration)
			}
			if err == nil && !calibration.Within {
				return failure{fmt.Errorf("the %s backend is outside its tolerance here", link.backend)}
			}
			return err
		},
	}
	link.add(cmd, shaper.BackendTC)
	addDuration(cmd, &duration, "duration", 10*time.Second, "length of each of the two runs")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printCalibration(w io.Writer, c kernel.Calibration) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "load\tmodel's kbit/s\terror\tp50 delay, ms\terror\tp95 delay, ms\terror\t\n")
	for _, run := range c.Runs {
		fmt.Fprintf(table, "%.0f%%\t%.0f\t%+.2f%%\t%.1f\t%+.1f\t%.1f\t%+.1f\t\n", 100*run.Load,
			run.Model.ThroughputKbps, 100*run.Throughput, run.Model.DelayP50Ms, run.DelayP50Ms, run.Model.DelayP95Ms, run.DelayP95Ms)
	}
	return table.Flush()
}
