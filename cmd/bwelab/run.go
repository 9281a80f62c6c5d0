package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bwelab/harness"
	"bwelab/report"
	"bwelab/results"
	"bwelab/scenarios"
)

func init() { commands = append(commands, runCommand) }

// runFlags are the flags of run that are no harness.Options as they stand.
type runFlags struct {
	sets               []string
	backend, shard, on string
	slurm              harness.Slurm
	dryRun, verbose    bool
}

func runCommand() *cobra.Command {
	var (
		options harness.Options
		given   runFlags
	)
	command := &cobra.Command{
		Use:   "run SUITE",
		Short: "Run a suite: a YAML file, or a shipped one by name",
		Long:  "Run a suite: a YAML file, or a shipped one by name.\nRun again, it resumes, and reruns only the calls whose inputs have changed.",
		Example: "  bwelab run demo\n" +
			"  bwelab run lte.yaml --set link.delay=50ms --out runs/lte-far\n" +
			"  bwelab run lte.yaml --only gcc --only 'bus*' -v\n" +
			"  bwelab run lte.yaml --on slurm --sbatch=--partition=short --sbatch=--time=30",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(command *cobra.Command, args []string) error {
			if err := given.settle(&options); err != nil {
				return err
			}
			suite, err := scenarios.Load(args[0], given.sets)
			if err != nil {
				return err
			}
			if options.Dir == "" {
				options.Dir = filepath.Join("runs", filepath.Base(filepath.Clean("/"+suite.Name)))
			}
			if given.dryRun {
				return printForecast(command.OutOrStdout(), suite, options, &given)
			}
			options.Command = commandLine()
			given.slurm.Arguments = taskArguments(args[0], given.sets, options)
			return runSuite(command, suite, options, &given)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&options.Dir, "out", "o", "", "the results folder (default runs/NAME)")
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "calls at once (default: what the cores can carry)")
	flags.StringVar(&given.backend, "backend", "", "virtual, tc or packet, in place of the suite's")
	flags.StringArrayVar(&given.sets, "set", nil, "change a key of the suite, as in link.delay=50ms")
	flags.StringArrayVar(&options.Only, "only", nil, "run only this estimator, trace or KEY=VALUE; * matches anything")
	flags.BoolVarP(&given.verbose, "verbose", "v", false, "show each call that is picked in detail, second by second")
	flags.BoolVar(&given.dryRun, "dry-run", false, "run nothing; print the number of calls, with estimated time and disk")
	flags.StringVar(&given.shard, "shard", "", "run only part `I/N` of the suite, with I from 1 to N")
	flags.StringVar(&given.on, "on", "", "run the calls as a job array on `slurm`")
	flags.IntVar(&given.slurm.Tasks, "tasks", 0, "tasks in the job array (default: one for about two minutes of work, up to 200)")
	flags.StringArrayVar(&given.slurm.Options, "sbatch", nil, "pass an `OPTION` to sbatch, as in --sbatch=--partition=short; may be repeated")
	return command
}

// settle checks the flags against each other, before the suite is loaded.
func (f *runFlags) settle(options *harness.Options) (err error) {
	notAnOption := slices.IndexFunc(f.slurm.Options, func(option string) bool { return !strings.HasPrefix(option, "-") })
	switch {
	case options.Jobs < 0 || f.slurm.Tasks < 0:
		return errors.New("--jobs and --tasks must be at least 1")
	case f.on != "" && !strings.EqualFold(f.on, "slurm"):
		return fmt.Errorf("--on knows only slurm, not %q: with another scheduler, use --shard I/N", f.on)
	case f.on == "" && (f.slurm.Tasks > 0 || f.slurm.Options != nil):
		return errors.New("--tasks and --sbatch are for --on slurm")
	case f.on != "" && f.shard != "":
		return errors.New("--on slurm makes its own shards: give their number with --tasks, in place of --shard")
	case notAnOption >= 0:
		return fmt.Errorf("--sbatch %s: write one option of sbatch, with its dashes, as in --sbatch=--partition=short", f.slurm.Options[notAnOption])
	case f.shard != "":
		if options.Shard, err = harness.ParseShard(f.shard); err != nil {
			return fmt.Errorf("--shard %s: %w", f.shard, err)
		}
	}
	if f.backend != "" {
		f.sets = append(f.sets, "backend="+f.backend)
	}
	return nil
}

