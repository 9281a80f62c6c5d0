package gcc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/estimators"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
)

var usual = estimators.Setup{Min: wide.min, Start: 300 * units.Kbps, Max: wide.max}

func TestAnyFeedbackKeepsTheControlWithinLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		params := DefaultParams()
		params.Loss = rapid.SampledFrom([]string{LossV2, LossClassic}).Draw(t, "loss")
		params.ALRProbing = rapid.Bool().Draw(t, "ALR probing")
		c := newController(usual, params)
		gap := rapid.SampledFrom([]time.Duration{0, ms / 4, 6 * ms, 30 * ms, -7 * ms, 4 * time.Second})
		var now time.Duration
		for range 40 {
			packets := train(now, rapid.IntRange(0, 40).Draw(t, "packets"), gap.Draw(t, "send gap").Abs(), gap.Draw(t, "arrival gap"))
			probe := rapid.IntRange(0, len(c.prober.asked)).Draw(t, "probe")
			for i := range losing(rapid.Float64Range(0, 1).Draw(t, "lost"), packets) {
				packets[i].Probe, now = probe, packets[i].Sent
				c.OnSent(packets[i].Departure)
			}
			now += gap.Draw(t, "return").Abs()
			inFlight := units.Bytes(rapid.IntRange(0, 1e6).Draw(t, "in flight"))
			c.OnFeedback(estimators.Feedback{Received: now, Packets: packets, InFlight: inFlight})
			control, err := c.Update(now, estimators.PacerState{InFlight: inFlight})
			require.NoError(t, err)
			require.True(t, control.Target >= wide.min && control.Target <= wide.max, "target %v", control.Target)
			require.Greater(t, control.Pacing, control.Target)
			for _, p := range control.Probes {
				require.True(t, p.Rate > 0 && p.Rate <= wide.max, "probe %v", p.Rate)
			}
		}
	})
}

// replayMinute plays 2 Mbit/s with feedback every 50 ms through a controller.
func replayMinute(c *controller, from time.Duration, packets []estimators.Outcome) {
	for now := from; now < from+time.Minute; now += 50 * ms {
		for i := range packets {
			packets[i].Sent = now + time.Duration(i)*5*ms
			packets[i].Arrived = packets[i].Sent + time.Duration(i%3)*ms
			c.OnSent(packets[i].Departure)
		}
		c.OnFeedback(estimators.Feedback{Received: now + 50*ms, Packets: packets})
		for _, at := range [...]time.Duration{50 * ms, 50 * ms, 75 * ms} {
			_, _ = c.Update(now+at, estimators.PacerState{})
		}
	}
}

func TestSteadyCallDoesNotAllocate(t *testing.T) {
	c, packets := newController(usual, DefaultParams()), train(0, 10, 0, 0)
	var now time.Duration
	require.Zero(t, testing.AllocsPerRun(1, func() {
		replayMinute(c, now, packets)
		now += time.Minute
	}))
}

func BenchmarkMinuteAt2Mbps(b *testing.B) {
	packets := train(0, 10, 0, 0)
	for b.Loop() {
		replayMinute(newController(usual, DefaultParams()), 0, packets)
	}
}
