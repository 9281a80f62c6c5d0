package tide

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/estimators"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
)

// converse plays bursts of packets and their feedback to tide, with the receiver's clock ahead by offset.
func converse(t *rapid.T, bursts []burst, offset time.Duration) (controls []estimators.Control) {
	estimator, err := Definition.New(estimators.Setup{Min: units.Kbps, Start: 300 * units.Kbps, Max: units.Gbps}, Definition.Params())
	require.NoError(t, err)
	sender := estimator.(estimators.Sender)
	var now, arrived time.Duration
	var sequence int64
	update := func(queued units.Bytes) {
		control, err := sender.Update(now, estimators.PacerState{Queued: queued})
		require.NoError(t, err)
		controls = append(controls, control)
	}
	for _, b := range bursts {
		update(b.Queued)
		var outcomes []estimators.Outcome
		for _, lost := range b.Lost {
			packet := estimators.Departure{Sent: now, TransportSequence: sequence, Size: b.Size}
			sender.OnSent(packet)
			sequence, arrived = sequence+1, max(arrived, now)+b.Service
			outcomes = append(outcomes, estimators.Outcome{Departure: packet, Lost: lost, Arrived: arrived + offset})
		}
		now = arrived + b.Return
		sender.OnFeedback(estimators.Feedback{Received: now, Packets: outcomes})
		update(b.Queued)
	}
	return controls
}

type burst struct {
	Lost            []bool
	Size, Queued    units.Bytes
	Service, Return time.Duration
}

func drawBursts(t *rapid.T, longest time.Duration) []burst {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) burst {
		span := rapid.Int64Range(0, int64(longest))
		return burst{
			Lost: rapid.SliceOfN(rapid.Bool(), 1, 30).Draw(t, "lost"),
			Size: units.Bytes(rapid.IntRange(69, 1244).Draw(t, "size")), Queued: units.Bytes(rapid.IntRange(0, 1e7).Draw(t, "queued")),
			Service: time.Duration(span.Draw(t, "service")), Return: time.Duration(span.Draw(t, "return")),
		}
	}), 1, 40).Draw(t, "bursts")
}

func TestAnyFeedbackGivesAUsableControl(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, control := range converse(t, drawBursts(t, time.Hour), 0) {
			require.True(t, control.Target >= 0 && !math.IsInf(float64(control.Target), 0), "target %v", control.Target)
			require.True(t, control.Pacing > 0 && !math.IsInf(float64(control.Pacing), 0), "pacing %v", control.Pacing)
			require.Positive(t, control.Window)
		}
	})
}

func TestTheReceiversClockMayStartAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bursts := drawBursts(t, 50*ms)
		// Only the first packet has the least delay, or rounding could break a tie with it either way.
		for i := range bursts {
			bursts[i].Service, bursts[i].Return = bursts[i].Service+time.Microsecond, bursts[i].Return+time.Microsecond
		}
		bursts = append([]burst{{Lost: []bool{false}, Size: 1000, Return: ms}}, bursts[:min(len(bursts), 4)]...)
		want := converse(t, bursts, 0)
		for i, got := range converse(t, bursts, rapid.SampledFrom([]time.Duration{-time.Hour, time.Hour}).Draw(t, "offset")) {
			require.InEpsilon(t, float64(want[i].Pacing), float64(got.Pacing), 0.01)
		}
	})
}

func TestWeightsOfAnotherNetworkAreRefused(t *testing.T) {
	_, err := ReadNetwork(weights[4:])
	require.ErrorContains(t, err, "bytes")
}
