package call_test

import (
	"bytes"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/estimators"
	"bwelab/estimators/constant"
	"bwelab/harness/call"
	"bwelab/harness/call/calltest"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/shaper"
	"bwelab/traces"
)

const ms = time.Millisecond

func runAt(t testing.TB, config call.Config, rate units.Rate) *record.Call {
	t.Helper()
	return calltest.Run(t, config, constant.Definition, &constant.Estimator{Rate: rate})
}

func outage(before, length time.Duration) *traces.Trace {
	return traces.Steps([]traces.Step{{Rate: 12 * units.Mbps, For: before}, {For: length}, {Rate: 12 * units.Mbps, For: time.Hour}})
}

func count[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}

func shown(f record.Frame) bool { return f.Shown != record.Never }

func sentRate(c *record.Call) units.Rate {
	var total units.Bytes
	for _, p := range c.Packets {
		total += p.Size
	}
	return total.Over(c.Duration)
}

func TestCleanLinkDeliversEverythingAtTheTarget(t *testing.T) {
	for _, rate := range []units.Rate{300 * units.Kbps, 2 * units.Mbps, 6 * units.Mbps} {
		c := runAt(t, calltest.Config(traces.Constant(12*units.Mbps), 10*time.Second), rate)
		assert.InEpsilon(t, float64(rate), float64(sentRate(c)), 0.04, "the target covers everything on the wire")
		assert.Len(t, c.Frames, 300)
		assert.Equal(t, 300, count(c.Frames, shown))
		assert.Equal(t, 1, count(c.Frames, func(f record.Frame) bool { return f.Key }))
		assert.Equal(t, 500, count(c.Packets, func(p record.Packet) bool { return p.Kind == estimators.Audio }))
		for _, p := range c.Packets {
			require.True(t, p.Original())
			require.GreaterOrEqual(t, p.Arrived-p.Sent, 10*ms)
			require.Less(t, p.QueueDelay(), 15*ms)
		}
	}
}

func TestBitrateLimitsBindEveryEstimator(t *testing.T) {
	config := calltest.Config(traces.Constant(12*units.Mbps), 5*time.Second)
	config.Min, config.Max = 400*units.Kbps, units.Mbps
	assert.InEpsilon(t, 1e6, float64(sentRate(runAt(t, config, 5*units.Mbps))), 0.04)
	assert.InEpsilon(t, 4e5, float64(sentRate(runAt(t, config, units.Kbps))), 0.04)
}

// patternEncoder fills each frame with bytes that depend on its number and their place.
type patternEncoder struct{ sent map[int][]byte }

func (e patternEncoder) Encode(frame int, rate units.Rate, forceKey bool) ([]byte, error) {
	data, err := calltest.Encoder{}.Encode(frame, rate, forceKey)
	for i := 1; i < len(data); i++ {
		data[i] = byte(frame + i + i>>8)
	}
	e.sent[frame] = bytes.Clone(data)
	return data, err
}

func TestLossIsRepairedOnceAndFramesArriveIntact(t *testing.T) {
	config := calltest.Config(traces.Constant(12*units.Mbps), 20*time.Second)
	config.Link.Loss = shaper.Loss{Ratio: 0.05}
	encoder := patternEncoder{map[int][]byte{}}
	config.Encoder = encoder
	config.Screen = func(frame int, data []byte) error {
		assert.Equal(t, encoder.sent[frame], data)
		return nil
	}
	c := runAt(t, config, 2*units.Mbps)

	assert.GreaterOrEqual(t, count(c.Frames, shown), 599, "only a loss at the very end goes unnoticed")
	lost := count(c.Packets, func(p record.Packet) bool { return p.Frame >= 0 && p.Arrived == record.Never })
	repairs := count(c.Packets, func(p record.Packet) bool { return p.Kind == estimators.Retransmission })
	assert.Greater(t, lost, 150)
	assert.InDelta(t, lost, repairs, 5)
	assert.InEpsilon(t, 2e6, float64(sentRate(c)), 0.03, "retransmissions come out of the encoder's share")
}

func TestUnrepairableLossEndsWithOneKeyFrame(t *testing.T) {
	c := runAt(t, calltest.Config(outage(2*time.Second, 6*time.Second), 15*time.Second), units.Mbps)
	assert.Equal(t, 2, count(c.Frames, func(f record.Frame) bool { return f.Key }))
	for _, f := range c.Frames[10*30:] {
		require.True(t, shown(f))
		require.Less(t, f.Shown-f.Captured, 100*ms)
	}
}

