package call_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/estimators"
	"bwelab/estimators/constant"
	"bwelab/estimators/gcc"
	"bwelab/harness/call/calltest"
	"bwelab/harness/traffic"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring"
	"bwelab/shaper"
	"bwelab/traces"
)

func flowAt(rate units.Rate) calltest.Flow {
	return calltest.Flow{Estimator: constant.Definition, Params: &constant.Estimator{Rate: rate}}
}

func TestLateFlowIsTheSameCallLater(t *testing.T) {
	config := calltest.Config(traces.Constant(1200*units.Kbps), 5*time.Second)
	alone := calltest.Run(t, config, gcc.Definition, nil)
	config.Duration = 12 * time.Second
	late := calltest.RunFlows(t, config, calltest.Flow{Estimator: gcc.Definition, Start: 3 * time.Second, Stop: 8 * time.Second})
	late.Shift(-3 * time.Second)
	assert.Equal(t, alone.Packets, late.Packets)
	assert.Equal(t, alone.Frames, late.Frames)
	assert.Equal(t, alone.Estimates, late.Estimates)
}

func TestFlowsMeetInOneQueue(t *testing.T) {
	second := flowAt(1500 * units.Kbps)
	second.Start = 3 * time.Second
	c := calltest.RunFlows(t, calltest.Config(traces.Constant(2*units.Mbps), 8*time.Second), flowAt(1500*units.Kbps), second)
	for _, p := range c.Of(0).Packets {
		if p.Sent < 3*time.Second {
			require.Less(t, p.QueueDelay(), 100*ms)
		} else if p.Sent > 5*time.Second && p.Sent < 8*time.Second && p.Arrived != record.Never {
			require.Greater(t, p.QueueDelay(), 150*ms)
		}
	}
	first := c.Of(1).Frames[0].Captured
	assert.True(t, first > 3*time.Second && first <= 3033*ms, "out of step, at %v", first)
}

func TestPausedFlowSendsNothingAndGoesOnWithoutAKeyFrame(t *testing.T) {
	paused := flowAt(units.Mbps)
	paused.Pause = record.Span{Start: 2010 * ms, End: 72 * time.Second} // longer than abs-send-time's wrap
	c := calltest.RunFlows(t, calltest.Config(traces.Constant(12*units.Mbps), 73990*ms), paused)
	assert.Zero(t, count(c.Packets, func(p record.Packet) bool { return p.Sent > 2050*ms && p.Sent < 72*time.Second }))
	assert.Len(t, c.Frames, 120)
	assert.Equal(t, 200, count(c.Packets, func(p record.Packet) bool { return p.Kind == estimators.Audio }))
	assert.Equal(t, 1, count(c.Frames, func(f record.Frame) bool { return f.Key }))
	for _, f := range c.Frames {
		require.True(t, shown(f) && f.Shown-f.Captured < 60*ms, "%+v", f)
	}
}

func TestExtraDelayIsOneFlowsOwnAndCountsBothWays(t *testing.T) {
	far := &steerer{control: func(time.Duration) estimators.Control { return estimators.Control{Target: units.Mbps} }}
	heard := &roundTrips{steerer: far}
	c := calltest.RunFlows(t, calltest.Config(traces.Constant(12*units.Mbps), 3*time.Second), flowAt(units.Mbps), calltest.Flow{
		Estimator:  estimators.Definition{New: func(estimators.Setup, any) (estimators.Estimator, error) { return heard, nil }},
		ExtraDelay: 140 * ms,
	})
	for _, p := range c.Packets {
		want := []time.Duration{10 * ms, 150 * ms}[p.Flow]
		require.Equal(t, want, p.Propagation)
		require.InDelta(t, want+5*ms, p.Arrived-p.Sent, float64(5*ms))
	}
	assert.InDelta(t, 305*ms, heard.least, float64(5*ms))
}

