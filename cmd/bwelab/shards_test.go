package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/results"
)

const nineCalls = "estimators: [gcc, constant, gated]\nrepeats: 3"

func TestShardsShareAFolder(t *testing.T) {
	l := newLab(t, nineCalls)
	l.closeGate()
	var shards []*process
	for i := range 3 {
		shards = append(shards, l.start(into("out", fmt.Sprintf("--shard=%d/3", i+1))...))
	}
	shards[0].until(func() bool { return len(l.calls("out")) == 6 })
	var refused []*process
	for _, more := range []string{"--shard 2/3", "--shard 4/4", "--shard 4/4 --set link.delay=50ms"} {
		refused = append(refused, l.start(into("out", more)...))
	}
	assert.Contains(t, refused[0].wait(2), "another run is writing to out")
	assert.Contains(t, refused[1].wait(2), "in 3 shards, not 4")
	assert.Contains(t, refused[2].wait(2), "the suite's link differs")

	l.openGate()
	var printed string
	for _, shard := range shards {
		printed += shard.wait(0)
	}
	assert.Equal(t, 1, strings.Count(printed, "Measuring the encoder"))
	assert.Equal(t, 1, strings.Count(printed, "Report:"), "by the last to leave")
	l.run(0, into("local")...)
	l.requireSameResults("local", "out")
}

func TestMergeJoinsTheFoldersOfOtherMachines(t *testing.T) {
	home := newLab(t, nineCalls)
	home.run(0, into("local")...)
	for _, i := range []string{"1", "2", "3"} {
		away := newLab(t, nineCalls)
		assert.Contains(t, away.run(0, into("out", "--shard "+i+"/3")...), "its 3 of the suite's 9 calls")
		if i == "2" { // as after a kill
			require.NoError(t, os.Remove(away.path("out", results.TableFile)))
		}
		require.NoError(t, os.Rename(away.path("out"), home.path("parts"+i)))
		require.NoError(t, os.RemoveAll(away.dir))
	}
	before := home.tree("parts1")

	assert.Regexp(t, `3 of 9 calls are missing.*\n.*--shard 2/3\.`, home.run(1, "merge", "parts3", "parts1", "parts1", "--out", "all"))
	assert.Contains(t, home.run(0, "merge", "parts2", "--out", "all"), "Report:")
	home.requireSameResults("local", "all")
	assert.Contains(t, home.run(0, into("all")...), "9 of 9 calls are already in")
	assert.Equal(t, before, home.tree("parts1"))
}

func TestMergeRefusesFoldersThatDoNotBelongTogether(t *testing.T) {
	l := newLab(t, "estimators: [constant]")
	l.run(0, into("a")...)
	l.run(0, into("seed", "--set seed=2")...)
	l.run(0, "score", "a", "--out", "scored")
	l.write("bus.down", "5\n10\n")
	l.run(0, into("trace")...)
	require.NoError(t, os.CopyFS(l.path("build"), os.DirFS(l.path("a"))))
	manifest, err := results.ReadManifest(l.path("build"))
	require.NoError(t, err)
	manifest.Versions["bwelab_sha256"], manifest.Plan = "another", "another"
	require.NoError(t, results.WriteManifest(l.path("build"), manifest))
	before := l.tree(".")

	t.Chdir(l.dir)
	for arguments, cause := range map[string]string{
		"a seed --out all":   "the suite's seed differs (1 and 2)",
		"a trace --out all":  "the contents of bus.down differ",
		"a build --out all":  "the builds of bwelab differ",
		"a scored --out all": "was scored again",
		"a cache --out all":  "cache is not a results folder",
		"a --out seed":       "seed holds other results",
		"a --out ./a/":       "is also the folder to write",
		"a --out cache":      "is not empty and is not a results folder",
	} {
		_, _, err := runOnResults(strings.Fields("merge " + arguments)...)
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, before, l.tree("."))
}

func TestDryRunCountsWhatIsLeftAndWritesNothing(t *testing.T) {
	l := newLab(t, nineCalls)
	assert.Contains(t, l.run(0, into("out", "--dry-run --shard 2/3")...), "Calls: 3 to run, 0 already")
	assert.NoDirExists(t, l.path("out"))
	l.run(0, into("out", "--only gcc")...)
	before := l.tree(".")
	assert.Regexp(t, `Calls: 6 to run, 3 already in out\nTime: .*\nDisk: +about 0.2 MB`, l.run(0, into("out", "--dry-run")...))
	assert.Equal(t, before, l.tree("."))
}

func TestBadClusterFlagsAreRefused(t *testing.T) {
	for flags, cause := range map[string]string{
		"--shard 0/4":               "I from 1 to N",
		"--shard 5/4":               "I from 1 to N",
		"--shard 2":                 "write I/N",
		"--on pbs":                  "only slurm",
		"--tasks 4":                 "for --on slurm",
		"--on slurm --shard 1/2":    "--tasks",
		"--on slurm --sbatch short": "with its dashes",
	} {
		_, _, err := runOnResults(strings.Fields("run demo " + flags)...)
		assert.ErrorContains(t, err, cause)
	}
}