// More packets are offered during this outage than a 16-bit sequence number can tell apart.
func TestCallComesBackAfterALongOutageAtFullRate(t *testing.T) {
	c := runAt(t, calltest.Config(outage(time.Second, 78*time.Second), 86*time.Second), 8*units.Mbps)
	assert.Positive(t, count(c.Packets, func(p record.Packet) bool { return p.Discarded }))
	assert.Equal(t, 60, count(c.Frames[84*30:], shown))
}

func TestALongDelayLosesNothing(t *testing.T) {
	config := calltest.Config(traces.Constant(2*units.Mbps), 2*time.Second)
	config.Link.Delay = 2500 * ms
	c := runAt(t, config, units.Mbps)
	assert.Zero(t, count(c.Packets, func(p record.Packet) bool { return p.Arrived == record.Never }))
	assert.Equal(t, len(c.Frames), count(c.Frames, shown))
}

func TestDeadLinkDeliversNothing(t *testing.T) {
	c := runAt(t, calltest.Config(traces.Constant(0), 5*time.Second), units.Mbps)
	assert.NotEmpty(t, c.Packets)
	assert.Zero(t, count(c.Packets, func(p record.Packet) bool { return p.Arrived != record.Never }))
	assert.Zero(t, count(c.Frames, shown))
}

func TestSameConfigGivesTheSameRecord(t *testing.T) {
	config := calltest.Config(outage(2*time.Second, time.Second), 6*time.Second)
	config.Link.Loss, config.Link.Jitter = shaper.Loss{Ratio: 0.1}, 8*ms
	config.Return = traces.Constant(100 * units.Kbps)
	first := runAt(t, config, 3*units.Mbps)
	for range 5 {
		require.Equal(t, first, runAt(t, config, 3*units.Mbps))
	}
}

// listener is a receiver-side estimator that keeps what it hears.
type listener struct {
	packets  []estimators.Arrival
	estimate func(now time.Duration) (units.Rate, error)
}

func (l *listener) OnPacket(p estimators.Arrival) error {
	l.packets = append(l.packets, p)
	return nil
}

func (l *listener) Estimate(now time.Duration) (units.Rate, error) { return l.estimate(now) }

func TestReceiverEstimatesCrossTheReturnLink(t *testing.T) {
	config := calltest.Config(traces.Constant(12*units.Mbps), 6*time.Second)
	config.Return = outage(time.Second, 3*time.Second)
	config.Estimator = &listener{estimate: func(now time.Duration) (units.Rate, error) {
		if now < 2*time.Second {
			return units.Mbps, nil
		}
		return 2 * units.Mbps, nil
	}}
	c, err := call.Virtual(config)
	require.NoError(t, err)
	require.Len(t, c.Estimates, 3)
	assert.Equal(t, record.Estimate{Estimate: 300e3, Target: 300e3}, c.Estimates[0])
	assert.InDelta(t, 230*ms, c.Estimates[1].Time, float64(20*ms))
	assert.Equal(t, 2*units.Mbps, c.Estimates[2].Target)
	assert.InDelta(t, 4020*ms, c.Estimates[2].Time, float64(10*ms), "held until the return link is back")
}

func TestReceiverSeesTrueSendTimesAcrossAnOutageLongerThanTheirWrap(t *testing.T) {
	config := calltest.Config(outage(time.Second, 70*time.Second), 73*time.Second)
	heard := &listener{estimate: func(time.Duration) (units.Rate, error) { return 200 * units.Kbps, nil }}
	config.Estimator = heard
	c, err := call.Virtual(config)
	require.NoError(t, err)
	require.Greater(t, heard.packets[len(heard.packets)-1].Sent, 72*time.Second)
	for _, p := range heard.packets {
		truth := c.Packets[p.TransportSequence]
		require.InDelta(t, truth.Sent, p.Sent, float64(4*time.Microsecond))
		require.Equal(t, []any{truth.Kind, truth.Size, truth.Arrived}, []any{p.Kind, p.Size, p.Arrived})
	}
}

// steerer is a sender-side estimator that follows a script and keeps its feedback.
type steerer struct {
	outcomes []estimators.Outcome
	control  func(now time.Duration) estimators.Control
}

func (*steerer) OnSent(estimators.Departure) {}

func (s *steerer) OnFeedback(f estimators.Feedback) { s.outcomes = append(s.outcomes, f.Packets...) }