func TestATracesRoundTripHoldsBothWays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "far.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"uplink": {"trace_pattern": [{"duration": 1000, "capacity": 12000, "rtt": 200}]}}`), 0o644))
	trace, err := traces.Source{File: path}.Load()
	require.NoError(t, err)
	for _, back := range []*traces.Trace{nil, traces.Constant(12 * units.Mbps)} {
		heard := &roundTrips{steerer: &steerer{control: func(time.Duration) estimators.Control { return estimators.Control{Target: units.Mbps} }}}
		config := calltest.Config(trace, 2*time.Second)
		config.Return = back
		calltest.Run(t, config, estimators.Definition{New: func(estimators.Setup, any) (estimators.Estimator, error) { return heard, nil }}, nil)
		assert.InDelta(t, 205*ms, heard.least, float64(5*ms))
	}
}

type roundTrips struct {
	*steerer
	least time.Duration
}

func (r *roundTrips) OnFeedback(f estimators.Feedback) {
	if trip := f.Received - f.Packets[len(f.Packets)-1].Sent; r.least == 0 || trip < r.least {
		r.least = trip
	}
}

func TestReverseMediaHasTheReturnLinkAndDelaysFeedback(t *testing.T) {
	config := calltest.Config(traces.Constant(12*units.Mbps), 4*time.Second)
	config.Return, config.Link.Queue = traces.Constant(500*units.Kbps), shaper.Queue{}
	estimator := &listener{estimate: func(now time.Duration) (units.Rate, error) { return units.Rate(now.Milliseconds()), nil }}
	back := flowAt(units.Mbps)
	back.Reverse = true
	c := calltest.RunFlows(t, config, calltest.Flow{
		Estimator: estimators.Definition{New: func(estimators.Setup, any) (estimators.Estimator, error) { return estimator, nil }},
	}, back)
	scores := scoring.ScoreFlows(c, 400*ms)
	assert.Less(t, scores[0][results.QueueDelayP95], 5.0)
	assert.InDelta(t, 500, scores[1][results.Capacity], 3)
	assert.Greater(t, scores[1][results.Utilization], 0.95)
	last := c.Of(0).Estimates[len(c.Of(0).Estimates)-1]
	assert.Greater(t, last.Time-time.Duration(last.Estimate)*ms, 2*time.Second, "the estimate is the time at which it was made")
}

func TestSameFlowsGiveTheSameRecord(t *testing.T) {
	config := calltest.Config(outage(2*time.Second, time.Second), 5*time.Second)
	config.Link.Loss, config.Link.Jitter, config.Return = shaper.Loss{Ratio: 0.03}, 8*ms, traces.Constant(units.Mbps)
	run := func() *record.Call {
		return calltest.RunFlows(t, config,
			calltest.Flow{Estimator: gcc.Definition},
			calltest.Flow{Estimator: gcc.Definition, ExtraDelay: 20 * ms},
			calltest.Flow{Estimator: gcc.Definition, Reverse: true, Start: time.Second},
			calltest.Flow{Kind: record.LongTCP},
			calltest.Flow{Kind: record.Fixed, Load: traffic.Load{Rate: units.Mbps}},
			calltest.Flow{Kind: record.ShortTCP, Load: traffic.Load{MinSize: 10000, MaxSize: 50000, MeanIdle: 300 * ms}})
	}
	first := run()
	for range 3 {
		require.Equal(t, first, run())
	}
}

func TestTwoGCCFlowsShareALink(t *testing.T) {
	config := calltest.Config(traces.Constant(2*units.Mbps), time.Minute)
	config.Link = shaper.Config{Delay: 50 * ms, Queue: shaper.Queue{Time: 300 * ms}}
	scores := scoring.Score(calltest.RunFlows(t, config,
		calltest.Flow{Estimator: gcc.Definition}, calltest.Flow{Estimator: gcc.Definition, Start: 10 * time.Second}), 400*ms)
	assert.Greater(t, scores[results.Fairness], 0.8)
	assert.Greater(t, scores[results.LinkUtilization], 0.7)
}
