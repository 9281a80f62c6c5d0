package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
	"bwelab/results"
)

var (
	failed = math.NaN()
	// Traces differ far more than estimators do, so only a paired test can tell these apart.
	plain  = []float64{70, 40, 65, 20, 75, 55, 60, 45}
	better = []float64{71, 42, 68, 24, 80, 61, 67, 53}
	noisy  = []float64{72, 37, 66, 19, 78, 53, 61, 45}
)

func swept(rows []results.Row, delay string) []results.Row {
	for i := range rows {
		rows[i].Sweep = []results.Setting{{Key: "link.delay", Value: delay}}
	}
	return rows
}

func TestPairedDifferences(t *testing.T) {
	g := compared(t, runOf("a", rowsOf("noisy", noisy...), rowsOf("gcc", plain...), rowsOf("better", better...))).Groups[0]
	d := g.named("better").difference(results.QoE)
	// scipy.stats.ttest_rel(better, plain) and its confidence_interval(); the differences are symmetric.
	assert.InDeltaSlice(t, []float64{4.5, 2.452175327715891, 6.547824672284109, 0.0012583202339363033, 2 * 0.0012583202339363033},
		[]float64{d.Mean, d.Interval[0], d.Interval[1], *d.P, *d.Corrected}, 1e-8)
	assert.Equal(t, Better, d.Outcome)
	d = g.named("noisy").difference(results.QoE)
	assert.Equal(t, []int{4, 1, 3}, []int{d.Wins, d.Ties, d.Losses})
	assert.Equal(t, Unclear, d.Outcome)
	assert.Equal(t, "better ranks first, with a mean QoE of 58.2 over 8 traces: it is clearly ahead of noisy (+4.4) and gcc (+4.5).", g.Verdict)
}

func TestLowerIsBetterForDelay(t *testing.T) {
	run := runOf("a", rowsOf("gcc", plain...), rowsOf("slow", better...))
	for _, r := range run.Rows {
		r.Scores[results.FrameDelayP95] = r.Scores[results.QoE]
	}
	g := compared(t, run).Groups[0]
	assert.Contains(t, g.Verdict, "But it is clearly worse than gcc on frame delay")
	d := g.named("slow").difference(results.FrameDelayP95)
	assert.Equal(t, Worse, d.Outcome)
	assert.Equal(t, 8, d.Losses)
}

func TestRepeatsAreNotTraces(t *testing.T) {
	run := runOf("a")
	for repeat := range 20 {
		for _, r := range slices.Concat(rowsOf("gcc", plain[:3]...), rowsOf("better", better[:3]...)) {
			r.Repeat = repeat
			run.Rows = append(run.Rows, r)
		}
	}
	g := compared(t, run).Groups[0]
	once := compared(t, runOf("a", rowsOf("gcc", plain[:3]...), rowsOf("better", better[:3]...))).Groups[0]
	assert.Equal(t, once.named("better").Metrics, g.named("better").Metrics)
	assert.Equal(t, TooFew, g.named("better").difference(results.QoE).Outcome)
	assert.Contains(t, g.Verdict, "too few traces to tell")
}

func TestEqualEstimatorsAreSeldomCalledDifferent(t *testing.T) {
	const trials = 1500
	random := rand.New(rand.NewPCG(7, 7))
	for _, estimators := range []int{2, 6} {
		inTable, inVerdict := 0.0, 0.0
		for range trials {
			run := runOf("a")
			for _, trace := range numbered("t", 12) {
				level := 75 - 10*random.ExpFloat64()
				for _, name := range numbered("e", estimators) {
					// An estimator's luck on a trace is common to its repeats.
					luck := -3 * random.ExpFloat64()
					for repeat := range 3 {
						r := row(name, trace, level+luck+0.3*random.NormFloat64())
						r.Repeat = repeat
						run.Rows = append(run.Rows, r)
					}
				}
			}
			g := compared(t, run).Groups[0]
			if slices.ContainsFunc(g.Standings, func(s *Standing) bool { return s.Baseline != "" && s.difference(results.QoE).Outcome != Unclear }) {
				inTable += 1.0 / trials
			}
			if strings.Contains(g.Verdict, "clearly ahead") {
				inVerdict += 1.0 / trials
			}
		}
		t.Logf("%d equal estimators: a difference in %.1f%% of tables and %.1f%% of verdicts", estimators, 100*inTable, 100*inVerdict)
		assert.InDelta(t, 0.035, inTable, 0.025)
		assert.InDelta(t, 0.035, inVerdict, 0.025)
	}
}

func TestFailingNeverGainsAPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.Float64Range(0, 85), 5, 5)
		run := runOf("a", rowsOf("a", scores.Draw(t, "a")...), rowsOf("b", scores.Draw(t, "b")...), rowsOf("c", scores.Draw(t, "c")...))
		rank := func() int {
			c, err := Compare([]*results.Run{run}, "")
			require.NoError(t, err)
			if rank := c.Groups[0].named("a").Rank; rank > 0 {
				return rank
			}
			return math.MaxInt
		}
		for _, i := range rapid.Permutation([]int{0, 1, 2, 3, 4}).Draw(t, "failures") {
			before := rank()
			fail(&run.Rows[i])
			require.GreaterOrEqual(t, rank(), before)
		}
	})
}

func TestAFailedCallLeavesEverySideAndCountsAgainstALead(t *testing.T) {
	flaky := slices.Clone(better)
	flaky[3] = failed
	g := compared(t, runOf("a", rowsOf("gcc", plain...), rowsOf("flaky", flaky...))).Groups[0]
	assert.InDelta(t, 410.0/7, g.named("gcc").Metrics[results.QoE].Mean, 1e-9)
	assert.Equal(t, Unsettled, g.named("flaky").difference(results.QoE).Outcome)
	assert.Equal(t, []Unscored{{"flaky", "t3", 0, results.Failed, "the estimate is NaN"}}, g.Unscored)
	assert.Contains(t, g.Notes[0], "7 of 8 traces")

	g = compared(t, runOf("a", rowsOf("gcc", flaky...), rowsOf("steady", plain...))).Groups[0]
	assert.Equal(t, Unsettled, g.named("steady").difference(results.QoE).Outcome, "the baseline is held to the same")
}

func TestABrokenEstimatorTakesNoTracesFromTheOthers(t *testing.T) {
	g := compared(t, runOf("a", rowsOf("gcc", plain...), rowsOf("broken", 85, failed, failed), rowsOf("better", better...))).Groups[0]
	assert.Equal(t, 8, g.Traces)
	broken := g.Standings[2]
	assert.Equal(t, []int{0, 1, 2, 5}, []int{broken.Rank, broken.Scored, broken.Failed, broken.Missing})
	assert.Empty(t, broken.Metrics)
	assert.Equal(t, []string{"broken is not ranked: it has a score for 1 of 8 calls."}, g.Notes)
}

func TestAnAbsentMetricLeavesEverySide(t *testing.T) {
	run := runOf("a", rowsOf("gcc", 1, 2, 3), rowsOf("other", 1, 2, 3))
	for i, r := range run.Rows[1:] {
		r.Scores[results.QueueDelayP95] = float64(10 * (i + 1))
	}
	g := compared(t, run).Groups[0]
	assert.Equal(t, 45.0, g.named("other").Metrics[results.QueueDelayP95].Mean)
	assert.Equal(t, 3, g.named("other").Metrics[results.QoE].Traces)
	assert.Equal(t, []string{"p95 queuing delay: over the 2 traces with a value for every ranked estimator."}, g.Notes)
}

func TestSweptSettingsStayApartAndShareTheCorrection(t *testing.T) {
	c := compared(t, runOf("a", swept(rowsOf("gcc", plain...), "10ms"), swept(rowsOf("other", better...), "10ms"),
		swept(rowsOf("gcc", better...), "50ms"), swept(rowsOf("other", plain...), "50ms")))
	require.Len(t, c.Groups, 2)
	for i, want := range []Outcome{Better, Worse} {
		d := c.Groups[i].named("other").difference(results.QoE)
		assert.Equal(t, want, d.Outcome)
		assert.InDelta(t, 2**d.P, *d.Corrected, 1e-12)
	}
}

func TestAFolderWithoutTheSweepJoinsItsOwnSetting(t *testing.T) {
	c := compared(t, runOf("a", swept(rowsOf("gcc", plain...), "10ms"), swept(rowsOf("gcc", plain...), "50ms")), runOf("b", rowsOf("mine", better...)))
	assert.Empty(t, c.Differences)
	assert.Equal(t, Better, c.Groups[0].named("mine").difference(results.QoE).Outcome)
	assert.Equal(t, 8, c.Groups[1].named("mine").Missing)
}

func TestRerunsAreComparedWithThemselves(t *testing.T) {
	runs := []*results.Run{runOf("/old/lte", rowsOf("gcc", plain...), rowsOf("mine", better...)), runOf("/new/lte", rowsOf("gcc", plain...), rowsOf("mine", plain...))}
	assert.Equal(t, "QoE over 8 traces against each estimator's first run: worse for mine (new/lte); identical for gcc (new/lte).",
		compared(t, runs...).Groups[0].Verdict)

	c, err := Compare(runs, "gcc")
	require.NoError(t, err)
	assert.Equal(t, "gcc (old/lte)", c.Groups[0].named("mine (new/lte)").Baseline)
	_, err = Compare(runs, "gc")
	assert.ErrorContains(t, err, `"gc" is not among the estimators: gcc (old/lte), mine (old/lte)`)
	assert.Len(t, compared(t, runs[0], runOf("/old/lte", runs[0].Rows)).entrants, 4, "the same folder twice")
}

