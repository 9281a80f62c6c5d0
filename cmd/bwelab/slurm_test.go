package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"

	"bwelab/results"
)

const slurmConfig = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
PluginDir=%[2]s
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=short Nodes=localhost
`

// TestOnSlurm needs root, and BWELAB_SLURM to name a folder with Debian's packages unpacked, as .ci/slurm has it.
func TestOnSlurm(t *testing.T) {
	root := os.Getenv("BWELAB_SLURM")
	if root == "" {
		t.Skip("BWELAB_SLURM is not set: run .ci/slurm")
	}
	if os.Getppid() != 1 || os.Getenv("BWELAB_TEST_CLUSTER") == "" {
		// In these namespaces the daemons have only loopback, see no cgroups, and end with the shell, which reaps them.
		inside := exec.CommandContext(t.Context(), "unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child", "sh", "-c",
			`mount -t tmpfs tmpfs /sys/fs/cgroup && "$@"; exit`, "sh", os.Args[0], "-test.v", "-test.run=^TestOnSlurm$")
		inside.Env = append(os.Environ(), "BWELAB_TEST_CLUSTER=1")
		inside.Stdout, inside.Stderr, inside.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		require.NoError(t, inside.Run())
		return
	}
	startSlurm(t, root)
	const onSlurm = "--on slurm --tasks 3 --sbatch=--partition=short --sbatch=--time=30"

	t.Run("a cancelled task is submitted again", func(t *testing.T) {
		l := newLab(t, "estimators: [merlin-retrained, {name: mine, python: mine}, gated]\nrepeats: 3")
		l.write("mine/BandwidthEstimator.py", "class Estimator:\n def report_states(self, stats): pass\n def get_estimated_bandwidth(self): return 400000\n")
		const out, name = `it's "100%j" $(touch oops) out`, "--set=name=it's $HOME `touch oops`"
		l.closeGate()
		run := l.start(append(into(out, onSlurm, "--jobs=1 --sbatch=--export=ALL,BWELAB_CACHE=node-cache"), name)...)
		run.untilExists(l.path("waiting2"))
		task := slurmSays(t, "squeue", "--noheader", "--format=%F")[0] + "_2"
		slurmSays(t, "scancel", task)
		run.until(func() bool { return !strings.Contains(fmt.Sprint(slurmSays(t, "squeue", "--format=%i")), task) })
		l.openGate()

		assert.Regexp(t, `(?s)Submitted 9 calls in 3 tasks.*Submitted 1 calls in 1 tasks.*Report:`, run.wait(0))
		assert.Contains(t, l.read(out, "slurm", "2.log"), "CANCELLED")
		assert.NoFileExists(t, l.path("oops"))
		assert.DirExists(t, l.path("node-cache"))
		l.run(0, append(into("local"), name)...)
		l.requireSameResults("local", out)
	})

	t.Run("a later run finds the tasks of a killed one, and cancels them on Ctrl-C", func(t *testing.T) {
		l := newLab(t, "estimators: [gated]")
		const out = `back\slash`
		l.closeGate()
		run := l.start(into(out, onSlurm)...)
		run.untilExists(l.path("waiting1"))
		require.NoError(t, run.Process.Kill())
		run.wait(-1)

		run = l.start(into(out, onSlurm)...)
		run.until(func() bool { return strings.Contains(run.output.String(), "Waiting for the tasks of an earlier run") })
		require.NoError(t, run.Process.Signal(os.Interrupt))
		assert.Contains(t, run.wait(1), "the Slurm tasks are cancelled")
		for len(slurmSays(t, "squeue", "--noheader")) > 0 {
			time.Sleep(100 * time.Millisecond)
		}
		assert.Equal(t, 1, strings.Count(l.read(out, "slurm", "tasks.log"), "CANCELLED"))
		assert.Empty(t, l.calls(out))
	})

	t.Run("a failed call is an outcome, and tasks that do nothing are given up", func(t *testing.T) {
		l := newLab(t, "estimators: [crashes, constant]")
		printed := l.run(1, into("out", onSlurm)...)
		assert.Equal(t, 1, strings.Count(printed, "Submitted"))
		assert.Contains(t, printed, "1 of 2 calls failed")
		assert.Contains(t, l.read("out", results.TableFile), "SIGSEGV")

		// The node gets no usable cache.
		printed = l.run(1, into("broken", onSlurm, "--sbatch=--export=ALL,BWELAB_CACHE=/dev/null")...)
		assert.Equal(t, 3, strings.Count(printed, "Submitted"))
		assert.Contains(t, printed, "see the log of task 1")
		assert.Contains(t, l.read("broken", "slurm", "1.log"), "/dev/null")
		assert.Contains(t, l.run(1, into("refused", onSlurm, "--sbatch=--partition=none")...), "invalid partition")
	})
}

func startSlurm(t *testing.T, root string) {
	require.NoError(t, syscall.Sethostname([]byte("localhost")))
	loopback, err := netlink.LinkByName("lo")
	require.NoError(t, err)
	require.NoError(t, netlink.LinkSetUp(loopback))
	// glibc resolves no IPv4 name for Slurm on a host whose one address is 127.0.0.1.
	second, err := netlink.ParseAddr("127.0.0.2/8")
	require.NoError(t, err)
	second.Scope = syscall.RT_SCOPE_HOST
	require.NoError(t, netlink.AddrAdd(loopback, second))

	plugins, err := filepath.Glob(filepath.Join(root, "usr/lib/*/slurm-wlm"))
	require.NoError(t, err)
	require.Len(t, plugins, 1)
	state := &lab{t: t, dir: t.TempDir()}
	state.write("slurm.conf", fmt.Sprintf(slurmConfig, state.dir, plugins[0]))
	state.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")
	t.Setenv("SLURM_CONF", state.path("slurm.conf"))
	t.Setenv("LD_LIBRARY_PATH", plugins[0]+":"+filepath.Dir(plugins[0]))
	t.Setenv("PATH", root+"/usr/bin:"+root+"/usr/sbin:"+os.Getenv("PATH"))

	daemon := func(program string, args ...string) *process {
		p, err := state.launch(state.command(program, args...))
		require.NoError(t, err)
		return p
	}
	slurmSays(t, "mungekey", "--keyfile", state.path("munge.key"))
	daemon("munged", "--foreground", "--force", "--key-file", state.path("munge.key"), "--socket", state.path("munge.socket"),
		"--pid-file", state.path("munge.pid"), "--seed-file", state.path("munge.seed")).untilExists(state.path("munge.socket"))
	controller := daemon("slurmctld-wlm", "-D")
	controller.until(func() bool { return exec.Command("scontrol", "show", "partition").Run() == nil })
	daemon("slurmd-wlm", "-D", "-d", root+"/usr/sbin/slurmstepd-wlm").until(func() bool {
		return fmt.Sprint(slurmSays(t, "sinfo", "--noheader", "--format=%t")) == "[idle]"
	})
}

// slurmSays gives the words that a command prints.
func slurmSays(t *testing.T, program string, args ...string) []string {
	out, err := exec.Command(program, args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.Fields(string(out))
}
