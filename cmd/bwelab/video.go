package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bwelab/harness"
	"bwelab/harness/playback"
	"bwelab/record"
	"bwelab/results"
)

func init() { commands = append(commands, videoCommand) }

// maxViews is as many calls as fit side by side.
const maxViews = 4

func videoCommand() *cobra.Command {
	var (
		only, flows []string
		out         string
	)
	command := &cobra.Command{
		Use:   "video DIR",
		Short: "Write what a call's viewer saw, or several calls side by side",
		Long:  "Write what a call's viewer saw, freezes included, or up to four calls side by side.\nThe suite must have been run with keep: [video].",
		Example: "  bwelab run demo --set 'keep=[video]'\n" +
			"  bwelab video runs/demo --only lte-driving --only gcc --only schaferct-retrained --out driving.mp4",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			run, err := results.Open(args[0])
			if err != nil {
				return err
			}
			selected, err := harness.Select(run.Rows, only)
			if err != nil {
				return err
			}
			var views []playback.View
			for _, i := range selected {
				row := run.Rows[i]
				if row.Status != results.OK {
					return fmt.Errorf("%s failed, so it has no video", row.Title())
				}
				if err := run.CheckCalls(row); err != nil {
					return err
				}
				views = append(views, viewsOf(run, row, flows)...)
			}
			switch {
			case len(views) == 0:
				return fmt.Errorf("no call that was picked has a media flow named %s: see %s", strings.Join(flows, " or "), results.FlowsFile)
			case len(views) > maxViews:
				return fmt.Errorf("that is %d videos: pick up to %d with --only TRACE --only ESTIMATOR, and --flow NAME", len(views), maxViews)
			case len(views) == 1:
				views[0].Label = ""
			}
			if err := playback.Save(command.Context(), out, views); err != nil {
				return err
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), out)
			return err
		},
	}
	command.Flags().StringArrayVar(&only, "only", nil, "pick this estimator, trace or KEY=VALUE; * matches anything")
	command.Flags().StringArrayVar(&flows, "flow", nil, "of calls that share a link, show the flow of this name (default: all)")
	command.Flags().StringVarP(&out, "out", "o", "call.mp4", "the new file: .mp4 (needs ffmpeg) or .y4m")
	return command
}

// viewsOf lists a call's media flows, or those of them that have one of the names.
func viewsOf(run *results.Run, row results.Row, names []string) (views []playback.View) {
	if len(row.Flows) == 0 {
		return []playback.View{{Dir: run.CallDir(row), Label: row.Title()}}
	}
	for _, flow := range row.Flows {
		if flow.Kind == string(record.Media) && (len(names) == 0 || slices.Contains(names, flow.Name)) {
			views = append(views, playback.View{Dir: run.CallDir(row), Flow: flow.Number, Label: flow.Name + ": " + row.Title()})
		}
	}
	return views
}
