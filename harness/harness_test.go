package harness

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/estimators"
	"bwelab/estimators/catalog"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scenarios"
	"bwelab/scoring"
)

// faulty is an estimator that goes wrong the first time it is asked.
type faulty func() (units.Rate, error)

func (faulty) OnPacket(estimators.Arrival) error            { return nil }
func (f faulty) Estimate(time.Duration) (units.Rate, error) { return f() }

var faults = map[string]faulty{
	"errs": func() (units.Rate, error) {
		fmt.Println("last words")
		return 0, errors.New("out of\nideas")
	},
	"nan": func() (units.Rate, error) { return units.Rate(math.NaN()), nil },
	"hangs": func() (units.Rate, error) {
		for {
			_ = syscall.Nanosleep(&syscall.Timespec{Sec: 600}, nil) // a real sleep, which signals cut short
		}
	},
	"aborts": func() (units.Rate, error) { // as C code does
		_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGABRT)
		select {}
	},
	"fills-the-disk": func() (units.Rate, error) { return 0, os.WriteFile("/dev/full", []byte("x"), 0o644) },
}

func TestMain(m *testing.M) {
	for name, fault := range faults {
		catalog.Register(estimators.Definition{Name: name, New: func(estimators.Setup, any) (estimators.Estimator, error) { return fault, nil }})
	}
	ServeIfWorker()
	cache, err := os.MkdirTemp("", "bwelab-cache")
	if err != nil {
		panic(err)
	}
	os.Setenv("BWELAB_CACHE", cache)
	status := m.Run()
	os.RemoveAll(cache)
	os.Exit(status)
}

// load reads a suite of short calls with the small clip.
func load(t *testing.T, text string, sets ...string) *scenarios.Suite {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	suite, err := scenarios.Load(path, append([]string{"video=builtin:meeting-small", "duration=2s"}, sets...))
	require.NoError(t, err)
	return suite
}

// runIn runs a suite, and also says how many calls that took.
func runIn(t *testing.T, dir string, suite *scenarios.Suite, options Options) (rows []results.Row, ran int) {
	t.Helper()
	options.Dir, options.Progress = dir, func(_ float64, total int) { ran = total }
	outcome, err := Run(t.Context(), suite, options)
	require.NoError(t, err)
	return outcome.Run.Rows, ran
}

func table(t *testing.T, dir string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, results.TableFile))
	require.NoError(t, err)
	return string(data)
}

const twoByTwo = "traces: [200kbps, 2Mbps]\nestimators: [gcc, constant]\n"

func TestScoresFollowTheLinkAndCanBeRecomputedFromTheRecord(t *testing.T) {
	dir := t.TempDir()
	rows, _ := runIn(t, dir, load(t, "traces: [300kbps, 2Mbps]\nestimators: [constant]", "duration=4s"), Options{})
	require.Len(t, rows, 2)
	flooded, roomy := rows[0].Scores, rows[1].Scores
	assert.Greater(t, roomy[results.VMAF], 85.0)
	assert.Less(t, flooded[results.VMAF], roomy[results.VMAF]-10)
	assert.Greater(t, flooded[results.Utilization], 0.9)
	assert.Zero(t, roomy[results.LossRatio])
	assert.Zero(t, roomy[results.FreezeRatio])
	assert.InDelta(t, 2000, roomy[results.Capacity], 5)
	for _, row := range rows {
		callDir := filepath.Join(dir, results.CallsDir, row.Call)
		recorded, err := record.Read(callDir)
		require.NoError(t, err)
		assert.InDeltaMapValues(t, row.Scores, scoring.Score(recorded, 400*time.Millisecond), 1e-6)
		assert.NoFileExists(t, filepath.Join(callDir, record.VideoFile))
	}
}

func TestJobsDoNotChangeAByte(t *testing.T) {
	suite := load(t, "traces: [builtin:lte-driving, builtin:lte-walking]\nestimators: [gcc, oracle]\nrepeats: 2\nlink: {loss: 3%, jitter: 4ms}")
	one, three := t.TempDir(), t.TempDir()
	runIn(t, one, suite, Options{Jobs: 1})
	runIn(t, three, suite, Options{Jobs: 3})
	assert.Equal(t, table(t, one), table(t, three))
}

func TestHardLinksEndInAScore(t *testing.T) {
	for name, sets := range map[string][]string{
		"dead":   {"traces=[0kbps]"},
		"outage": {"traces=[{name: gap, steps: [{rate: 2Mbps, for: 1s}, {rate: 0kbps, for: 78s}, {rate: 2Mbps, for: 9s}]}]", "duration=85s", "frame_rate=5"},
		"lossy":  {"link.loss=20%"},
		"fast":   {"traces=[100Mbps]", "bitrate.max=100Mbps"},
	} {
		rows, _ := runIn(t, t.TempDir(), load(t, "traces: [2Mbps]\nestimators: [gcc, constant]", sets...), Options{})
		for _, row := range rows {
			assert.Equal(t, results.OK, row.Status, "%s: %s", name, row.Reason)
			assert.Equal(t, name == "dead", row.Scores[results.NetworkScore] == 0, name)
		}
	}
}

