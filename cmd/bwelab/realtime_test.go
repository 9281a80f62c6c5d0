//go:build realtime

package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"

	"bwelab/results"
	"bwelab/shaper/kernel"
	"bwelab/shaper/kernel/kerneltest"
)

// installation is the built program, in a folder that any user can work in.
type installation struct{ dir string }

func install(t *testing.T) installation {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	require.NoError(t, os.Chmod(dir, 0o777))
	out, err := exec.Command("go", "build", "-o", dir, ".").CombinedOutput()
	require.NoError(t, err, "%s", out)
	const suite = "traces: [2Mbps]\nestimators: [gcc]\nvideo: builtin:meeting-small\nduration: 3s\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "suite.yaml"), []byte(suite), 0o644))
	return installation{dir}
}

const nobody = 65534

// command runs as an ordinary user if asked to, or if the test does. Its processes all carry the test's name.
func (in installation) command(t testing.TB, ordinary bool, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), filepath.Join(in.dir, "bwelab"), args...)
	cmd.Dir = in.dir
	cmd.Env = append(os.Environ(), "BWELAB_CACHE="+filepath.Join(in.dir, fmt.Sprint("cache-", ordinary)), "TMPDIR="+in.dir, in.mark(t))
	if ordinary && os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (in installation) mark(t testing.TB) string { return "TEST_MARK=" + in.dir + t.Name() + "." }

// output runs a command that must succeed.
func (in installation) output(t testing.TB, ordinary bool, args ...string) (out []byte) {
	kerneltest.Retry(t, func() (err error) {
		var stderr bytes.Buffer
		cmd := in.command(t, ordinary, args...)
		cmd.Stderr = &stderr
		if out, err = cmd.Output(); err == nil {
			return nil
		}
		if strings.Contains(stderr.String(), kernel.ErrOverloaded.Error()) {
			err = kernel.ErrOverloaded
		}
		return fmt.Errorf("%w\n%s", err, &stderr)
	})
	return out
}

// processes are the live ones that the test's commands have started.
func (in installation) processes(t testing.TB) (ids []int) {
	paths, err := filepath.Glob("/proc/[0-9]*/environ")
	require.NoError(t, err)
	for _, path := range paths {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte(in.mark(t))) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			ids = append(ids, id)
		}
	}
	return ids
}

// awaitLink waits for a process that is playing a link, which only then has a thread in a router's namespace.
func (in installation) awaitLink(t testing.TB) (id int) {
	require.Eventually(t, func() bool {
		for _, id = range in.processes(t) {
			tables, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/net/dev", id))
			routers := 0
			for _, table := range tables {
				if devices, _ := os.ReadFile(table); bytes.Contains(devices, []byte("trunk:")) {
					routers++
				}
			}
			// The process that tries the backend is soon gone, and then has no environment.
			environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", id))
			if routers > 0 && len(environment) > 0 && !bytes.Contains(environment, []byte("BWELAB_TRY")) {
				return true
			}
		}
		return false
	}, time.Minute, 20*time.Millisecond)
	time.Sleep(500 * time.Millisecond)
	return id
}

func hostNetwork(t testing.TB) (state []string) {
	links, err := netlink.LinkList()
	require.NoError(t, err)
	for _, link := range links {
		qdiscs, err := netlink.QdiscList(link)
		require.NoError(t, err)
		state = append(state, fmt.Sprint(link.Attrs().Name, link.Attrs().Flags, len(qdiscs)))
	}
	for _, name := range []string{"/proc/net/route", "/proc/sys/net/ipv4/ip_forward"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		state = append(state, string(text))
	}
	return state
}

