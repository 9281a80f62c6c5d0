package scoring

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/estimators"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
	"bwelab/internal/video"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring/vmaf"
)

const ms = time.Millisecond

// smoothCall shows 25 frames a second 50 ms after capture at a VMAF of 80, on a link of 1 Mbit/s. It has no packets.
func smoothCall(duration time.Duration) *record.Call {
	call := &record.Call{
		Duration: duration, FrameRate: 25, MaxRate: 8 * units.Mbps, Estimates: []record.Estimate{{Target: 300e3}},
		Capacity: slices.Repeat([]units.Bytes{12500}, int(duration/record.CapacityStep)),
	}
	for t := time.Duration(0); t < duration; t += 40 * ms {
		call.Frames = append(call.Frames, record.Frame{ID: len(call.Frames), Captured: t, Shown: t + 50*ms, OnTime: true, VMAF: 80})
	}
	return call
}

func packet(kind estimators.Kind, sent, queued time.Duration) record.Packet {
	p := record.Packet{Kind: kind, Size: 1000, Sent: sent, Arrived: sent + 10*ms + queued, Propagation: 10 * ms}
	if queued == record.Never {
		p.Arrived = record.Never
	}
	return p
}

func TestWorkedExample(t *testing.T) {
	call := smoothCall(2 * time.Second)
	for i := range 100 { // queued for 20, 21, ... 119 ms
		call.Packets = append(call.Packets, packet(estimators.Video, time.Duration(i)*10*ms, time.Duration(20+i)*ms))
	}
	for range 25 {
		call.Packets = append(call.Packets, packet(estimators.Audio, time.Second, record.Never))
	}
	scores := Score(call, 400*ms)
	for column, want := range map[string]float64{
		results.QueueDelayP95: 114.05, // numpy.percentile(range(20, 120), 95)
		results.DelayScore:    75.25,  // 100 × (400 − 114.05) / (400 − 20)
		results.LossScore:     80,
		results.RateScore:     40, // 100 kB of 250 kB
		results.NetworkScore:  47.05,
		results.QoE:           63.525,
		results.Throughput:    400,
		results.Capacity:      1000,
		results.FrameDelayP95: 50,
		results.FreezeRatio:   0,
	} {
		assert.InDelta(t, want, scores[column], 1e-9, column)
	}
	assert.InDelta(t, 5, Score(call, 0)[results.DelayScore], 1e-9, "100 × (119 − 114.05) / (119 − 20)")
}

func TestOnlyNewMediaDuringTheCallCountsAsThroughput(t *testing.T) {
	call := smoothCall(time.Second)
	duplicate := packet(estimators.Retransmission, 0, 0)
	duplicate.Duplicate = true
	call.Packets = []record.Packet{
		packet(estimators.Video, 0, record.Never), packet(estimators.Retransmission, 0, 0), duplicate,
		packet(estimators.Retransmission, 0, record.Never), packet(estimators.Padding, 0, 900*ms),
		packet(estimators.Padding, 0, record.Never), packet(estimators.Video, 999*ms, 0), packet(estimators.Video, 999*ms, ms),
		{Kind: estimators.Video, Discarded: true, Size: 1000, Arrived: record.Never},
	}
	scores := Score(call, 400*ms)
	assert.InDelta(t, 16, scores[results.Throughput], 1e-9)
	assert.InDelta(t, 0.5, scores[results.LossRatio], 1e-9, "a repair does not undo a loss, and a discard is one")
	assert.Less(t, scores[results.QueueDelayP95], 1.0, "padding has no say in delay")
}

func TestSpikeFlattensUtilizationButNotTheCappedOne(t *testing.T) {
	call := smoothCall(2 * time.Second)
	call.MaxRate, call.Capacity[15] = units.Mbps, 1e9
	call.Packets = slices.Repeat([]record.Packet{packet(estimators.Video, 0, 0)}, 125)
	scores := Score(call, 400*ms)
	assert.Less(t, scores[results.Utilization], 0.001)
	assert.InDelta(t, 0.5, scores[results.UtilizationCapped], 1e-9)
}

func TestDelayScoreIsZeroWhenEveryDelayIsOverTheCap(t *testing.T) {
	call := smoothCall(time.Second)
	call.Packets = []record.Packet{packet(estimators.Video, 0, 500*ms), packet(estimators.Video, 0, 600*ms)}
	assert.Zero(t, Score(call, 400*ms)[results.DelayScore])
}

func hide(call *record.Call, from, to time.Duration) {
	for i := range call.Frames {
		if frame := &call.Frames[i]; frame.Captured >= from && frame.Captured < to {
			frame.Shown, frame.OnTime = record.Never, false
		}
	}
}

