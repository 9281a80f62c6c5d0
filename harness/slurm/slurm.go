// Package slurm hands the shards of a suite to Slurm as a job array, through sbatch, squeue and scancel.
package slurm

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

//go:embed task.sh
var script []byte

// Array is the tasks of one results folder. They go by a name made from its path, by which a later run finds them too.
type Array struct {
	// Dir is for the script, the logs and the marks of tasks that have ended.
	Dir string

	name    string
	cluster []string // the option that names it, if sbatch chose one
}

// Check says whether Slurm's commands are at hand.
func Check() error {
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%w: run this on a login node of a Slurm cluster, or use --shard I/N with another scheduler", err)
		}
	}
	return nil
}

// Open makes the array's folder.
func Open(dir string) (*Array, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	sum := sha256.Sum256([]byte(dir))
	return &Array{Dir: dir, name: fmt.Sprintf("bwelab-%x", sum[:6])}, err
}

// Name is the job name of the tasks.
func (a *Array) Name() string { return a.name }

// Submit starts a task for each of some shards of count, which runs: program run --shard I/N arguments.
// It takes no context, as a job whose submission was cut short might escape Cancel.
func (a *Array) Submit(shards []int, count int, options []string, program string, arguments []string) (job string, err error) {
	var numbers []string
	for _, shard := range shards {
		numbers = append(numbers, strconv.Itoa(shard))
		if err := os.Remove(a.mark(shard)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	path := filepath.Join(a.Dir, "task.sh")
	if err := os.WriteFile(path, script, 0o644); err != nil {
		return "", err
	}
	// Later options win. Those before the user's also win over the SBATCH_ variables of a login shell.
	out, err := call(context.Background(), "sbatch", slices.Concat([]string{"--export=ALL"}, options, []string{
		"--parsable", "--job-name=" + a.name, "--array=" + strings.Join(numbers, ",") + throttle(options),
		"--nodes=1", "--ntasks=1", "--open-mode=append", "--output=" + a.logPattern(),
		path, a.Dir, strconv.Itoa(count), program,
	}, arguments)...)
	job, cluster, elsewhere := strings.Cut(strings.TrimSpace(out), ";")
	if elsewhere {
		a.cluster = []string{"--clusters=" + cluster}
	}
	return job, err
}

// throttle keeps the %N of the user's own --array, which limits the tasks that run at once.
func throttle(options []string) string {
	for _, option := range options {
		if _, limit, found := strings.Cut(option, "%"); found && strings.HasPrefix(option, "--array=") {
			return "%" + limit
		}
	}
	return ""
}

// logPattern names a log after its task. A backslash anywhere turns Slurm's patterns off, and then they share one.
func (a *Array) logPattern() string {
	if strings.Contains(a.Dir, `\`) {
		return strings.ReplaceAll(a.Dir, `\`, `\\`) + "/tasks.log"
	}
	return strings.ReplaceAll(a.Dir, "%", "%%") + "/%a.log"
}

func (a *Array) mark(shard int) string { return filepath.Join(a.Dir, fmt.Sprint(shard, ".ended")) }

// Ended says whether a shard's last task ran to its end.
func (a *Array) Ended(shard int) bool {
	_, err := os.Stat(a.mark(shard))
	return err == nil
}

// Queued says whether any task is waiting or running.
func (a *Array) Queued(ctx context.Context) (bool, error) {
	out, err := call(ctx, "squeue", append(a.filter(), "--all", "--noheader", "--format=%j")...)
	return strings.Contains(out, a.name), err
}

// Cancel stops every task.
func (a *Array) Cancel() error {
	_, err := call(context.Background(), "scancel", a.filter()...)
	return err
}

func (a *Array) filter() []string {
	return append([]string{"--name=" + a.name, fmt.Sprint("--user=", os.Getuid())}, a.cluster...)
}

func call(ctx context.Context, name string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, name, arguments...)
	// These are a user's standing filters, which would hide tasks. SBATCH_WAIT would keep sbatch from returning.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SQUEUE_") || strings.HasPrefix(variable, "SCANCEL_") || strings.HasPrefix(variable, "SBATCH_WAIT=")
	})
	// In a group of its own it does not get the terminal's Ctrl-C.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var complaint bytes.Buffer
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return string(out), nil
}
