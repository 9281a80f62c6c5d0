//go:build realtime

package kernel_test

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bwelab/estimators/constant"
	"bwelab/estimators/gcc"
	"bwelab/harness/call"
	"bwelab/harness/call/calltest"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/shaper"
	"bwelab/shaper/kernel"
	"bwelab/shaper/kernel/kerneltest"
	"bwelab/traces"
)

func TestRealTimeCallAdaptsAndRepairsLoss(t *testing.T) {
	kerneltest.Together(t, backends, func(t testing.TB, backend string) {
		config := calltest.Config(traces.Constant(2*units.Mbps), 4*time.Second)
		config.Link = shaper.Config{Delay: 25 * ms, Loss: shaper.Loss{Ratio: 0.02}, Queue: shaper.Queue{Time: 300 * ms}}
		var recorded *record.Call
		kerneltest.Retry(t, func() (err error) {
			if config.Estimator, err = gcc.Definition.New(config.Setup("", io.Discard), gcc.Definition.Params()); err == nil {
				recorded, err = call.RealTime(config, backend)
			}
			return err
		})
		var arrived units.Bytes
		var waits []time.Duration
		for _, packet := range recorded.Packets {
			if packet.Arrived != record.Never {
				arrived += packet.Size
				waits = append(waits, packet.QueueDelay())
			}
		}
		shown := slices.DeleteFunc(recorded.Frames, func(f record.Frame) bool { return f.Shown == record.Never })
		t.Logf("%d frames shown, %.0f kbit/s, least queuing %v", len(shown), arrived.Over(config.Duration).Kbps(), slices.Min(waits))
		require.Greater(t, len(shown), 110, "of 120")
		require.Greater(t, arrived.Over(config.Duration), 1.5*config.Start)
		require.InDelta(t, 1, units.Milliseconds(slices.Min(waits)), 1.01, "the link adds its delay and no more")
	})
}

type slowEncoder struct{ calltest.Encoder }

func (e slowEncoder) Encode(frame int, rate units.Rate, forceKey bool) ([]byte, error) {
	time.Sleep(50 * ms)
	return e.Encoder.Encode(frame, rate, forceKey)
}

func TestRealTimeCallWithLateFramesHasNoRecord(t *testing.T) {
	config := calltest.Config(traces.Constant(2*units.Mbps), 500*ms)
	config.Encoder, config.Estimator = slowEncoder{}, &constant.Estimator{Rate: units.Mbps}
	recorded, err := call.RealTime(config, shaper.BackendPacket)
	require.ErrorIs(t, err, kernel.ErrOverloaded)
	require.ErrorContains(t, err, "encoded frames")
	require.Nil(t, recorded)
}
