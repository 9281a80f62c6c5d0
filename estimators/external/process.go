package external

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// defaultPatience is just under the harness's, which would kill a program before it could say where it is stuck.
	defaultPatience = 27 * time.Second
	// exitGrace is how long a program may take to end once its input has.
	exitGrace = 5 * time.Second
	// stackGrace is how long a hung Python gets to print its stack.
	stackGrace = 2 * time.Second
	// pollStep is how often a silent program is checked for life: its children can hold its pipes open.
	pollStep = 20 * time.Millisecond
)

// The program's standard streams.
const (
	stdin = iota
	stdout
	stderr
)

// process is a running program. It works through system calls alone, with no goroutine, channel or timer, because
// it is started outside the virtual-time bubble and used inside it.
type process struct {
	command  *exec.Cmd
	patience time.Duration // for each answer
	pipes    [3]int        // our end of each stream; -1 once closed
	streams  [3]lineWriter
	log      *bufio.Writer
	output   output
	unsent   []byte
	buffer   [64 << 10]byte
	ended    bool // and waited for
}

// wallClock runs in the bubble too, where time.Now does not.
func wallClock() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // it fails only for an unknown clock
	return time.Duration(now.Nano())
}

func startProcess(command *exec.Cmd, log io.Writer, stack *pythonStack) (_ *process, err error) {
	p := &process{command: command, patience: defaultPatience, pipes: [3]int{-1, -1, -1}, log: bufio.NewWriter(log)}
	p.output = output{log: p.log, stack: stack}
	p.streams[stdout].onLine, p.streams[stderr].onLine = p.output.onStdout, p.output.onStderr
	defer func() {
		if err != nil {
			p.closePipes(stdin, stdout, stderr)
		}
	}()
	var theirs [3]*os.File
	for stream := range p.pipes {
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			return nil, err
		}
		if stream == stdin {
			slices.Reverse(ends[:])
		}
		p.pipes[stream], theirs[stream] = ends[0], os.NewFile(uintptr(ends[1]), "pipe")
		defer theirs[stream].Close()
		if err := unix.SetNonblock(ends[0], true); err != nil {
			return nil, err
		}
	}
	command.Stdin, command.Stdout, command.Stderr = theirs[stdin], theirs[stdout], theirs[stderr]
	if err := command.Start(); errors.Is(err, unix.ENOEXEC) || errors.Is(err, unix.ENOENT) {
		return nil, fmt.Errorf("%w: a script needs a first line such as #!/usr/bin/env python3, with a Unix line end", err)
	} else if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) closePipes(streams ...int) {
	for _, stream := range streams {
		if p.pipes[stream] >= 0 {
			_ = unix.Close(p.pipes[stream])
			p.pipes[stream] = -1
		}
	}
}

// tell sends lines that have no answer.
func (p *process) tell(lines []byte) error {
	return p.exchange(lines, func() bool { return len(p.unsent) == 0 })
}

// ask sends lines, the last of which has an answer of this kind, and gives the answer's text.
func (p *process) ask(lines []byte, kind string) (string, error) {
	if err := p.exchange(lines, func() bool { return len(p.unsent) == 0 && len(p.output.answers) > 0 }); err != nil {
		return "", err
	}
	got := p.output.answers[0]
	p.output.answers = p.output.answers[1:]
	if got.kind != kind {
		p.kill()
		return "", fmt.Errorf("it answered %q where %q was due", got.kind, kind)
	}
	return got.text, nil
}

// exchange sends lines and reads until done. After an error the program has ended.
func (p *process) exchange(lines []byte, done func() bool) error {
	p.unsent = lines
	inTime := p.pump(p.patience, func() bool { return done() || p.complaint() != nil })
	switch {
	case p.complaint() != nil:
		p.end()
		return p.complaint()
	case done():
		return nil
	case inTime:
		p.kill()
		return p.exitError()
	}
	return p.hang()
}

