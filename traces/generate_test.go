package traces

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"bwelab/internal/reference"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
)

// Published results name built-ins, so one that changes must get a new name.
func TestBuiltinsAreTheSameEverywhere(t *testing.T) {
	sums := map[string]string{}
	for _, b := range append(Builtins(), Builtin{Name: "lte-driving-7"}) {
		tr, err := Source{Builtin: b.Name}.Load()
		require.NoError(t, err)
		sums[b.Name] = fmt.Sprintf("%.6x", sha256.Sum256([]byte(written(t, tr, "mahimahi"))))
		require.Equal(t, "synthetic", tr.Describe().Format)
		require.Less(t, tr.Describe().P95Kbps, 8000.0, "mostly below the default bitrate limit")
	}
	require.Equal(t, map[string]string{
		"lte-stationary": "00d3ed11a984",
		"lte-walking":    "e33313d5bd9c",
		"lte-driving":    "6021edc06867",
		"lte-driving-7":  "b3197bdd6153",
	}, sums)
}

func TestGeneratedLengthAndMeanAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := Generator{
			Profile: rapid.SampledFrom(profiles).Draw(t, "profile").name,
			Seed:    rapid.Uint64().Draw(t, "seed"),
			Length:  time.Duration(rapid.IntRange(1000, 20_000).Draw(t, "ms")) * ms,
			Mean:    units.Rate(rapid.Float64Range(12e3, 1e10).Draw(t, "mean")),
		}
		tr, err := g.Generate()
		require.NoError(t, err)
		require.Equal(t, g.Length, tr.Length())
		require.InDelta(t, float64(g.Mean.For(g.Length))/1500, tr.Count(g.Length), 0.501)
		require.Equal(t, g.Length, tr.Time(tr.Count(g.Length)-1))
	})
}

// character is a trace's variation from second to second, how alike neighbouring seconds are, and its time in outages.
func character(tr *Trace) [3]float64 {
	var rates []float64
	for end := time.Second; end <= tr.Length(); end += time.Second {
		rates = append(rates, float64(tr.rateIn(end-time.Second, end)))
	}
	mean, deviation := stat.MeanStdDev(rates, nil)
	return [3]float64{deviation / mean, stat.Correlation(rates[1:], rates[:len(rates)-1], nil), tr.Describe().OutageRatio}
}

func longCharacter(t *testing.T, profile string) [3]float64 {
	tr, err := Generator{Profile: profile, Length: time.Hour}.Generate()
	require.NoError(t, err)
	return character(tr)
}

func TestFasterProfilesAreHarsher(t *testing.T) {
	stationary, walking, driving := longCharacter(t, "stationary"), longCharacter(t, "walking"), longCharacter(t, "driving")
	require.IsIncreasing(t, []float64{stationary[0], walking[0], driving[0]})
	require.IsIncreasing(t, []float64{stationary[2], walking[2], driving[2]})
}

func TestDrivingLiesAmongTheRealDrivingTraces(t *testing.T) {
	var ranges [3][]float64
	for _, name := range []string{"ATT-LTE-driving.down", "ATT-LTE-driving.up", "ATT-LTE-driving-2016.down", "ATT-LTE-driving-2016.up"} {
		tr, err := Source{File: reference.Path(t, "assets/traces/mahimahi/"+name)}.Load()
		require.NoError(t, err)
		for i, value := range character(tr) {
			ranges[i] = widen(ranges[i], value)
		}
	}
	for i, value := range longCharacter(t, "driving") {
		require.IsIncreasing(t, []float64{ranges[i][0], value, ranges[i][1]})
	}
}

func TestBadGenerators(t *testing.T) {
	for want, g := range map[string]Generator{
		`no profile "flying"`: {Profile: "flying", Length: time.Minute},
		"1s to 24h":           {Profile: "driving", Length: 1000 * time.Hour},
		"12kbps to 10Gbps":    {Profile: "driving", Length: time.Minute, Mean: 5},
	} {
		_, err := g.Generate()
		require.ErrorContains(t, err, want)
	}
}
