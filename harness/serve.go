package harness

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bwelab/harness/call"
	"bwelab/results"
	"bwelab/scenarios"
)

// ServeIfWorker never returns in a process that Run started as a worker, and does nothing in any other.
// A program that calls Run must call it first, once its estimators are registered.
func ServeIfWorker() {
	if os.Getenv(workerVariable) == "" {
		return
	}
	os.Unsetenv(workerVariable)
	syscall.CloseOnExec(jobsFD)
	syscall.CloseOnExec(repliesFD)
	// A blocking read would keep the worker's one thread from each new job, until the runtime noticed some 15 ms later.
	_ = syscall.SetNonblock(jobsFD, true)
	// A scheduler sends this to all of a task's processes. It is for the run to act on: the call has not failed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)

	jobs := make(chan job)
	go func() {
		for decoder := json.NewDecoder(os.NewFile(jobsFD, "jobs")); ; {
			var j job
			if decoder.Decode(&j) != nil {
				// The run is gone, perhaps by kill -9. So must this process be, and any that an estimator started.
				_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
				os.Exit(1)
			}
			jobs <- j
		}
	}()
	replies := json.NewEncoder(os.NewFile(repliesFD, "replies"))
	var media studio
	for j := range jobs {
		runtime.GOMAXPROCS(threadsFor(&j.Call))
		serve(j, &media, func(r reply) { _ = replies.Encode(r) }) // a run that has gone is noticed above
	}
}

// threadsFor is the cheapest GOMAXPROCS for a call in virtual time. Each packet passes through several goroutines,
// which favours one. But without a spare, the runtime wakes over and over during each call into libvpx.
func threadsFor(c *scenarios.Call) int {
	if c.Codec == scenarios.Model {
		return 1
	}
	return 2
}

// jobProgress is written by a job and read by its heartbeat.
type jobProgress struct {
	call     call.Progress
	building atomic.Bool // the estimator is being built or closed
	rated    atomic.Int64
}

func (p *jobProgress) status() status {
	return status{Time: p.call.Time(), Rated: int(p.rated.Load()), InEstimator: p.call.InEstimator() || p.building.Load()}
}

func serve(j job, media *studio, send func(reply)) {
	var progress jobProgress
	done := make(chan verdict)
	go func() {
		var v verdict
		err := captureOutput(filepath.Join(j.Dir, results.LogFile))
		if err == nil {
			v.Scores, v.Flows, err = execute(j, media, &progress)
		}
		if err != nil {
			v.Reason = strings.Join(strings.Fields(err.Error()), " ")
			v.DiskFull = isDiskFull(err)
		}
		done <- v
	}()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			send(reply{Status: progress.status()})
		case v := <-done:
			send(reply{Verdict: &v})
			return
		}
	}
}

// captureOutput sends this process's standard output and error to a file, crashes included.
func captureOutput(path string) error {
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	return errors.Join(unix.Dup2(int(log.Fd()), syscall.Stdout), unix.Dup2(int(log.Fd()), syscall.Stderr))
}
