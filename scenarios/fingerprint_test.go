package scenarios

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

func TestFingerprintFollowsEverySetting(t *testing.T) {
	w := everythingWorkspace(t)
	seen := map[string]string{w.load(everything).Calls[0].Fingerprint: "no change"}
	for _, set := range []string{
		"duration=91s", "seed=8", "backend=virtual", "link.delay=26ms", "link.jitter=0", "link.queue=151kB",
		"link.queue.discipline=pie", "link.loss=1%", "link.loss.burst=0", "video.frame_rate=50", "video={width: 96, height: 64}",
		"frame_rate=30", "codec=vp8", "audio=true", "bitrate.min=99kbps", "bitrate.start=2Mbps", "bitrate.max=3Mbps",
		"feedback_interval=61ms", "scoring.deadline=1s", "scoring.delay_max=1s", "keep=[]", "traces.bus.offset=31s",
		"traces.bus.scale=0.3", "traces.bus.return=1Mbps", "traces.bus.name=tram", "estimators.tuned.gain=0.6",
		"estimators.tuned.tags=[]", "estimators.tuned.name=other",
	} {
		fingerprint := w.load(everything, set).Calls[0].Fingerprint
		assert.Empty(t, seen[fingerprint], set)
		seen[fingerprint] = set
	}
	for name, text := range map[string]string{
		"bus.down": "11\n20\n60000\n", "bus.up": "31\n45000\n", "raw.yuv": strings.Repeat("b", 64*96*3/2),
	} {
		w.write(name, text)
		fingerprint := w.load(everything).Calls[0].Fingerprint
		assert.Empty(t, seen[fingerprint], name)
		seen[fingerprint] = name
	}
	assert.NotEqual(t, w.load(everything).Calls[4].Fingerprint,
		w.load(everything, "traces.steps.steps=[{rate: 1Mbps, for: 20s}, {rate: 1bps, for: 1.5s}]").Calls[4].Fingerprint)
}

func TestFingerprintIgnoresTheFolderAndTheRestOfTheSuite(t *testing.T) {
	want := fingerprints(everythingWorkspace(t).load(everything))
	grown := strings.NewReplacer("traces:\n", "traces:\n  - bus.up\n", "estimators:\n", "estimators:\n  - gcc\n").Replace(everything)
	assert.Subset(t, fingerprints(everythingWorkspace(t).load(grown, "repeats=3", "name=other")), want)
}

func TestTheResolvedSuiteLoadsToTheSameCalls(t *testing.T) {
	w := everythingWorkspace(t)
	w.write("10", "1\n")
	for _, text := range []string{
		minimal,
		everything,
		everything + "sweep: {traces.bus.scale: [0.20, 1e-1], audio: [true, off], link: [{loss: 1%, delay: 0}], seed: [1000000]}",
		"traces: [{file: 10}, {file: '*.down', scale: 2}, 0]\nestimators: [{use: gcc}]\nseed: 9007199254740991",
	} {
		suite := w.load(text, "link.jitter=1.5ms")
		// As a manifest holds it, and a report then prints it.
		stored, err := json.Marshal(suite.Resolved)
		require.NoError(t, err)
		var read any
		require.NoError(t, json.Unmarshal(stored, &read))
		printed, err := yaml.Marshal(read)
		require.NoError(t, err)
		again := w.load(string(printed))
		assert.ElementsMatch(t, fingerprints(suite), fingerprints(again), string(printed))
		assert.Equal(t, suite.Resolved, again.Resolved)
		assert.NoError(t, validator(t).Validate(read))
	}
}

func (w workspace) ref(text string) ref { return ref{text, place{input: input{folder: w.folder}}} }

