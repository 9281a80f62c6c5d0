// Package harness runs a suite: it hands calls to worker processes and keeps their results in a folder.
// One call is package call's job.
//
// A worker is this same program, started again. A process contains a crash in C or an estimator that hangs.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"bwelab/estimators/catalog"
	"bwelab/harness/piongcc"
	"bwelab/results"
	"bwelab/scenarios"
)

// pion-gcc needs pion's peers, which the catalog knows nothing of.
func init() { catalog.Register(piongcc.Definition) }

// Options say where and how a suite runs. None of them changes a result.
type Options struct {
	Dir  string
	Jobs int      // calls at once; 0 for what the cores can carry
	Only []string // see Select
	// Shard is the part of the suite to run. Shards may run at once in one folder, or apart, for Merge.
	Shard Shard
	// Command is recorded in the manifest.
	Command []string
	// Patience is how long an estimator may take over one step before its call fails; 0 for 30 s.
	Patience time.Duration
	// Messages gets lines for the user.
	Messages io.Writer
	// Progress, if set, is told how many of the calls that had to run are done, in fractions of a call.
	Progress func(done float64, total int)
}

const defaultPatience = 30 * time.Second

// Outcome is what a run left.
type Outcome struct {
	// Run has no rows if other shards are still running in the folder.
	Run *results.Run
	// Selected are the rows of the calls that Only and Shard picked, whether run now or earlier.
	Selected []results.Row
}

// Stopped is the error of a run that began and could not go on.
type Stopped struct {
	Cause error
	Dir   string
}

func (s Stopped) Error() string {
	return fmt.Sprintf("%v\nThe calls that finished are kept in %s; run the same command again to go on.", s.Cause, s.Dir)
}

var errInterrupted = errors.New("interrupted")

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// advise adds the remedy to the error of a full disk.
func advise(err error) error {
	if isDiskFull(err) {
		return fmt.Errorf("%w: free some space (bwelab run --dry-run tells how much a suite needs)", err)
	}
	return err
}

// Run runs the calls of a suite that its folder does not hold yet. If it is interrupted or fails, the folder still
// has every call that finished.
func Run(ctx context.Context, suite *scenarios.Suite, options Options) (*Outcome, error) {
	s, err := newSession(suite, options)
	if err != nil {
		return nil, err
	}
	notes, err := tryBackends(suite, s.Messages)
	if err != nil {
		return nil, err
	}
	s.manifest.Notes = append(notes, s.manifest.Notes...)
	return s.inFolder(s.Shard, func(folder *folder) error {
		todo, err := s.resume(ctx, folder, s.Shard.of(s.plan, indexes(len(s.plan))))
		if err != nil {
			return err
		}
		return runCalls(ctx, suite, folder, todo, s.Options)
	})
}

// session is what every way of running a suite has in common.
type session struct {
	Options
	suite    *scenarios.Suite
	plan     results.Plan
	manifest results.Manifest
	selected []int // by Only and Shard
}

func newSession(suite *scenarios.Suite, options Options) (s *session, err error) {
	options.Messages = cmp.Or(options.Messages, io.Discard)
	options.Patience = cmp.Or(options.Patience, defaultPatience)
	if shard := options.Shard; shard != (Shard{}) && (shard.Number < 1 || shard.Number > shard.Count) {
		return nil, fmt.Errorf("there is no shard %v: they are numbered from 1", shard)
	}
	s = &session{Options: options, suite: suite}
	if s.plan, s.manifest, err = planOf(suite); err != nil {
		return nil, err
	}
	s.manifest.Command = options.Command
	s.selected, err = Select(rowsOf(s.plan), options.Only)
	s.selected = options.Shard.of(s.plan, s.selected)
	return s, err
}

// inFolder has the folder open while work is done in it.
func (s *session) inFolder(seat Shard, work func(*folder) error) (*Outcome, error) {
	folder, err := openFolder(s.Dir, s.plan, s.manifest, seat, s.Messages)
	if err != nil {
		return nil, advise(err)
	}
	err = work(folder)
	run, leaveErr := folder.leave()
	if err := cmp.Or(err, leaveErr); err != nil {
		return nil, Stopped{Cause: advise(err), Dir: s.Dir}
	}
	outcome := &Outcome{Run: run}
	for _, i := range s.selected {
		outcome.Selected = append(outcome.Selected, *folder.rows[i])
	}
	return outcome, nil
}

// resume adopts the run's own calls, and gets ready for those that are left to do.
func (s *session) resume(ctx context.Context, folder *folder, own []int) (todo []int, err error) {
	if err := folder.adopt(own); err != nil {
		return nil, err
	}
	todo = folder.todo(s.selected)
	if done := len(s.selected) - len(todo); done > 0 {
		fmt.Fprintf(s.Messages, "%d of %d calls are already in %s\n", done, len(s.selected), s.Dir)
	}
	if err := describeTraces(s.suite, todo, s.Messages); err != nil {
		return nil, err
	}
	return todo, measureTables(ctx, s.suite, todo, s.Messages)
}
