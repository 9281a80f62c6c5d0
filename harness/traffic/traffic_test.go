package traffic_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/harness/call/calltest"
	"bwelab/harness/traffic"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring"
	"bwelab/shaper"
	"bwelab/traces"
)

const ms = time.Millisecond

var longTCP = calltest.Flow{Kind: record.LongTCP}

func run(t testing.TB, trace *traces.Trace, link shaper.Config, duration time.Duration, flows ...calltest.Flow) *record.Call {
	config := calltest.Config(trace, duration)
	config.Link = link
	return calltest.RunFlows(t, config, flows...)
}

// delivered is the rate of what arrived from one time up to another.
func delivered(packets []record.Packet, from, to time.Duration) units.Rate {
	var bytes units.Bytes
	for _, p := range packets {
		if p.Arrived >= from && p.Arrived < to {
			bytes += p.Size
		}
	}
	return bytes.Over(to - from)
}

// The figures are those of docs/flows.md, which says how they were measured.
func TestCubicAgreesWithLinux(t *testing.T) {
	for name, test := range map[string]struct {
		rate      units.Rate
		link      shaper.Config
		flows     int
		kbps      float64
		p50, p95  float64 // ms
		tolerance float64
	}{
		"300 ms": {2 * units.Mbps, shaper.Config{Delay: 50 * ms, Queue: shaper.Queue{Time: 300 * ms}}, 1, 1995, 234, 296, 0.01},
		"1 s":    {2 * units.Mbps, shaper.Config{Delay: 50 * ms, Queue: shaper.Queue{Time: time.Second}}, 1, 1993, 872, 998, 0.01},
		"three":  {4 * units.Mbps, shaper.Config{Delay: 50 * ms, Queue: shaper.Queue{Time: 300 * ms}}, 3, 3992, 266, 297, 0.01},
		"short":  {10 * units.Mbps, shaper.Config{Delay: 50 * ms, Queue: shaper.Queue{Packets: 20}}, 1, 9673, 10, 23, 0.02},
		"lossy":  {10 * units.Mbps, shaper.Config{Delay: 25 * ms, Queue: shaper.Queue{Packets: 100}, Loss: shaper.Loss{Ratio: 0.01}}, 1, 2826, 1, 2, 0.1},
	} {
		c := run(t, traces.Constant(test.rate), test.link, time.Minute, slices.Repeat([]calltest.Flow{longTCP}, test.flows)...)
		assert.InEpsilon(t, test.kbps, delivered(c.Traffic, 0, time.Minute).Kbps(), test.tolerance, name)
		scores := scoring.ScoreFlows(c, 0)[0]
		assert.InDelta(t, test.p50, scores[results.QueueDelayP50], 4+0.05*test.p50, name)
		assert.InDelta(t, test.p95, scores[results.QueueDelayP95], 4+0.05*test.p95, name)
	}
}

func download(size units.Bytes) calltest.Flow {
	return calltest.Flow{Kind: record.ShortTCP, Load: traffic.Load{MinSize: size, MaxSize: size, MeanIdle: 1e5 * time.Hour}}
}

func TestDownloadTakesAsLongAsOnLinux(t *testing.T) {
	link := shaper.Config{Delay: 50 * ms, Queue: shaper.Queue{Time: 300 * ms}}
	for size, want := range map[units.Bytes]time.Duration{40_000: 416 * ms, 400_000: 1910 * ms} {
		packets := run(t, traces.Constant(2*units.Mbps), link, 5*time.Second, download(size)).Traffic
		assert.InDelta(t, want, packets[len(packets)-1].Arrived+link.Delay, float64(12*ms))
	}
}

func TestDownloadCompletesWhateverIsLost(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		config := calltest.Config(traces.Constant(2*units.Mbps), 20*time.Minute)
		config.Seed, config.Link.Queue.Packets = rapid.Uint64().Draw(r, "seed"), rapid.IntRange(1, 30).Draw(r, "queue")
		config.Link.Loss = shaper.Loss{Ratio: rapid.Float64Range(0, 0.2).Draw(r, "loss")}
		segments := rapid.IntRange(1, 100).Draw(r, "segments")
		arrived := 0
		for _, p := range calltest.RunFlows(t, config, download(1448*units.Bytes(segments))).Traffic {
			if p.Arrived != record.Never && p.Size == 1500 {
				arrived++
			}
			require.Less(r, p.Sent, 10*time.Minute)
		}
		require.GreaterOrEqual(r, arrived, segments)
		require.LessOrEqual(r, arrived, segments+3, "only a probe after a timeout can be needless")
	})
}

func TestTCPBacksOffInAnOutageAndComesBack(t *testing.T) {
	trace := traces.Steps([]traces.Step{{Rate: 2 * units.Mbps, For: 5 * time.Second}, {For: 10 * time.Second}, {Rate: 2 * units.Mbps, For: time.Hour}})
	packets := run(t, trace, shaper.Config{Delay: 25 * ms, Queue: shaper.Queue{Packets: 30}}, 30*time.Second, longTCP).Traffic
	during := slices.DeleteFunc(slices.Clone(packets), func(p record.Packet) bool { return p.Sent < 5200*ms || p.Sent > 15*time.Second })
	assert.InDelta(t, 5, len(during), 2)
	assert.Greater(t, delivered(packets, 18*time.Second, 30*time.Second), 1.95*units.Mbps)
}

func TestTrafficKeepsToItsSchedule(t *testing.T) {
	for _, flow := range []calltest.Flow{longTCP, {Kind: record.Fixed, Load: traffic.Load{Rate: units.Mbps}}} {
		flow.Start, flow.Pause, flow.Stop = 2*time.Second, record.Span{Start: 8 * time.Second, End: 12 * time.Second}, 18*time.Second
		c := run(t, traces.Constant(units.Mbps), shaper.Config{Delay: 10 * ms, Queue: shaper.Queue{Packets: 10}}, 20*time.Second, flow)
		for _, p := range c.Traffic {
			require.True(t, c.Flows[0].Spells.RunsAt(p.Sent), "%s sent at %v", flow.Kind, p.Sent)
		}
		assert.InEpsilon(t, 1000, scoring.ScoreFlows(c, 0)[0][results.Throughput], 0.02, flow.Kind)
	}
}

func TestShortTCPOffersItsMeanLoad(t *testing.T) {
	flow := calltest.Flow{Kind: record.ShortTCP, Load: traffic.Load{MinSize: 30_000, MaxSize: 50_000, MeanIdle: 2 * time.Second}}
	c := run(t, traces.Constant(100*units.Mbps), shaper.Config{Delay: ms}, 30*time.Minute, flow)
	assert.InEpsilon(t, 40*8/2*1500.0/1448, delivered(c.Traffic, 0, c.Duration).Kbps(), 0.1)
}