func TestFaultyEstimatorFailsItsOwnCallOnly(t *testing.T) {
	dir := t.TempDir()
	suite := load(t, "traces: [2Mbps]\nestimators: [errs, nan, aborts, hangs, constant]")
	rows, _ := runIn(t, dir, suite, Options{Jobs: 1, Patience: 3 * time.Second})
	for i, reason := range []string{"out of ideas", "its estimate is NaN", "the worker crashed: SIGABRT", "the estimator hung at 0.2"} {
		assert.Equal(t, results.Failed, rows[i].Status)
		assert.Contains(t, rows[i].Reason, reason)
		assert.Empty(t, rows[i].Scores)
	}
	assert.Equal(t, results.OK, rows[4].Status)
	log, err := os.ReadFile(filepath.Join(dir, results.CallsDir, rows[0].Call, results.LogFile))
	require.NoError(t, err)
	assert.Equal(t, "last words\n", string(log))

	_, ran := runIn(t, dir, suite, Options{Only: []string{"errs", "constant"}})
	assert.Equal(t, 1, ran, "a failed call is tried again")
}

func TestFullDiskStopsTheRunAndKeepsWhatFinished(t *testing.T) {
	dir := t.TempDir()
	_, err := Run(t.Context(), load(t, "traces: [2Mbps]\nestimators: [constant, fills-the-disk, gcc]"), Options{Dir: dir, Jobs: 1})
	require.ErrorAs(t, err, &Stopped{})
	assert.ErrorContains(t, err, "no space left")
	assert.Equal(t, 2, strings.Count(table(t, dir), "\n"))
}

func TestRunningAgainRerunsOnlyWhatChanged(t *testing.T) {
	dir := t.TempDir()
	_, ran := runIn(t, dir, load(t, twoByTwo), Options{Only: []string{"gcc"}})
	assert.Equal(t, 2, ran)
	_, ran = runIn(t, dir, load(t, twoByTwo), Options{})
	assert.Equal(t, 2, ran)
	first := table(t, dir)

	rows, ran := runIn(t, dir, load(t, twoByTwo, "link.delay=40ms"), Options{Only: []string{"gcc", "2Mbps"}})
	assert.Equal(t, 1, ran)
	assert.Len(t, rows, 1, "results of the old delay are not mixed in")
	calls, err := os.ReadDir(filepath.Join(dir, results.CallsDir))
	require.NoError(t, err)
	assert.Len(t, calls, 1)

	_, ran = runIn(t, dir, load(t, twoByTwo), Options{})
	assert.Zero(t, ran, "nor were they lost")
	assert.Equal(t, first, table(t, dir))
	_, ran = runIn(t, dir, load(t, twoByTwo, "traces=[200kbps, 1Mbps, 2Mbps]"), Options{})
	assert.Equal(t, 2, ran)
}

func TestDamagedOrForeignCallsAreRunAgain(t *testing.T) {
	dir, suite := t.TempDir(), load(t, twoByTwo)
	rows, _ := runIn(t, dir, suite, Options{})
	want := table(t, dir)
	callDir := func(i int) string { return filepath.Join(dir, results.CallsDir, rows[i].Call) }

	require.NoError(t, os.Truncate(filepath.Join(callDir(0), "packets.csv.gz"), 10))
	text, err := os.ReadFile(filepath.Join(callDir(1), results.StoredFile))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(callDir(1), results.StoredFile), []byte(strings.Replace(string(text), `"qoe": `, `"qoe": 1`, 1)), 0o644))
	stored, err := results.ReadStored(callDir(2))
	require.NoError(t, err)
	stored.Program = "an older build"
	require.NoError(t, stored.Seal(callDir(2)))

	_, ran := runIn(t, dir, suite, Options{})
	assert.Equal(t, 3, ran)
	assert.Equal(t, want, table(t, dir))
}

func TestInterruptedRunResumesToTheSameBytes(t *testing.T) {
	suite, whole, broken := load(t, twoByTwo), t.TempDir(), t.TempDir()
	runIn(t, whole, suite, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, suite, Options{Dir: broken, Jobs: 1, Progress: func(done float64, _ int) {
		if done > 1.99 {
			cancel()
		}
	}})
	require.ErrorAs(t, err, &Stopped{})
	_, ran := runIn(t, broken, suite, Options{})
	assert.Contains(t, []int{2, 3}, ran)
	assert.Equal(t, table(t, whole), table(t, broken))
}

func TestFolderThatIsNotItsOwnIsLeftAlone(t *testing.T) {
	suite := load(t, "traces: [1Mbps]\nestimators: [constant]")
	thesis := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(thesis, results.TableFile), []byte("mine"), 0o644))
	_, err := Run(t.Context(), suite, Options{Dir: thesis})
	assert.ErrorContains(t, err, "is not a results folder")
	assert.Equal(t, "mine", table(t, thesis))

	dir := t.TempDir()
	runIn(t, dir, suite, Options{})
	_, err = Run(t.Context(), load(t, twoByTwo, "name=other"), Options{Dir: dir})
	assert.ErrorContains(t, err, `holds the results of the suite "test"`)
}

func TestSelect(t *testing.T) {
	plan, _, err := planOf(load(t, twoByTwo+"sweep: {link.delay: [10ms, 50ms]}"))
	require.NoError(t, err)
	calls := rowsOf(plan)
	for terms, want := range map[string]int{"": 8, "gcc": 4, "gcc constant": 8, "gcc 2*": 4, "gcc trace=2Mbps link.delay=50ms": 1, "repeat=0": 8} {
		selected, err := Select(calls, strings.Fields(terms))
		require.NoError(t, err)
		assert.Len(t, selected, want, terms)
	}
	_, err = Select(calls, []string{"gcd"})
	assert.ErrorContains(t, err, "--only gcd picks no call")
}
