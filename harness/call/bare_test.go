package call_test

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bwelab/estimators"
	"bwelab/estimators/gcc"
	"bwelab/harness/call"
	"bwelab/harness/call/calltest"
	"bwelab/harness/traffic"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/shaper"
	"bwelab/traces"
)

// sharedLTE has loss, outages, a narrow way back, and flows of every kind.
func sharedLTE(t testing.TB) call.Config {
	trace, err := traces.Source{Builtin: "lte-driving"}.Load()
	require.NoError(t, err)
	config := calltest.Config(trace, 20*time.Second)
	config.Return = traces.Constant(100 * units.Kbps)
	config.Link.Loss, config.Link.Jitter = shaper.Loss{Ratio: 0.02}, 5*time.Millisecond
	for _, start := range []time.Duration{0, 3 * time.Second} {
		own := config.AddMedia(record.Flow{Kind: record.Media, ExtraDelay: start / 100, Spells: record.Schedule{{Start: start, End: config.Duration}}})
		own.Estimator, err = gcc.Definition.New(own.Setup("", io.Discard), gcc.Definition.Params())
		require.NoError(t, err)
	}
	config.AddTraffic(record.Flow{Kind: record.LongTCP, Spells: record.Schedule{{Start: 10 * time.Second, End: 15 * time.Second}}}, traffic.Load{})
	return config
}

func TestBareRefusesAnEstimatorThatNeedsRTP(t *testing.T) {
	config := calltest.Config(traces.Constant(units.Mbps), time.Second)
	config.Estimator = struct{ estimators.Receiver }{}
	_, err := call.Bare(config)
	require.ErrorContains(t, err, "sender-side")
}

func TestBareGivesTheRecordThatPeersGive(t *testing.T) {
	want, err := call.Virtual(sharedLTE(t))
	require.NoError(t, err)
	got, err := call.Bare(sharedLTE(t))
	require.NoError(t, err)
	require.NotEmpty(t, want.Traffic)
	require.Equal(t, want, got)
}