func (s *steerer) Update(now time.Duration, _ estimators.PacerState) (estimators.Control, error) {
	return s.control(now), nil
}

func steer(t *testing.T, config call.Config, control func(time.Duration) estimators.Control) (*record.Call, *steerer) {
	t.Helper()
	estimator := &steerer{control: control}
	config.Estimator = estimator
	c, err := call.Virtual(config)
	require.NoError(t, err)
	return c, estimator
}

func TestFeedbackTellsTheSenderWhatHappened(t *testing.T) {
	config := calltest.Config(traces.Constant(100*units.Mbps), 15*time.Second)
	config.Link.Loss, config.Max = shaper.Loss{Ratio: 0.1}, units.Gbps
	c, estimator := steer(t, config, func(time.Duration) estimators.Control { return estimators.Control{Target: 50 * units.Mbps} })
	require.Greater(t, len(estimator.outcomes), 1<<16, "sequence numbers have wrapped")
	assert.InDelta(t, len(c.Packets), len(estimator.outcomes), 10)
	for _, outcome := range estimator.outcomes {
		truth := c.Packets[outcome.TransportSequence]
		if outcome.Lost != (truth.Arrived == record.Never) || !outcome.Lost && (outcome.Arrived-truth.Arrived).Abs() > 126*time.Microsecond {
			t.Fatalf("feedback says %+v of %+v", outcome, truth)
		}
	}
}

func TestProbeGoesOutAtItsRate(t *testing.T) {
	_, estimator := steer(t, calltest.Config(traces.Constant(12*units.Mbps), 2*time.Second), func(now time.Duration) estimators.Control {
		control := estimators.Control{Target: 300 * units.Kbps}
		if now == time.Second {
			control.Probes = []estimators.Probe{{ID: 7, Rate: 4 * units.Mbps, Duration: 15 * ms, MinPackets: 5}}
		}
		return control
	})
	var probe []estimators.Outcome
	var size units.Bytes
	for _, outcome := range estimator.outcomes {
		if outcome.Probe == 7 {
			probe, size = append(probe, outcome), size+outcome.Size
		}
	}
	last := probe[len(probe)-1]
	assert.GreaterOrEqual(t, size, (4 * units.Mbps).For(15*ms))
	assert.InEpsilon(t, 4e6, float64((size - last.Size).Over(last.Sent-probe[0].Sent)), 0.001)
}

func TestClosedWindowHoldsVideoBackAndDiscardsItAsLost(t *testing.T) {
	config := calltest.Config(outage(time.Second, 5*time.Second), 10*time.Second)
	config.Audio = false
	c, _ := steer(t, config, func(time.Duration) estimators.Control {
		return estimators.Control{Target: units.Mbps, Window: 30000}
	})
	during := func(p record.Packet) bool { return p.Sent > 1500*ms && p.Sent < 6*time.Second && !p.Discarded }
	assert.Equal(t, 9, count(c.Packets, during), "one keep-alive every 500 ms")
	assert.Zero(t, count(c.Packets, func(p record.Packet) bool { return during(p) && p.Kind != estimators.Padding }))
	assert.InDelta(t, 3*30*4, count(c.Packets, func(p record.Packet) bool { return p.Discarded }), 10)
	assert.Equal(t, 60, count(c.Frames[8*30:], shown))
}

func TestEstimatorFaultsFailTheCallWithAReason(t *testing.T) {
	for reason, estimate := range map[string]func(time.Duration) (units.Rate, error){
		"out of ideas":         func(time.Duration) (units.Rate, error) { return 0, errors.New("out of ideas") },
		"its estimate is NaN":  func(time.Duration) (units.Rate, error) { return units.Rate(math.NaN()), nil },
		"its estimate is +Inf": func(time.Duration) (units.Rate, error) { return units.Rate(math.Inf(1)), nil },
		"panic: oops":          func(time.Duration) (units.Rate, error) { panic("oops") },
	} {
		config := calltest.Config(traces.Constant(units.Mbps), 2*time.Second)
		config.Estimator = &listener{estimate: estimate}
		_, err := call.Virtual(config)
		assert.ErrorContains(t, err, "the estimator failed at 0.2")
		assert.ErrorContains(t, err, reason)
	}
}

func BenchmarkMinuteAt2Mbps(b *testing.B) {
	config := calltest.Config(traces.Constant(3*units.Mbps), time.Minute)
	b.ReportAllocs()
	for b.Loop() {
		runAt(b, config, 2*units.Mbps)
	}
}
