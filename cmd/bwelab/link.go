package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"bwelab/internal/units"
	"bwelab/scenarios"
	"bwelab/shaper"
	"bwelab/shaper/kernel"
	"bwelab/traces"
)

func init() { commands = append(commands, linkCommand) }

type linkOptions struct {
	linkFlags
	far, back    string
	log, backLog string
}

func linkCommand() *cobra.Command {
	var o linkOptions
	cmd := &cobra.Command{
		Use:   "link TRACE [flags] -- COMMAND [ARG...]",
		Short: "Run any program behind an emulated link",
		Long: "Run COMMAND at 10.0.0.1, joined by an emulated link to 10.0.0.2, where --far can run a server.\n" +
			"The two reach nothing else. The exit status is COMMAND's, or 1 if the link could not keep time.\n\n" +
			"TRACE is a file, builtin:NAME, asset:NAME or a rate. Both directions follow it and the other flags.\n" +
			"With --return, the way back has its own trace and, as in a suite, no loss and no jitter.",
		Example: "  bwelab link 12Mbps --delay 20ms --far 'iperf3 -s -1' -- iperf3 -c 10.0.0.2\n" +
			"  bwelab link bus.up --return bus.down --log up.log -- bash",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("give one trace, then -- and a command: bwelab " + cmd.Use)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if !kernel.Isolated() {
				return isolate(cmd, o.backend)
			}
			status, err := o.run(cmd, args[0], args[1:])
			if err != nil {
				return failIfRealTime(cmd, err)
			}
			os.Exit(status)
			return nil
		},
	}
	o.add(cmd, shaper.BackendPacket)
	flags := cmd.Flags()
	flags.StringVar(&o.far, "far", "", "shell `COMMAND` to run on the far side first, such as a server; its output goes to standard error")
	flags.StringVar(&o.back, "return", "", "`TRACE` of the way back, or 'unlimited'")
	flags.StringVar(&o.log, "log", "", "write the way from COMMAND to `FILE`, in mm-link's format")
	flags.StringVar(&o.backLog, "return-log", "", "write the way back to `FILE`, in mm-link's format")
	return cmd
}

func (o *linkOptions) run(cmd *cobra.Command, trace string, args []string) (status int, err error) {
	forward, err := o.direction(trace)
	if err != nil {
		return 0, err
	}
	back := kernel.Direction{Trace: forward.Trace, Config: forward.Config, Seed: forward.Seed + 1}
	if o.back != "" {
		back.Trace, back.Config = nil, forward.Config.Return(forward.Trace)
		if o.back != "unlimited" {
			if back.Trace, err = o.load(o.back); err != nil {
				return 0, err
			}
		}
	}
	near, far := kernel.Command(args...), kernel.Command("/bin/sh", "-c", o.far)
	far.Stdin, far.Stdout = nil, os.Stderr
	if o.far == "" {
		far = nil
	}
	if near.Err != nil {
		return 0, near.Err
	}
	if (o.log != "" || o.backLog != "") && o.backend != shaper.BackendPacket {
		return 0, errors.New("only the packet backend can write a log")
	}
	var lasted time.Duration
	for _, l := range []struct {
		path, direction, trace string
		*kernel.Direction
	}{{o.log, "Uplink", trace, &forward}, {o.backLog, "Downlink", cmp.Or(o.back, trace), &back}} {
		if l.path == "" {
			continue
		}
		file, failed := createLinkLog(l.path)
		if failed != nil {
			return 0, failed
		}
		log := shaper.NewLog(file, l.direction, l.trace, l.Trace, l.Config.Queue)
		l.Watch = log.Record
		defer func() { err = errors.Join(err, log.Finish(lasted), file.Close()) }()
	}
	link, err := kernel.Open(o.backend, forward, back)
	if err != nil {
		return 0, err
	}
	status, err = link.Run(cmd.Context(), near, far)
	lasted = link.Now()
	return status, errors.Join(err, link.Close())
}

// createLinkLog replaces an earlier log, but no other file: a trace is an easy thing to name by mistake.
func createLinkLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		old, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer old.Close()
		if _, err := fmt.Fscanf(old, shaper.LogStart); err != nil {
			return nil, fmt.Errorf("%s exists and is not a link's log: choose another name", path)
		}
	}
	return os.Create(path)
}

// isolate runs the command line again where it may make namespaces, and exits as that does.
func isolate(cmd *cobra.Command, backend string) error {
	if err := shaper.Check(backend, shaper.Config{}, nil, nil); err != nil {
		return err
	}
	note, err := kernel.Try(backend)
	if err != nil {
		return failure{err}
	}
	if note != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
	status, err := kernel.Isolate(cmd.Context())
	if err != nil {
		return failure{err}
	}
	os.Exit(status)
	return nil
}

// failIfRealTime tells a run that failed from one that was badly asked for.
func failIfRealTime(cmd *cobra.Command, err error) error {
	if errors.Is(err, kernel.ErrOverloaded) || cmd.Context().Err() != nil {
		return failure{err}
	}
	return err
}

// linkFlags describe one direction of a link, with a suite's defaults.
type linkFlags struct {
	traceInput
	backend, queue, discipline, loss string
	config                           shaper.Config
	seed                             uint64
}

func (f *linkFlags) add(cmd *cobra.Command, backend string) {
	f.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.backend, "backend", backend, "tc or packet")
	addDuration(cmd, &f.source.Offset, "offset", 0, "start this far into the trace")
	addDuration(cmd, &f.config.Delay, "delay", 10*time.Millisecond, "one-way delay")
	addDuration(cmd, &f.config.Jitter, "jitter", 0, "add up to this much more delay, without reordering")
	flags.StringVar(&f.queue, "queue", "100 packets", "limit of the queue, such as 100p, 150kB, 300ms or infinite")
	flags.StringVar(&f.discipline, "discipline", string(shaper.DropTail), "droptail, drophead, codel or pie")
	flags.StringVar(&f.loss, "loss", "0%", "share of packets lost after the bottleneck")
	addDuration(cmd, &f.config.Loss.Burst, "burst", 0, "lose packets in bursts of this mean length")
	flags.Uint64Var(&f.seed, "seed", 1, "seed of loss and jitter")
}

func (f *linkFlags) direction(trace string) (d kernel.Direction, err error) {
	d = kernel.Direction{Config: f.config, Seed: f.seed}
	if d.Config.Queue, err = scenarios.ParseQueueLimit(f.queue); err != nil {
		return d, fmt.Errorf("--queue: %w", err)
	}
	d.Config.Queue.Discipline = shaper.Discipline(strings.ToLower(f.discipline))
	if d.Config.Loss.Ratio, err = units.ParseRatio(f.loss); err != nil {
		return d, fmt.Errorf("--loss: %w", err)
	}
	if d.Trace, err = f.load(trace); err != nil {
		return d, err
	}
	return d, shaper.Check(f.backend, d.Config, d.Trace, nil)
}

// load also takes a constant rate, and says what it read, since a wrong unit is otherwise silent.
func (f *linkFlags) load(name string) (*traces.Trace, error) {
	rate, notRate := units.ParseRate(name)
	if notRate == nil && f.source.Scale != 0 {
		return traces.Source{Rate: rate, Scale: f.source.Scale}.Load()
	}
	trace, err := f.traceInput.load(name)
	if errors.Is(err, os.ErrNotExist) && strings.IndexFunc(name, unicode.IsDigit) == 0 {
		return nil, fmt.Errorf("%w, and %w", err, notRate)
	}
	if err == nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, trace.Describe())
	}
	return trace, err
}
