package tide

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/estimators/gcc"
	"bwelab/harness/call"
	"bwelab/harness/call/calltest"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring"
	"bwelab/shaper"
	"bwelab/traces"
)

const (
	ms       = time.Millisecond
	delayMax = 400 * ms
)

func score(t *testing.T, config call.Config) results.Scores {
	t.Helper()
	return scoring.Score(calltest.Run(t, config, Definition, nil), delayMax)
}

func sentRate(c *record.Call, from, to time.Duration) units.Rate {
	var total units.Bytes
	for _, packet := range c.Packets {
		if packet.Sent >= from && packet.Sent < to && !packet.Discarded {
			total += packet.Size
		}
	}
	return total.Over(to - from)
}

func TestFillsAConstantLinkWithoutQueuing(t *testing.T) {
	for _, rate := range []units.Rate{500 * units.Kbps, 2 * units.Mbps, 6 * units.Mbps} {
		scores := score(t, calltest.Config(traces.Constant(rate), 20*time.Second))
		assert.Greater(t, scores[results.Utilization], 0.9, rate)
		// The link serves whole opportunities, which at the lowest rate are 24 ms apart.
		assert.Less(t, scores[results.QueueDelayP95], units.Milliseconds(40*ms+rate.TimeFor(2*traces.OpportunityBytes)), rate)
		assert.Less(t, scores[results.FrameDelayP95], 300.0, rate)
		assert.Zero(t, scores[results.LossRatio], rate)
	}
}

func TestKeepsItsRateUnderRandomLossJitterAndDistance(t *testing.T) {
	for name, change := range map[string]func(*shaper.Config){
		"loss":     func(link *shaper.Config) { link.Loss.Ratio = 0.02 },
		"jitter":   func(link *shaper.Config) { link.Jitter = 10 * ms },
		"distance": func(link *shaper.Config) { link.Delay = 100 * ms },
	} {
		config := calltest.Config(traces.Constant(3*units.Mbps), 20*time.Second)
		change(&config.Link)
		assert.Greater(t, score(t, config)[results.Utilization], 0.7, name)
	}
}

func TestFollowsAFallAndARiseWithinASecond(t *testing.T) {
	c := calltest.Run(t, calltest.Config(traces.Steps([]traces.Step{
		{Rate: 6 * units.Mbps, For: 5 * time.Second}, {Rate: units.Mbps, For: 5 * time.Second},
	}), 15*time.Second), Definition, nil)
	assert.InEpsilon(t, 1e6, float64(sentRate(c, 6*time.Second, 8*time.Second)), 0.1)
	assert.Greater(t, sentRate(c, 11*time.Second, 12*time.Second), 4500*units.Kbps)
	assert.Zero(t, scoring.Score(c, delayMax)[results.LossRatio])
}

func TestStopsInAnOutageAndResumesAtOnce(t *testing.T) {
	for _, length := range []time.Duration{time.Second, 78 * time.Second} {
		end := 5*time.Second + length
		c := calltest.Run(t, calltest.Config(traces.Steps([]traces.Step{
			{Rate: 4 * units.Mbps, For: 5 * time.Second}, {For: length}, {Rate: 4 * units.Mbps, For: time.Hour},
		}), end+3*time.Second), Definition, nil)
		assert.Less(t, sentRate(c, 5300*ms, end), 65*units.Kbps, "only audio goes on")
		assert.Greater(t, sentRate(c, end+time.Second, end+2*time.Second), 3*units.Mbps)
	}
}

func TestBeatsGCCOnLTETracesThatItWasNotTunedOn(t *testing.T) {
	for _, name := range []string{"lte-walking-101", "lte-driving-102"} {
		trace, err := traces.Source{Builtin: name}.Load()
		require.NoError(t, err)
		config := calltest.Config(trace, 40*time.Second)
		ours, theirs := score(t, config), scoring.Score(calltest.Run(t, config, gcc.Definition, nil), delayMax)
		assert.Greater(t, ours[results.NetworkScore], theirs[results.NetworkScore]+3, name)
	}
}

func sharedLink(rate units.Rate) call.Config {
	config := calltest.Config(traces.Constant(rate), time.Minute)
	config.Link = shaper.Config{Delay: 50 * ms, Queue: shaper.Queue{Time: 300 * ms}}
	return config
}

func TestFlowsShareALinkFairly(t *testing.T) {
	c := calltest.RunFlows(t, sharedLink(3500*units.Kbps), calltest.Flow{Estimator: Definition},
		calltest.Flow{Estimator: Definition, Start: 10 * time.Second}, calltest.Flow{Estimator: Definition, Start: 20 * time.Second})
	assert.Greater(t, scoring.Score(c, delayMax)[results.Fairness], 0.9)
}

func TestNeitherStarvesNorIsStarvedByGCC(t *testing.T) {
	config := sharedLink(2 * units.Mbps)
	config.Min, config.Start, config.Max = 150*units.Kbps, 150*units.Kbps, 1500*units.Kbps
	for _, starts := range [][2]time.Duration{{0, 10 * time.Second}, {10 * time.Second, 0}} {
		c := calltest.RunFlows(t, config,
			calltest.Flow{Estimator: Definition, Start: starts[0]}, calltest.Flow{Estimator: gcc.Definition, Start: starts[1]})
		for _, flow := range scoring.ScoreFlows(c, delayMax) {
			assert.Greater(t, flow[results.LinkShare], 0.25, starts)
		}
	}
}

func TestCautionHoldsBackOnAVaryingLinkOnly(t *testing.T) {
	use := func(trace *traces.Trace, caution float64) float64 {
		return scoring.Score(calltest.Run(t, calltest.Config(trace, 20*time.Second), Definition, &Params{Caution: caution}), delayMax)[results.Utilization]
	}
	varying, err := traces.Source{Builtin: "lte-walking-101"}.Load()
	require.NoError(t, err)
	assert.Less(t, use(varying, 1), use(varying, 0)-0.02)
	steady := traces.Constant(2 * units.Mbps)
	assert.InDelta(t, use(steady, 0), use(steady, 1), 0.02)
}
