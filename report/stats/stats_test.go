package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
)

// The expected numbers are SciPy 1.10's. The end on the short tail's side is scipy.stats.t.interval's. The other is
// built from t.isf, sem and skew(bias=False). P is ttest_1samp's, but for the sample with its long tail towards
// zero: there it is the level, found by brentq, at which the interval touches zero.
func TestMatchesSciPy(t *testing.T) {
	for name, want := range map[string]struct {
		values             []float64
		mean, low, high, p float64
	}{
		"symmetric":          {[]float64{1, 2, 3, 4, 5, 6, 7}, 4, 2.002104841630052, 5.997895158369948, 0.002713682035093796},
		"two values":         {[]float64{3, 4.5}, 3.75, -5.779653552324071, 13.27965355232407, 0.12566591637800234},
		"tail away from 0":   {[]float64{2.1, -0.4, 3.3, 1.2, 0.8, 9.7, -1.1, 0.5, 1.9, 2.6}, 2.06, -0.08638863071300573, 5.347811129116152, 0.05800861132285939},
		"tail towards the 0": {[]float64{1.5, 2, 1.1, -4.2, 1.8, 2.4, 0.9, 1.7}, 0.9, -2.2350149991295325, 2.668393876889603, 0.4280448033780818},
	} {
		t.Run(name, func(t *testing.T) {
			sample := Summarize(want.values)
			low, high := sample.Interval()
			assert.InDeltaSlice(t, []float64{want.mean, want.low, want.high, want.p}, []float64{sample.Mean, low, high, sample.P()}, 1e-8)
		})
	}
}

func TestEqualValuesHaveNoSpread(t *testing.T) {
	low, high := Summarize([]float64{0.1, 0.1, 0.1}).Interval()
	assert.Equal(t, []float64{0.1, 0.1}, []float64{low, high})
	assert.Equal(t, 1.0, Summarize([]float64{0, 0, 0}).P())
}

func TestHolm(t *testing.T) {
	assert.InDeltaSlice(t, []float64{0.04, 0.09, 0.09, 0.025, 0.9}, Holm([]float64{0.01, 0.04, 0.03, 0.005, 0.9}), 1e-12)
	assert.Equal(t, []float64{1, 1}, Holm([]float64{0.6, 0.7}))
}

func TestPAgreesWithTheIntervalWhicheverSideIsSubtracted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var values, negated []float64
		for _, v := range rapid.SliceOfN(rapid.IntRange(-300, 1000), 2, 30).Draw(t, "tenths") {
			values, negated = append(values, float64(v)/10), append(negated, float64(-v)/10)
		}
		sample := Summarize(values)
		low, high := sample.Interval()
		require.Equal(t, low > 0 || high < 0, sample.P() < Alpha)
		require.InDelta(t, sample.P(), Summarize(negated).P(), 1e-12)
	})
}

// The figures in docs/compare.md are this test's log.
func TestCoverageAndFalseFindings(t *testing.T) {
	const trials = 10000
	random := rand.New(rand.NewPCG(4, 2))
	for _, shape := range []struct {
		name   string
		draw   func() float64
		mean   float64
		covers [3]float64 // at least; a small sample often shows nothing of a long tail
	}{
		{"normal", random.NormFloat64, 0, [3]float64{0.945, 0.945, 0.945}},
		{"exponential", random.ExpFloat64, 1, [3]float64{0.91, 0.935, 0.945}},
		{"one trace in five collapses", func() float64 {
			return 75 + 3*random.NormFloat64() - map[bool]float64{true: 30 * random.Float64()}[random.IntN(5) == 0]
		}, 72, [3]float64{0.85, 0.89, 0.945}},
		{"log-normal", func() float64 { return math.Exp(random.NormFloat64()) }, math.Exp(0.5), [3]float64{0.86, 0.885, 0.92}},
	} {
		for size, n := range []int{6, 15, 50} {
			covered, different := 0.0, 0.0
			values, gaps := make([]float64, n), make([]float64, n)
			for range trials {
				for i := range values {
					values[i] = shape.draw()
					gaps[i] = values[i] - shape.draw()
				}
				if low, high := Summarize(values).Interval(); low <= shape.mean && shape.mean <= high {
					covered += 1.0 / trials
				}
				if Summarize(gaps).P() < Alpha {
					different += 1.0 / trials
				}
			}
			t.Logf("%s, %d traces: covers %.1f%%, calls equals different %.1f%%", shape.name, n, 100*covered, 100*different)
			assert.GreaterOrEqual(t, covered, shape.covers[size])
			assert.Less(t, covered, 0.97)
			assert.Less(t, different, 0.055)
			assert.Greater(t, different, 0.02)
		}
	}
}