func TestAFolderCountsByItsCodeAndWeights(t *testing.T) {
	w := newWorkspace(t)
	w.write("est/BandwidthEstimator.py", "pass")
	require.NoError(t, os.Symlink(".", w.path("est/loop")))
	require.NoError(t, os.Symlink("nowhere", w.path("est/dangling")))
	digest := func() string {
		l := newLoader("")
		sum := l.folderDigest(w.ref("est"))
		require.NoError(t, l.failure())
		return sum
	}
	for _, change := range []struct {
		files  string
		counts bool
	}{
		{"BandwidthEstimator.py", true}, {"deep/rl/agent.py", true}, {"model/ppo.pth", true}, {"checkpoint", true},
		{"config.json", true}, {"table.csv", true}, {"logs/best.pt", true}, {"log.py", true}, {"catalog.txt", true},
		{"a.out", true},
		{"__pycache__/a.cpython-311.pyc", false}, {"bwe.log", false}, {"webrtc.log.1", false}, {"debug_log.txt", false},
		{"logs/call.csv", false}, {".git/HEAD", false}, {"README.md", false}, {"slurm-1.out", false},
		{"env/pyvenv.cfg env/lib/numpy.py", false}, {"results/a/manifest.json results/a/calls/x/packets.csv", false},
	} {
		before := digest()
		for name := range strings.FieldsSeq(change.files) {
			w.write("est/"+name, "changed")
		}
		assert.Equal(t, change.counts, digest() != before, change.files)
	}
	before := digest()
	require.NoError(t, os.Rename(w.path("est/table.csv"), w.path("est/other.csv")))
	assert.NotEqual(t, before, digest())
}

func TestACommandCountsByTheFilesItNames(t *testing.T) {
	w := newWorkspace(t)
	w.write("bin/runner", "#!/bin/sh\n")
	require.NoError(t, os.Chmod(w.path("bin/runner"), 0o755))
	t.Setenv("PATH", w.path("bin"))
	w.write("est.js", "")
	digest := func() string {
		l := newLoader("")
		command := parse(&l.problems, input{folder: w.folder}, []byte("[runner, est.js, --model=w.bin, data, --log, est.log, logs, 3]"))
		sum := l.commandDigest(command)
		require.NoError(t, l.failure())
		return sum
	}
	for name, counts := range map[string]bool{
		"bin/runner": true, "est.js": true, "w.bin": true, "data/table": true, "est.log": false, "logs/1": false,
		"imported.js": true, "plot.py": false, "other.bin": false,
	} {
		before := digest()
		w.write(name, "changed "+filepath.Base(name))
		assert.Equal(t, counts, digest() != before, name)
	}
}

func TestOwnCodeBesideTheSuite(t *testing.T) {
	const text = `
traces: ['*.down']
estimators:
  - {name: py, python: ., interpreter: .env/python}
  - {name: sh, command: [./run.sh, --fast]}
`
	const class = "class Estimator:\n    def report_states(self, stats): pass\n    def get_estimated_bandwidth(self): return 1e6\n"
	prepare := func() workspace {
		w := newWorkspace(t)
		w.write("BandwidthEstimator.py", class)
		for _, script := range []string{".env/python", "run.sh"} {
			w.write(script, "#!/bin/sh\nexec python3 \"$@\"\n")
			require.NoError(t, os.Chmod(w.path(script), 0o755))
		}
		return w
	}
	w := prepare()
	suite := w.load(text)
	python, command := suite.Calls[0].Estimator, suite.Calls[1].Estimator
	assert.Equal(t, []string{"python", w.folder, "command", w.folder}, []string{python.Definition, python.File, command.Definition, command.File})
	assert.Contains(t, string(python.Params), `"interpreter":"`+w.path(".env/python")+`"`)
	assert.Contains(t, string(command.Params), `"command":["./run.sh","--fast"]`)
	assert.NoError(t, validate(t, validator(t), text))

	moved := prepare()
	moved.write("tram.down", "5\n")
	assert.Equal(t, fingerprints(suite), fingerprints(moved.load(text + "# a remark"))[:2])

	w.write("BandwidthEstimator.py", class+"# edited\n")
	edited := w.load(text)
	assert.NotEqual(t, suite.Calls[0].Fingerprint, edited.Calls[0].Fingerprint)
	assert.Equal(t, suite.Calls[1].Fingerprint, edited.Calls[1].Fingerprint)

	assert.Contains(t, w.refusal("traces: [0]\nestimators: [{name: x, python: absent}]"), "suite.yaml:2: there is no folder absent")
}
