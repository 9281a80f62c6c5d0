package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bwelab/estimators"
	"bwelab/estimators/catalog"
	"bwelab/estimators/constant"
	"bwelab/internal/units"
	"bwelab/internal/video"
	"bwelab/internal/vpx"
	"bwelab/results"
)

// labVariable makes this test program be bwelab itself, with two more estimators. It names the test's folder.
const labVariable = "BWELAB_TEST_LAB"

func TestMain(m *testing.M) {
	if os.Getenv(labVariable) == "" {
		os.Exit(m.Run())
	}
	for name, before := range map[string]func(){"gated": waitAtGate, "crashes": crashInC} {
		catalog.Register(estimators.Definition{Name: name, New: func(estimators.Setup, any) (estimators.Estimator, error) {
			before()
			return &constant.Estimator{Rate: 500 * units.Kbps}, nil
		}})
	}
	main()
}

// waitAtGate holds a run in mid-call for as long as the test wants.
func waitAtGate() {
	dir := os.Getenv(labVariable)
	for exists(filepath.Join(dir, "gate")) {
		_ = os.WriteFile(filepath.Join(dir, "waiting"+os.Getenv("SLURM_ARRAY_TASK_ID")), nil, 0o644)
		time.Sleep(20 * time.Millisecond)
	}
}

// crashInC has libvpx read memory that it may not.
func crashInC() {
	frame := video.Black(64, 64)
	frame.Y.Pix, _ = syscall.Mmap(-1, 0, 64*64, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	encoder, _ := vpx.NewEncoder(64, 64, 30)
	_, _, _ = encoder.Encode(frame, 0, units.Mbps, false)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// lab is a folder with a suite of very cheap calls, suite.yaml, its inputs and its own cache.
type lab struct {
	t   *testing.T
	dir string
	env []string
}

func newLab(t *testing.T, suite string) *lab {
	l := &lab{t: t, dir: t.TempDir()}
	l.env = []string{labVariable + "=" + l.dir, "BWELAB_CACHE=" + l.path("cache"), "GORACE=atexit_sleep_ms=0"}
	var clip bytes.Buffer
	writer, frame := video.NewWriter(&clip, 64, 64, 30), video.Black(64, 64)
	for i := range 6 {
		for j := range frame.Y.Pix {
			frame.Y.Pix[j] = byte((j + i) * j / 64)
		}
		require.NoError(t, writer.Write(frame))
	}
	l.write("clip.y4m", clip.String())
	l.write("bus.down", "5\n10\n30\n40\n")
	l.write("suite.yaml", "video: clip.y4m\ncodec: model\nduration: 1s\ntraces: [bus.down]\nlink: {loss: 2%}\n"+suite)
	return l
}

func (l *lab) path(names ...string) string { return filepath.Join(l.dir, filepath.Join(names...)) }

func (l *lab) write(name, text string) {
	require.NoError(l.t, os.MkdirAll(filepath.Dir(l.path(name)), 0o755))
	require.NoError(l.t, os.WriteFile(l.path(name), []byte(text), 0o644))
}

func (l *lab) read(names ...string) string {
	data, err := os.ReadFile(l.path(names...))
	require.NoError(l.t, err)
	return string(data)
}

func (l *lab) closeGate() { l.write("gate", "") }
func (l *lab) openGate()  { require.NoError(l.t, os.Remove(l.path("gate"))) }

// tree gives the contents of every file under a folder.
func (l *lab) tree(dir string) map[string]string {
	files := map[string]string{}
	require.NoError(l.t, fs.WalkDir(os.DirFS(l.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = l.read(dir, name)
		}
		return err
	}))
	return files
}

// calls gives the folders of the calls in a results folder, relative to the lab.
func (l *lab) calls(dir string) (calls []string) {
	entries, _ := os.ReadDir(l.path(dir, results.CallsDir)) // a run may not have made it yet
	for _, entry := range entries {
		calls = append(calls, filepath.Join(dir, results.CallsDir, entry.Name()))
	}
	return calls
}

func (l *lab) requireSameResults(want, got string) {
	l.t.Helper()
	require.Equal(l.t, l.read(want, results.TableFile), l.read(got, results.TableFile))
	require.Equal(l.t, l.tree(filepath.Join(want, results.CallsDir)), l.tree(filepath.Join(got, results.CallsDir)))
	require.FileExists(l.t, l.path(got, results.ReportFile))
}

// process is a program that a test has started.
type process struct {
	t *testing.T
	*exec.Cmd
	output transcript
	ended  chan struct{}
}

// transcript can be read while it is written.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

func (l *lab) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(l.t.Context(), program, args...)
	command.Dir, command.Env = l.dir, append(os.Environ(), l.env...)
	return command
}

func (l *lab) launch(command *exec.Cmd) (*process, error) {
	p := &process{t: l.t, Cmd: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr = &p.output, &p.output
	if err := command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = command.Wait() // wait looks at the status
		close(p.ended)
	}()
	l.t.Cleanup(func() { <-p.ended })
	return p, nil
}

func (l *lab) program() string {
	path, err := os.Executable()
	require.NoError(l.t, err)
	return path
}

// start starts bwelab.
func (l *lab) start(args ...string) *process {
	p, err := l.launch(l.command(l.program(), args...))
	require.NoError(l.t, err)
	return p
}

// run gives what bwelab printed, once it has exited with this status.
func (l *lab) run(status int, args ...string) string {
	l.t.Helper()
	return l.start(args...).wait(status)
}

func (p *process) wait(status int) string {
	p.t.Helper()
	<-p.ended
	require.Equal(p.t, status, p.ProcessState.ExitCode(), "%s\n%s", p.Args[1:], &p.output)
	return p.output.String()
}

// until waits for a condition, which must come about while the process lives.
func (p *process) until(condition func() bool) {
	p.t.Helper()
	for !condition() {
		select {
		case <-p.ended:
			require.True(p.t, condition(), "%s has ended:\n%s", p.Args[1:], &p.output)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (p *process) untilExists(path string) {
	p.t.Helper()
	p.until(func() bool { return exists(path) })
}

// into gives the arguments that run the lab's suite.
func into(dir string, more ...any) []string {
	return append([]string{"run", "suite.yaml", "--jobs=2", "--out", dir}, strings.Fields(fmt.Sprintln(more...))...)
}