func TestFoldersThatShareOnlyTheBaselineStillGetALeader(t *testing.T) {
	c := compared(t, runOf("a", rowsOf("gcc", plain...)), runOf("b", rowsOf("gcc", plain...), rowsOf("mine", better...)))
	assert.Regexp(t, `^mine ranks first.* clearly ahead of gcc \(a\).* identical for gcc \(b\)\.$`, c.Groups[0].Verdict)
}

func TestFoldersOfLikeSettingsAddUp(t *testing.T) {
	rows := rowsOf("gcc", plain...)
	a, b := runOf("a", rows[:5]), runOf("b", rows[5:])
	assert.Equal(t, 8, compared(t, a, b).Groups[0].Traces)
	b.Manifest.Suite["duration"] = "10s"
	assert.Contains(t, compared(t, a, b).Groups[0].Verdict, "no scored trace in common")
}

func TestDifferencesBetweenFolders(t *testing.T) {
	a, b := runOf("a", rowsOf("gcc", plain...)), runOf("b", rowsOf("gcc", plain...))
	a.Manifest.Suite["traces"] = []any{"bus.down", "only-here"}
	b.Manifest.Suite["traces"] = []any{map[string]any{"file": "bus.down", "offset": "30s"}}
	a.Manifest.Suite["estimators"] = []any{map[string]any{"name": "gcc", "backoff": 0.85, "probing": true}}
	b.Manifest.Suite["estimators"] = []any{map[string]any{"name": "gcc", "backoff": 0.9, "probing": true}}
	b.Manifest.Suite["link"] = map[string]any{"delay": "50ms"}
	b.Manifest.Suite["name"] = "renamed"
	b.Manifest.Inputs["t0"] = strings.Repeat("0", 64)
	b.Manifest.Versions["bwelab"] = "1.1"
	assert.Equal(t, []string{
		"link.delay: 10ms in a; 50ms in b",
		"trace bus.down, offset: not set in a; 30s in b",
		"estimator gcc, backoff: 0.85 in a; 0.9 in b",
		fmt.Sprintf("checksum of t0: %.12s in a; 000000000000 in b", a.Manifest.Inputs["t0"]),
		"version of bwelab: 1.0 in a; 1.1 in b",
	}, compared(t, a, b).Differences)
}

func TestARepeatedRowIsRefused(t *testing.T) {
	_, err := Compare([]*results.Run{runOf("a", rowsOf("gcc", 1), rowsOf("gcc", 2))}, "")
	assert.ErrorContains(t, err, "two rows for gcc on t0")
}

func TestRegressions(t *testing.T) {
	newlyFailing := slices.Clone(better)
	newlyFailing[0] = failed
	for name, test := range map[string]struct {
		before, after []float64
		threshold     float64
		found, err    string
	}{
		"clearly worse":          {before: better, after: plain, threshold: 4, found: "mine (after) is worse than mine (before): qoe changed by -4.5"},
		"within the threshold":   {before: better, after: plain, threshold: 5},
		"better":                 {before: plain, after: better},
		"noise":                  {before: noisy, after: plain},
		"a call newly fails":     {before: better, after: newlyFailing, found: "no score for 1 call"},
		"a call still fails":     {before: newlyFailing, after: newlyFailing},
		"calls are missing":      {before: better, after: better[:6], found: "no score for 2 calls"},
		"few traces, unchanged":  {before: plain[:2], after: plain[:2]},
		"few traces, so blind":   {before: better[:5], after: plain[:5], err: "cannot be told from noise"},
		"the threshold is wrong": {before: plain, after: plain, threshold: -1, err: "0 or more"},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := compared(t, runOf("before", rowsOf("mine", test.before...)), runOf("after", rowsOf("mine", test.after...))).Regressions(test.threshold, nil)
			switch {
			case test.err != "":
				require.ErrorContains(t, err, test.err)
			case test.found != "":
				require.Len(t, found, 1)
				assert.Contains(t, found[0], test.found)
			default:
				require.NoError(t, err)
				assert.Empty(t, found)
			}
		})
	}
}

func TestTheGateDoesNotPassWhatItCannotSee(t *testing.T) {
	before := runOf("before", rowsOf("gcc", plain...), rowsOf("mine", better...))
	interrupted := runOf("after", rowsOf("gcc", plain...))
	interrupted.Manifest.Calls = 16
	found, err := compared(t, before, interrupted).Regressions(0, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"after is unfinished: it has 8 of its 16 calls"}, found)

	_, err = compared(t, runOf("a", rowsOf("gcc", plain...))).Regressions(0, nil)
	assert.ErrorContains(t, err, "nothing to compare")
}
