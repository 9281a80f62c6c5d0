package oracle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/harness/call/calltest"
	"bwelab/internal/units"
	"bwelab/results"
	"bwelab/scoring"
	"bwelab/traces"
)

func TestItFillsAVaryingLinkWithoutQueueOrLossWithinTheDeadline(t *testing.T) {
	for _, name := range []string{"lte-stationary", "lte-walking"} {
		trace, err := traces.Source{Builtin: name}.Load()
		require.NoError(t, err)
		call := calltest.Run(t, calltest.Config(trace, 30*time.Second), Definition, nil)
		scores := scoring.Score(call, 400*time.Millisecond)
		assert.Greater(t, scores[results.UtilizationCapped], 0.9, name)
		assert.Less(t, scores[results.QueueDelayP95], 40.0, "%s: only audio, which no pacer holds, waits out a fade", name)
		assert.Zero(t, scores[results.LossRatio], name)
		for _, frame := range call.Frames {
			if trace.Capacity(frame.Captured, frame.Captured+700*time.Millisecond) > 100_000 {
				require.InDelta(t, 0.5, (frame.Shown - frame.Captured).Seconds(), 0.5, "%s: frame %d", name, frame.ID)
			}
		}
	}
}

func TestItMeetsTheDeadlineOnALinkWithLongGapsBetweenPackets(t *testing.T) {
	for _, rate := range []units.Rate{200 * units.Kbps, 400 * units.Kbps} {
		scores := scoring.Score(calltest.Run(t, calltest.Config(traces.Constant(rate), 30*time.Second), Definition, nil), 400*time.Millisecond)
		assert.Greater(t, scores[results.Utilization], 0.9, rate)
		assert.Less(t, scores[results.FrameDelayP95], 1000.0, rate)
	}
}