// finish sends the last lines and ends the program. It does not repeat an error that has been returned.
func (p *process) finish(lines []byte) error {
	if p.ended {
		return nil
	}
	if err := p.tell(lines); err != nil {
		return err
	}
	willing := p.end()
	switch {
	case p.complaint() != nil:
		return p.complaint()
	case len(p.output.answers) > 0:
		return errors.New("it gave more answers than it was asked for, so they cannot be matched with the questions")
	case willing && !p.command.ProcessState.Success():
		return p.exitError()
	}
	return nil
}

// end closes the program's input, and kills it if that does not end it.
func (p *process) end() (willing bool) {
	p.closePipes(stdin)
	willing = p.pump(exitGrace, func() bool { return false })
	p.kill()
	return willing
}

// kill ends the program if it has not ended, and logs the last of its output.
func (p *process) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait() // ProcessState tells how it went
	p.ended = true
	p.transfer(0)
	p.closePipes(stdin, stdout, stderr)
	p.streams[stdout].flush()
	p.streams[stderr].flush()
	_ = p.log.Flush()
}

// pump moves data until done or until the program exits. It returns false if the time ran out first.
func (p *process) pump(limit time.Duration, done func() bool) bool {
	defer p.log.Flush()
	for deadline := wallClock() + limit; !done(); {
		if wallClock() > deadline {
			return false
		}
		step := pollStep
		if p.pipes[stdout] < 0 { // it is on its way out
			step = time.Millisecond
		}
		if p.transfer(step); !done() && p.hasExited() {
			p.transfer(0)
			break
		}
	}
	return true
}

// transfer waits for a pipe to be ready, then moves a pipeful through each that is.
func (p *process) transfer(wait time.Duration) {
	var ready [3]unix.PollFd
	for stream, pipe := range p.pipes {
		ready[stream] = unix.PollFd{Fd: int32(pipe), Events: unix.POLLIN}
	}
	if ready[stdin].Events = unix.POLLOUT; len(p.unsent) == 0 {
		ready[stdin].Fd = -1
	}
	_, _ = unix.Poll(ready[:], int(wait.Milliseconds())) // it only saves spinning: no pipe blocks
	if ready[stdin].Fd >= 0 {
		if n, err := unix.Write(p.pipes[stdin], p.unsent); err == nil {
			p.unsent = p.unsent[n:]
		} else if errors.Is(err, unix.EPIPE) {
			p.closePipes(stdin)
		}
	}
	for _, stream := range [...]int{stderr, stdout} {
		if n, err := unix.Read(p.pipes[stream], p.buffer[:]); n > 0 {
			p.streams[stream].write(p.buffer[:n])
		} else if err == nil {
			p.closePipes(stream)
		}
	}
}

func (p *process) hasExited() bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, p.command.Process.Pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return err == nil && info.Signo != 0
}

// complaint is the error that the program has reported, if any.
func (p *process) complaint() error {
	for _, each := range p.output.answers {
		if each.kind == errorAnswer {
			return fmt.Errorf("%.500s", each.text)
		}
	}
	return nil
}

func (p *process) exitError() error {
	reason := fmt.Sprintf("its program ended (%v)", p.command.ProcessState)
	if stack := p.output.stack; stack != nil && stack.place != "" {
		return fmt.Errorf("%s at %s", reason, stack.place)
	}
	if p.output.lastComplaint != "" {
		return fmt.Errorf("%s: %.300s", reason, p.output.lastComplaint)
	}
	return errors.New(reason)
}

// hang kills a program that does not answer, and says what is known of why.
func (p *process) hang() error {
	stack := p.output.stack
	if stack != nil {
		_ = p.command.Process.Signal(unix.SIGUSR1)
		p.pump(stackGrace, func() bool { return stack.place != "" })
	}
	p.kill()
	reason := fmt.Sprintf("no answer in %v", p.patience)
	switch {
	case stack == nil && p.output.lastPrint != "":
		return fmt.Errorf("%s: an answer starts with @bwelab, and the last that it printed is %.80q", reason, p.output.lastPrint)
	case stack == nil:
		return fmt.Errorf("%s: does it flush its output after each answer?", reason)
	case stack.place != "":
		return fmt.Errorf("%s: it is stuck at %s", reason, stack.place)
	}
	return errors.New(reason)
}