func TestDeadLinkScoresNothingForTheNetwork(t *testing.T) {
	call := smoothCall(time.Second)
	hide(call, 0, time.Second)
	clear(call.Capacity)
	call.Packets = []record.Packet{packet(estimators.Video, 0, record.Never)}
	scores := Score(call, 400*ms)
	assert.Zero(t, scores[results.NetworkScore])
	assert.Equal(t, 1.0, scores[results.FreezeRatio])
	assert.NotContains(t, scores, results.QueueDelayP95)
	assert.NotContains(t, scores, results.VMAFShown)
}

func TestFreezes(t *testing.T) {
	for name, c := range map[string]struct {
		from, to time.Duration
		want     []Freeze
	}{
		"a gap of 160 ms is under 40 + 150":    {2000 * ms, 2120 * ms, nil},
		"a gap of 200 ms counts whole":         {2000 * ms, 2160 * ms, []Freeze{{2010 * ms, 2210 * ms}}},
		"a long pause counts":                  {2000 * ms, 8000 * ms, []Freeze{{2010 * ms, 8050 * ms}}},
		"the first wait counts past 190 ms":    {0, 1000 * ms, []Freeze{{190 * ms, 1050 * ms}}},
		"a stall at the end counts to the end": {9000 * ms, 10000 * ms, []Freeze{{9010 * ms, 10000 * ms}}},
	} {
		call := smoothCall(10 * time.Second)
		hide(call, c.from, c.to)
		assert.Equal(t, c.want, Freezes(call), name)
	}
}

func TestLateAndMissingFramesAreRatedAsTheLastOnTime(t *testing.T) {
	call := smoothCall(280 * ms)
	for i, delay := range []time.Duration{record.Never, 50 * ms, 1001 * ms, 1001 * ms, record.Never, 1000 * ms, record.Never} {
		call.Frames[i].Shown = call.Frames[i].Captured + delay
		if delay == record.Never {
			call.Frames[i].Shown = record.Never
		}
	}
	pixel := func(value byte) video.Plane { return video.Plane{Pix: []byte{value}, Width: 1, Height: 1, Stride: 1} }
	rated := func(deadline time.Duration) (seen []float64) {
		MarkOnTime(call, deadline)
		reused := pixel(0) // as a decoder's buffer is
		require.NoError(t, RatePictures(call, pixel(99),
			func(frame *record.Frame) (video.Plane, error) {
				reused.Pix[0] = byte(frame.ID)
				return reused, nil
			},
			func(_ int, picture video.Plane) vmaf.Score { return vmaf.Score{VMAF: float64(picture.Pix[0])} }))
		for _, frame := range call.Frames {
			seen = append(seen, frame.VMAF)
		}
		return seen
	}
	assert.Equal(t, []float64{99, 1, 1, 1, 1, 5, 5}, rated(time.Second))
	assert.Equal(t, []float64{99, 1, 2, 3, 3, 5, 5}, rated(0))
}

func TestTimelineBinsACall(t *testing.T) {
	call := smoothCall(500 * ms)
	call.Estimates = append(call.Estimates, record.Estimate{Time: 250 * ms, Target: units.Mbps})
	call.Packets = []record.Packet{packet(estimators.Video, 0, record.Never), packet(estimators.Video, 190*ms, 30*ms), packet(estimators.Padding, 400*ms, 0)}
	line := Timeline(call)
	assert.Equal(t, [][]int{{1000, 1000, 1000}, {300, 1000, 1000}, {80, 0, 80}, {0, 40, 80}, {30, -1, -1}, {50, -1, -1}},
		[][]int{line.CapacityKbps, line.EstimateKbps, line.SentKbps, line.ReceivedKbps, line.QueueDelayMs, line.LossPercent})
}

func TestScoresStayWithinTheirBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		call := smoothCall(2 * time.Second)
		moment := rapid.Custom(func(t *rapid.T) time.Duration { return time.Duration(rapid.IntRange(0, 2000).Draw(t, "ms")) * ms })
		call.Packets = rapid.SliceOf(rapid.Custom(func(t *rapid.T) record.Packet {
			return packet(estimators.Kind(rapid.IntRange(0, 3).Draw(t, "kind")), moment.Draw(t, "sent"),
				rapid.OneOf(moment, rapid.Just(record.Never)).Draw(t, "queued"))
		})).Draw(t, "packets")
		hide(call, moment.Draw(t, "from"), moment.Draw(t, "to"))
		scores := Score(call, rapid.SampledFrom([]time.Duration{0, 400 * ms}).Draw(t, "delayMax"))
		for column, most := range map[string]float64{
			results.QoE: 85, results.NetworkScore: 70, results.DelayScore: 100, results.LossRatio: 1, results.FreezeRatio: 1,
		} {
			require.True(t, scores[column] >= 0 && scores[column] <= most, "%s is %v", column, scores[column])
		}
	})
}
