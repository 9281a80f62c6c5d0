package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"bwelab/record"
	"bwelab/results"
	"bwelab/scenarios"
	"bwelab/shaper/kernel"
)

// A worker reads jobs from file descriptor 3 and writes replies to 4, both as JSON. Its standard streams are left to
// estimators and libraries, and go to the log of the call at hand.
const (
	workerVariable = "BWELAB_WORKER"
	jobsFD         = 3
	repliesFD      = 4
	heartbeat      = 100 * time.Millisecond
	// harnessPatience is how long a call may stand still outside its estimator.
	harnessPatience = 10 * time.Minute
)

type job struct {
	Call scenarios.Call
	Dir  string // where its record goes
	// RealTimeRun says that this call, or one beside it, runs in real time.
	RealTimeRun bool
}

// reply is a heartbeat or, with a Verdict, the end of a job.
type reply struct {
	Status  status
	Verdict *verdict
}

// status is how far a job has come. If it stays the same, the job is stuck.
type status struct {
	Time        time.Duration // of the call
	Rated       int           // frames
	InEstimator bool
}

// verdict is a call's scores, or why it has none.
type verdict struct {
	Scores results.Scores
	Flows  []results.Flow
	Reason string
	// DiskFull says that the reason is not this call's own, and ends the run.
	DiskFull bool
}

// diskFull is a worker's error, which has come through a pipe as text.
type diskFull string

func (d diskFull) Error() string { return string(d) }
func (diskFull) Unwrap() error   { return syscall.ENOSPC }

// worker is the run's handle on a worker process. It starts one when needed, and again after a crash.
type worker struct {
	patience time.Duration

	process *exec.Cmd
	jobs    *os.File
	replies chan reply // closed when the process has gone
}

func (w *worker) start(realTime bool) error {
	jobsIn, jobsOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer jobsIn.Close()
	repliesIn, repliesOut, err := os.Pipe()
	if err != nil {
		jobsOut.Close()
		return err
	}
	defer repliesOut.Close()
	process := exec.Command(selfExecutable)
	process.Args = []string{os.Args[0], "worker"} // for ps
	// glibc would keep a freed encoder's 40 MB for each thread that ever made one.
	process.Env = append(os.Environ(), workerVariable+"=1", "MALLOC_ARENA_MAX=1")
	process.Stderr = os.Stderr
	process.ExtraFiles = []*os.File{jobsIn, repliesOut}
	// In a group of its own it does not get the terminal's Ctrl-C, and can be killed with all that it started.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if realTime {
		kernel.Empower(process)
	}
	if err := process.Start(); err != nil {
		jobsOut.Close()
		repliesIn.Close()
		return fmt.Errorf("starting a worker: %w", err)
	}
	replies := make(chan reply)
	go func() {
		defer close(replies)
		defer repliesIn.Close()
		for decoder := json.NewDecoder(repliesIn); ; {
			var r reply
			if decoder.Decode(&r) != nil {
				return
			}
			replies <- r
		}
	}()
	w.process, w.jobs, w.replies = process, jobsOut, replies
	return nil
}

// stop kills the process, if there is one, and says how it ended.
func (w *worker) stop() error {
	if w.process == nil {
		return nil
	}
	_ = syscall.Kill(-w.process.Process.Pid, syscall.SIGKILL) // it may have gone already
	w.jobs.Close()
	for range w.replies {
	}
	err := w.process.Wait()
	w.process = nil
	return err
}

// run has the worker do a job. A call that fails gives a verdict; an error ends the run.
func (w *worker) run(ctx context.Context, j job, progress func(fraction float64)) (verdict, error) {
	if j.RealTimeRun {
		defer func() { _ = w.stop() }() // it gives up its priority to score, and cannot have it back
	}
	if w.process == nil {
		if err := w.start(inRealTime(j.Call)); err != nil {
			return verdict{}, err
		}
	}
	_ = json.NewEncoder(w.jobs).Encode(j) // a worker that has died is noticed below
	// Counting ticks, and not the clock, forgives a machine that was suspended.
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	var last status
	for still := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return verdict{}, errInterrupted
		case r, alive := <-w.replies:
			switch {
			case !alive:
				return verdict{Reason: crashReason(w.stop(), j.Dir)}, nil
			case r.Verdict != nil && r.Verdict.DiskFull:
				return verdict{}, diskFull(r.Verdict.Reason)
			case r.Verdict != nil:
				return *r.Verdict, nil
			case r.Status != last:
				last, still = r.Status, 0
				progress(last.fraction(&j.Call))
			}
		case <-ticker.C:
			still += heartbeat
			if reason := last.hang(still, w.patience); reason != "" {
				_ = w.stop() // killed
				return verdict{Reason: reason}, nil
			}
		}
	}
}

// fraction counts streaming as two thirds of the work, as it is with a real codec.
func (s status) fraction(call *scenarios.Call) float64 {
	streamed := min(1, s.Time.Seconds()/call.Duration.Seconds())
	var filmed time.Duration
	for _, flow := range call.AllFlows() {
		if flow.Kind == record.Media {
			filmed += flow.Spells.Length()
		}
	}
	rated := min(1, float64(s.Rated)/call.FrameRate/filmed.Seconds())
	return (2*streamed + rated) / 3
}

// hang says why a job is given up after standing still for so long, if it is.
func (s status) hang(still, patience time.Duration) string {
	switch {
	case s.InEstimator && still > patience:
		return fmt.Sprintf("the estimator hung at %.3f s: no answer in %v", s.Time.Seconds(), patience)
	case still > harnessPatience:
		return fmt.Sprintf("the call hung at %.3f s", s.Time.Seconds())
	}
	return ""
}

var crashLine = regexp.MustCompile(`(?m)^(panic: |fatal error: |SIG[A-Z]+: ).*`)

func crashReason(exit error, dir string) string {
	log, _ := os.ReadFile(filepath.Join(dir, results.LogFile)) // without it, the exit status has to do
	if line := crashLine.Find(log); line != nil {
		return fmt.Sprintf("the worker crashed: %s (see the call's %s)", line, results.LogFile)
	}
	if exit == nil {
		return "the worker exited in mid-call"
	}
	return fmt.Sprintf("the worker died: %v", exit)
}
