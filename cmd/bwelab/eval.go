package main

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bwelab/estimators/mmsys"
	"bwelab/estimators/onnx"
	"bwelab/harness"
	"bwelab/report/learning"
	"bwelab/scoring/offline"
)

func init() { commands = append(commands, evalCommand) }

func evalCommand() *cobra.Command {
	var (
		names  []string
		plots  string
		jobs   int
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "eval TRAJECTORY...",
		Short: "Measure models' offline accuracy on MMSys'24 call logs",
		Long: "Runs models on the observations of recorded calls, and compares their estimates, and those of the policy\n" +
			"that steered each call, with the true capacity.\nA TRAJECTORY is " + logsHelp + ".",
		Example: "  bwelab eval asset:mmsys24-sample --estimator pioneer --estimator mine.onnx",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if jobs < 1 {
				return fmt.Errorf("--jobs is %d: want 1 or more", jobs)
			}
			evaluation, err := evaluateLogs(cmd, paths, names, plots, jobs)
			if err != nil {
				return err
			}
			return errors.Join(printAccuracy(cmd.OutOrStdout(), evaluation.Results, asJSON), printLeftOut(cmd.ErrOrStderr(), evaluation))
		},
	}
	cmd.Flags().StringArrayVar(&names, "estimator", nil, "a model's `NAME`, or an .onnx file; may be repeated")
	cmd.Flags().StringVar(&plots, "plots", "", "draw each call's estimates against its capacity, as SVG files in `DIR`")
	cmd.Flags().IntVar(&jobs, "jobs", runtime.GOMAXPROCS(0), "calls to evaluate at once")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func evaluateLogs(cmd *cobra.Command, paths, names []string, plots string, jobs int) (offline.Evaluation, error) {
	logs, err := harness.FindLogs(paths...)
	if err != nil {
		return offline.Evaluation{}, err
	}
	defer logs.Close()
	var estimators []offline.Estimator
	for i, name := range names {
		if name == offline.Logged || slices.Contains(names[:i], name) {
			continue
		}
		model, err := onnx.Find(name)
		if err != nil {
			return offline.Evaluation{}, err
		}
		estimators = append(estimators, offline.Estimator{Name: name, Model: model})
	}

	progress := newProgress(cmd.ErrOrStderr())
	defer progress.close()
	var done atomic.Int64
	return offline.Evaluate(cmd.Context(), logs.Files, estimators, jobs, func(series *offline.Series) error {
		progress.update(float64(done.Add(1)), len(logs.Files))
		if plots == "" || series == nil {
			return nil
		}
		return plotEstimates(plots, series, estimators)
	})
}

func plotEstimates(dir string, series *offline.Series, estimators []offline.Estimator) error {
	lines := []learning.Line{{Name: offline.Logged, Values: series.Estimates[0]}}
	for i, estimator := range estimators {
		lines = append(lines, learning.Line{Name: estimator.Name, Values: series.Estimates[1+i]})
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Where two calls share a file name, each is named by its path.
	path := filepath.Join(dir, url.PathEscape(series.Call)+".svg")
	return os.WriteFile(path, learning.Estimates(mmsys.Interval, series.Capacity, lines), 0o644)
}

func printAccuracy(w io.Writer, results []offline.Result, asJSON bool) error {
	if len(results) == 0 {
		return nil
	}
	if asJSON {
		return printJSON(w, results)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "call\testimator\tmse_mbps2\terror_rate\toverestimation\tunderestimation\tutilization\tovershoot_ratio\trows\trows_left_out")
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%s\t%.6f\t%.4f\t%.4f\t%.4f\t%.4f\t%.4f\t%d\t%d\n", r.Call, r.Estimator,
			r.MSE, r.ErrorRate, r.Overestimation, r.Underestimation, r.Utilization, r.OvershootRatio, r.Rows, r.RowsLeftOut)
	}
	return table.Flush()
}

// printLeftOut names each file that has no results, and returns the error that sets the exit status.
func printLeftOut(w io.Writer, e offline.Evaluation) error {
	for _, reason := range slices.Concat(e.Skipped, e.Unreadable, e.Failed) {
		fmt.Fprintln(w, "left out:", reason)
	}
	switch {
	case len(e.Unreadable) > 0:
		return fmt.Errorf("%d of the logs could not be read", len(e.Unreadable))
	case len(e.Failed) > 0:
		return failure{fmt.Errorf("an estimator failed on %d of the calls", len(e.Failed))}
	case len(e.Results) == 0:
		return errors.New("no call could be measured: that takes true_capacity, which only logs of emulated links have")
	}
	return nil
}
