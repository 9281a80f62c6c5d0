package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"bwelab/internal/units"
	"bwelab/traces"
)

func traceInspectCommand() *cobra.Command {
	var in traceInput
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect TRACE",
		Short:   "Show a trace's format, length, rates and outages",
		Example: "  bwelab trace inspect builtin:lte-driving\n  bwelab trace inspect drive.csv --rate-column DL_bitrate --rate-unit kbps",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			tr, err := in.load(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), tr.Describe())
			}
			printTraceDescription(cmd.OutOrStdout(), tr.Describe())
			_, err = fmt.Fprint(cmd.OutOrStdout(), "\n", tr.Plot())
			return err
		},
	}
	in.addFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printTraceDescription(w io.Writer, d traces.Description) {
	rate := func(kbps float64) string { return traces.FormatRate(units.Rate(kbps) * units.Kbps) }
	fmt.Fprintf(w, "format     %s\n", d.Format)
	fmt.Fprintf(w, "length     %.7g s, then it loops\n", d.DurationS)
	fmt.Fprintf(w, "mean rate  %s\n", rate(d.MeanKbps))
	fmt.Fprintf(w, "%-10s min %s, p5 %s, median %s, p95 %s, max %s\n", fmt.Sprintf("per %.3g s", d.WindowS),
		rate(d.MinKbps), rate(d.P5Kbps), rate(d.P50Kbps), rate(d.P95Kbps), rate(d.MaxKbps))
	fmt.Fprintf(w, "outages    %d of %v or more, %.1f%% of the time; longest gap %.6g s\n",
		d.Outages, traces.MinOutage, 100*d.OutageRatio, d.LongestOutageS)
	if d.DelayMs != nil {
		fmt.Fprintf(w, "delay      %g to %g ms one way, in place of the suite's\n", d.DelayMs[0], d.DelayMs[1])
	}
	if d.Loss != nil {
		fmt.Fprintf(w, "loss       %s to %s, in place of the suite's\n", units.FormatRatio(d.Loss[0]), units.FormatRatio(d.Loss[1]))
	}
}
