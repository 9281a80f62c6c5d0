// Package kerneltest helps tests that need real time. They carry the build tag "realtime", and their packages
// must run one at a time.
package kerneltest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"bwelab/shaper/kernel"
)

// Main runs a package's tests in a process that can open links, whoever the user is, and exits.
func Main(m *testing.M) {
	if kernel.Isolated() {
		Hurry()
		os.Exit(m.Run())
	}
	status, err := kernel.Isolate(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, "real-time tests need root or user namespaces:", err)
		status = 1
	}
	os.Exit(status)
}

// Hurry puts this process and all that it starts ahead of other work, as far as it is allowed. Where the scheduler
// shares time among sessions first, that takes a session of its own.
func Hurry() {
	kernel.Hurry()
	if _, err := unix.Setsid(); err == nil {
		_ = os.WriteFile("/proc/self/autogroup", []byte("-20"), 0)
	}
}

// Retry fails the test on any error from try. It tries again only if the product says that the machine could not
// keep up. That fails the test too in the end, unless something else is known to be the cause: then it is skipped.
func Retry(t testing.TB, try func() error) {
	t.Helper()
	const attempts, attemptsWithExcuse = 6, 2
	start := measureLoad(t)
	err := try()
	for attempt := 1; errors.Is(err, kernel.ErrOverloaded); attempt++ {
		if excuse := start.excuse(t); excuse != "" && attempt >= attemptsWithExcuse {
			t.Skipf("%s, and %v", excuse, err)
		} else if attempt == attempts {
			break
		}
		t.Log("trying again:", err)
		err = try()
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Measure runs a test of timing. A link lets a rare stall pass that can spoil so short a run, so on a busy machine the
// test has to pass only once in a few tries.
func Measure(t *testing.T, test func(testing.TB)) {
	const tries = 4
	for n := 1; ; n++ {
		start, try := measureLoad(t), &trial{T: t}
		if try.run(test); try.complaints == "" {
			return
		}
		if n == tries || start.excuse(t) == "" {
			t.Fatal(try.complaints)
		}
		t.Log("trying again:", try.complaints)
	}
}

// trial keeps what testify's assertions say, without failing the test.
type trial struct {
	*testing.T
	complaints string
}

func (t *trial) Errorf(format string, args ...any) { t.complaints += fmt.Sprintf(format, args...) }
func (t *trial) FailNow()                          { panic(t) }

func (t *trial) run(test func(testing.TB)) {
	defer func() {
		if value := recover(); value != nil && value != t {
			panic(value)
		}
	}()
	test(t)
}

// Together measures subtests all at once, however few the cores: they mostly sleep.
func Together[T any](t *testing.T, cases map[string]T, test func(testing.TB, T)) {
	var running sync.WaitGroup
	for name, c := range cases {
		running.Go(func() {
			t.Run(name, func(t *testing.T) { Measure(t, func(t testing.TB) { test(t, c) }) })
		})
	}
	running.Wait()
}