func TestRealTimeCommands(t *testing.T) {
	in, before := install(t), hostNetwork(t)
	kerneltest.Hurry()
	backends := map[string]string{"tc": "tc", "packet": "packet"}

	for name, ordinary := range map[string]bool{"this user": false, "an ordinary user": true} {
		t.Run("two runs at once score like the virtual one as "+name, func(t *testing.T) {
			run := func(t testing.TB, backend string) *results.Run {
				out := filepath.Join(in.dir, rand.Text()) // another try must not resume
				in.output(t, ordinary, "run", "suite.yaml", "--backend", backend, "--out", out, "--set", "estimators=[constant]")
				run, err := results.Open(out)
				require.NoError(t, err)
				return run
			}
			want := run(t, "virtual").Rows[0].Scores
			kerneltest.Together(t, backends, func(t testing.TB, backend string) {
				got := run(t, backend)
				require.InDelta(t, want[results.QoE], got.Rows[0].Scores[results.QoE], 4)
				require.InEpsilon(t, want[results.Utilization], got.Rows[0].Scores[results.Utilization], 0.05)
				note, err := kernel.Try(backend)
				require.NoError(t, err)
				require.Equal(t, note, strings.Join(got.Manifest.Notes, ""))
			})
		})
	}

	t.Run("TCP fills the link", func(t *testing.T) {
		kerneltest.Together(t, backends, func(t testing.TB, backend string) {
			var report struct {
				End struct {
					Received struct {
						Rate float64 `json:"bits_per_second"`
					} `json:"sum_received"`
				}
			}
			out := in.output(t, true, "link", "12Mbps", "--backend", backend, "--far", "iperf3 -s -1", "--",
				"sh", "-c", "iperf3 -c $BWELAB_FAR -t 3 --json")
			require.NoError(t, json.Unmarshal(out, &report))
			require.InDelta(t, 11.4e6, report.End.Received.Rate, 0.6e6)
		})
	})

	t.Run("link passes on the exit status and replaces only a log", func(t *testing.T) {
		for range 2 {
			in.output(t, true, "link", "12Mbps", "--log", "up.log", "--", "bash", "-c", "echo hello >/dev/udp/10.0.0.2/9; sleep 0.1")
		}
		log, err := os.ReadFile(filepath.Join(in.dir, "up.log"))
		require.NoError(t, err)
		require.Regexp(t, `(?s)^# mahimahi mm-link.*\n1 # 1504\n.*\d \+ 38\n\d+ # 1504\n\d+ - 38 1\n`, string(log))
		out, _ := in.command(t, false, "link", "1Mbps", "--log", "suite.yaml", "--", "true").CombinedOutput()
		require.Contains(t, string(out), "is not a link's log")
		require.EqualError(t, in.command(t, true, "link", "1Mbps", "--", "sh", "-c", "exit 7").Run(), "exit status 7")
	})

	t.Run("calibrate", func(t *testing.T) {
		kerneltest.Measure(t, func(t testing.TB) {
			var errs map[string]any
			require.NoError(t, json.Unmarshal(in.output(t, true, "calibrate", "--backend", "packet", "--duration", "1s", "--json"), &errs))
			require.InDelta(t, 0, errs["throughput_error"], 0.02)
			require.InDelta(t, 0, errs["delay_p50_error_ms"], 2)
			require.InDelta(t, 0, errs["delay_p95_error_ms"], 2)
		})
	})

	t.Run("a stalled call fails and has no scores", func(t *testing.T) {
		cmd := in.command(t, false, "run", "suite.yaml", "--backend", "tc", "--out", "stalled")
		require.NoError(t, cmd.Start())
		worker := in.awaitLink(t)
		require.NoError(t, syscall.Kill(worker, syscall.SIGSTOP))
		time.Sleep(300 * time.Millisecond)
		require.NoError(t, syscall.Kill(worker, syscall.SIGCONT))
		require.EqualError(t, cmd.Wait(), "exit status 1")
		run, err := results.Open(filepath.Join(in.dir, "stalled"))
		require.NoError(t, err)
		require.Contains(t, run.Rows[0].Reason, "could not keep up")
		require.Empty(t, run.Rows[0].Scores)
	})

	// The namespaces have no names, so they and all that is in them go with the last process.
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		kerneltest.Together(t, map[string][]string{
			"nothing outlives run when " + signal.String():  {"run", "suite.yaml", "--backend", "tc", "--set", "duration=60s", "--out", signal.String()},
			"nothing outlives link when " + signal.String(): {"link", "1Mbps", "--backend", "tc", "--far", "setsid sleep 600 & iperf3 -s", "--", "sh", "-c", "sleep 600 & sleep 600"},
		}, func(t testing.TB, args []string) {
			cmd := in.command(t, true, args...)
			require.NoError(t, cmd.Start())
			in.awaitLink(t)
			require.Equal(t, before, hostNetwork(t))
			require.NoError(t, cmd.Process.Signal(signal))
			require.Error(t, cmd.Wait())
			require.Eventually(t, func() bool { return len(in.processes(t)) == 0 }, 10*time.Second, 20*time.Millisecond)
		})
	}
	require.Equal(t, before, hostNetwork(t))
}
