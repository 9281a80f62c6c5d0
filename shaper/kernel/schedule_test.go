package kernel

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
	"bwelab/traces"
)

func TestFillerLeavesEachSlotExactlyWhatTheTraceOffers(t *testing.T) {
	rates := []units.Rate{0, 0, 100 * units.Kbps, 3 * units.Mbps, 12 * units.Mbps, 80 * units.Mbps, 32 * units.Gbps}
	rapid.Check(t, func(t *rapid.T) {
		var steps []traces.Step
		for range 6 {
			length := time.Duration(rapid.IntRange(1, 400).Draw(t, "ms")) * time.Millisecond
			steps = append(steps, traces.Step{Rate: rapid.SampledFrom(rates).Draw(t, "rate"), For: length})
		}
		s := schedule{trace: traces.Steps(steps)}
		var filler []int64 // by slot
		for k := range int64(600) {
			filler = s.plan(k, filler)
			// Filler sent ahead is paid for at the rate in force when its slot comes.
			require.Equal(t, s.offered(k), s.rate-filler[k])
			require.True(t, filler[k] >= 0 && filler[k] <= maxFiller)
			if s.offered(k) == 0 && s.offered(k+1) == 0 {
				require.Greater(t, int64(len(filler)), k+1, "an outage is filled ahead of time")
			}
		}
	})
}
