package harness

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
	"bwelab/results"
)

func TestShardsHaveEveryCallOnceAndEqualSharesOfEachEstimator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var plan results.Plan
		for _, name := range rapid.SliceOf(rapid.SampledFrom([]string{"gcc", "tide", "oracle"})).Draw(t, "estimators") {
			plan = append(plan, results.Planned{Row: results.Row{Estimator: name}})
		}
		count := rapid.IntRange(1, 9).Draw(t, "count")
		all := []int{}
		var sizes, shares []int
		for number := range count {
			own := Shard{number + 1, count}.of(plan, indexes(len(plan)))
			all, sizes = append(all, own...), append(sizes, len(own))
			shares = append(shares, len(slices.DeleteFunc(own, func(i int) bool { return plan[i].Row.Estimator != "oracle" })))
		}
		slices.Sort(all)
		require.Equal(t, indexes(len(plan)), all)
		require.LessOrEqual(t, slices.Max(sizes)-slices.Min(sizes), 1)
		require.LessOrEqual(t, slices.Max(shares)-slices.Min(shares), 1)
	})
}

func FuzzParseShard(f *testing.F) {
	f.Add("2/8")
	f.Add(" 08 / 10")
	f.Fuzz(func(t *testing.T, text string) {
		if shard, err := ParseShard(text); err == nil {
			require.True(t, 1 <= shard.Number && shard.Number <= shard.Count)
			again, err := ParseShard(shard.String())
			require.NoError(t, err)
			require.Equal(t, shard, again)
		}
	})
}
