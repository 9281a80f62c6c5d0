package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bwelab/harness/slurm"
	"bwelab/scenarios"
)

const (
	// slurmDir, in the results folder, has the tasks' script and logs.
	slurmDir = "slurm"
	// A task gets about this much work: enough to be worth its start, and within any partition's time limit.
	taskLength = 2 * time.Minute
	// maxTasks is within the limits that clusters commonly set on one user's jobs.
	maxTasks = 200
	// maxFruitless is how many submissions in a row may finish no call.
	maxFruitless = 3
	// The wait between two looks at the queue grows from the first to the last, to spare Slurm's controller.
	firstPoll, lastPoll = 250 * time.Millisecond, 10 * time.Second
)

// Slurm says how a suite is run as a job array.
type Slurm struct {
	Tasks   int      // 0 for as many as the work is worth
	Options []string // for sbatch
	// Arguments make "bwelab run" load the same suite, pick the same calls and use the same folder.
	Arguments []string
}

// Size is the number of tasks. It goes by the whole suite, so that the same command always comes to the same.
func (s Slurm) Size(suite *scenarios.Suite) (int, error) {
	if s.Tasks > 0 {
		return min(s.Tasks, len(suite.Calls)), nil
	}
	cost, err := costOf(suite, indexes(len(suite.Calls)))
	return min(int(cost.busy/taskLength)+1, len(suite.Calls), maxTasks), err
}

// RunOnSlurm is Run, but the calls are run by a job array. The folder, this program and the suite's inputs must be
// at the same paths on the cluster's nodes.
func RunOnSlurm(ctx context.Context, suite *scenarios.Suite, options Options, cluster Slurm) (*Outcome, error) {
	if err := slurm.Check(); err != nil {
		return nil, err
	}
	s, err := newSession(suite, options)
	if err != nil {
		return nil, err
	}
	if cluster.Tasks, err = cluster.Size(suite); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(suite.Calls, inRealTime) {
		cluster.Options = append([]string{fmt.Sprint("--cpus-per-task=", coresInRealTime)}, cluster.Options...)
	}
	return s.inFolder(Shard{Count: cluster.Tasks}, func(folder *folder) error {
		array, err := slurm.Open(filepath.Join(s.Dir, slurmDir))
		if err != nil {
			return err
		}
		run := &slurmRun{session: s, Slurm: cluster, folder: folder, array: array}
		err = run.complete(ctx)
		if ctx.Err() == nil {
			return err
		}
		if err := array.Cancel(); err != nil {
			return fmt.Errorf("interrupted, but the tasks go on: %w; stop them with: scancel --name %s", err, array.Name())
		}
		return fmt.Errorf("%w, and the Slurm tasks are cancelled", errInterrupted)
	})
}

// slurmRun is a run that waits while Slurm's tasks fill its folder.
type slurmRun struct {
	*session
	Slurm
	folder  *folder
	array   *slurm.Array
	awaited []int // the calls that progress is told of
}

// complete submits the shards that have work left, and again those that were lost.
func (r *slurmRun) complete(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if queued, err := r.array.Queued(ctx); err != nil {
		return err
	} else if queued {
		r.awaited = r.selected
		fmt.Fprintf(r.Messages, "Waiting for the tasks of an earlier run (squeue --name %s)\n", r.array.Name())
		if err := r.wait(ctx); err != nil {
			return err
		}
	}
	all, err := r.resume(ctx, r.folder, indexes(len(r.plan)))
	if err != nil {
		return err
	}
	if r.awaited == nil {
		r.awaited = all
	}
	for todo, fruitless := all, 0; len(todo) > 0; {
		shards := shardsWith(r.plan, r.Tasks, todo)
		if fruitless == maxFruitless {
			return fmt.Errorf("%d calls are left, and the last %d submissions finished none: see the log of task %d in %s",
				len(todo), fruitless, shards[0], r.array.Dir)
		}
		job, err := r.array.Submit(shards, r.Tasks, r.Slurm.Options, program, r.Arguments)
		if err != nil {
			return err
		}
		fmt.Fprintf(r.Messages, "Submitted %d calls in %d tasks as Slurm job %s\n", len(todo), len(shards), job)
		if err := r.wait(ctx); err != nil {
			return err
		}
		before := len(r.folder.todo(all))
		if todo, err = r.lost(todo); err != nil {
			return err
		}
		if fruitless++; len(r.folder.todo(all)) < before {
			fruitless = 0
		}
	}
	for _, i := range all {
		r.folder.tellIfFailed(i)
	}
	return nil
}

// lost gives the calls that have to be submitted again. One that failed has to if its task was stopped, which may be
// why it failed.
func (r *slurmRun) lost(submitted []int) ([]int, error) {
	if err := r.folder.adopt(submitted); err != nil {
		return nil, err
	}
	shards := deal(r.plan, r.Tasks)
	lost := slices.DeleteFunc(r.folder.todo(submitted), func(i int) bool { return r.folder.rows[i] != nil && r.array.Ended(shards[i]) })
	if len(lost) > 0 {
		fmt.Fprintf(r.Messages, "%d tasks stopped with %d calls left\n", len(shardsWith(r.plan, r.Tasks, lost)), len(lost))
	}
	return lost, nil
}

// wait shows how many of the awaited calls are in the folder, until no task is left in the queue.
func (r *slurmRun) wait(ctx context.Context) error {
	silent := false
	for pause := firstPoll; ; pause = min(pause+pause/4, lastPoll) {
		select {
		case <-ctx.Done():
			return errInterrupted
		case <-time.After(pause):
		}
		// Tasks outlast a controller that is restarted.
		queued, err := r.array.Queued(ctx)
		if err != nil && !silent && ctx.Err() == nil {
			fmt.Fprintf(r.Messages, "%v; still waiting\n", err)
		}
		silent = err != nil
		if err := r.showProgress(); err != nil || !queued && !silent {
			return err
		}
	}
}

func (r *slurmRun) showProgress() error {
	present, err := r.folder.present()
	done := 0.0
	for _, i := range r.awaited {
		if present[r.plan[i].Row.Call] {
			done++
		}
	}
	if r.Progress != nil {
		r.Progress(done, len(r.awaited))
	}
	return err
}
