//go:build realtime

package kernel_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bwelab/estimators/constant"
	"bwelab/harness/call"
	"bwelab/harness/call/calltest"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring"
	"bwelab/shaper/kernel/kerneltest"
	"bwelab/traces"
)

func TestRealTimeFlowsShareTheLinkOfTheirDirection(t *testing.T) {
	kerneltest.Together(t, backends, func(t testing.TB, backend string) {
		config := calltest.Config(traces.Constant(units.Mbps), 3*time.Second)
		config.Return = traces.Constant(4 * units.Mbps)
		for _, reverse := range []bool{false, false, true} {
			flow := record.Alone(config.Duration)
			flow.Reverse = reverse
			config.AddMedia(flow).Estimator = &constant.Estimator{Rate: 800 * units.Kbps}
		}
		var recorded *record.Call
		kerneltest.Retry(t, func() (err error) {
			recorded, err = call.RealTime(config, backend)
			return err
		})
		scores := scoring.ScoreFlows(recorded, 0)
		require.InEpsilon(t, 1000, scores[0][results.Throughput]+scores[1][results.Throughput], 0.1)
		require.InEpsilon(t, 800, scores[2][results.Throughput], 0.1)
	})
}