// taskArguments are those of the run that each Slurm task starts, in this working folder.
func taskArguments(suite string, sets []string, options harness.Options) []string {
	arguments := []string{"--out=" + options.Dir, fmt.Sprint("--jobs=", options.Jobs)}
	for _, set := range sets {
		arguments = append(arguments, "--set="+set)
	}
	for _, term := range options.Only {
		arguments = append(arguments, "--only="+term)
	}
	return append(arguments, "--", suite)
}

func printForecast(stdout io.Writer, suite *scenarios.Suite, options harness.Options, given *runFlags) (err error) {
	unit := "jobs"
	if given.on != "" {
		unit = "tasks"
		if options.Jobs, err = given.slurm.Size(suite); err != nil {
			return err
		}
	}
	forecast, err := harness.DryRun(suite, options)
	if err != nil {
		return err
	}
	disk := fmt.Sprintf("%.1f MB", float64(forecast.Disk)/1e6)
	if forecast.Disk >= 1e9 {
		disk = fmt.Sprintf("%.1f GB", float64(forecast.Disk)/1e9)
	}
	_, err = fmt.Fprintf(stdout, "Calls: %d to run, %d already in %s\nTime:  about %v with --%s %d (%v one after another)\nDisk:  about %s\n",
		forecast.Calls-forecast.Done, forecast.Done, options.Dir,
		forecast.Time.Round(time.Second), unit, forecast.Jobs, forecast.Busy.Round(time.Second), disk)
	return err
}

func runSuite(command *cobra.Command, suite *scenarios.Suite, options harness.Options, given *runFlags) (err error) {
	stdout := command.OutOrStdout()
	progress := newProgress(command.ErrOrStderr())
	options.Messages, options.Progress = progress, progress.update
	var outcome *harness.Outcome
	if given.on != "" {
		outcome, err = harness.RunOnSlurm(command.Context(), suite, options, given.slurm)
	} else {
		outcome, err = harness.Run(command.Context(), suite, options)
	}
	progress.close()
	if errors.As(err, &harness.Stopped{}) {
		return failure{err}
	} else if err != nil {
		return err
	}
	if given.verbose {
		for _, row := range outcome.Selected {
			if err := report.Detail(stdout, outcome.Run, row); err != nil {
				return err
			}
		}
	}
	// A ranking of one shard's calls would set estimators against each other on different traces.
	if given.shard != "" && len(outcome.Run.Rows) < len(suite.Calls) {
		_, err = fmt.Fprintf(stdout, "Shard %v is done: its %d of the suite's %d calls are in %s\n",
			options.Shard, len(outcome.Selected), len(suite.Calls), options.Dir)
	} else {
		err = summarize(stdout, outcome.Run)
	}
	return cmp.Or(err, failedCalls(outcome.Selected))
}

func failedCalls(rows []results.Row) error {
	failed := slices.DeleteFunc(slices.Clone(rows), func(row results.Row) bool { return row.Status == results.OK })
	if len(failed) > 0 {
		return failure{fmt.Errorf("%d of %d calls failed", len(failed), len(rows))}
	}
	return nil
}

// summarize prints a run's ranking and writes its report.
func summarize(stdout io.Writer, run *results.Run) error {
	if err := report.Ranking(stdout, run); err != nil {
		return err
	}
	page, err := report.Write(run.Dir, []*results.Run{run}, report.Options{})
	if err != nil {
		return failure{err}
	}
	_, err = fmt.Fprintf(stdout, "\nReport: %s\n", page)
	return err
}

func commandLine() []string { return append([]string{"bwelab"}, os.Args[1:]...) }
