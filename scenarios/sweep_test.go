package scenarios

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
	"bwelab/results"
	"bwelab/shaper"
)

func TestSweepMultipliesInOrder(t *testing.T) {
	suite := newWorkspace(t).load(`
traces: [1Mbps]
estimators: [dial, plain]
sweep:
  link.delay: [10ms, 50 ms]
  estimators.dial.gain: [2, 3]
`)
	assert.Equal(t, []string{
		"10ms dial 2", "10ms plain 0", "10ms dial 3", "10ms plain 0", "50ms dial 2", "50ms plain 0", "50ms dial 3", "50ms plain 0",
	}, column(suite, func(c Call) string {
		var params dialParams
		require.NoError(t, json.Unmarshal(c.Estimator.Params, &params))
		return fmt.Sprint(c.Link.Delay, " ", c.Estimator.Name, " ", params.Gain)
	}))
	assert.Equal(t, []results.Setting{{Key: "link.delay", Value: "50 ms"}, {Key: "estimators.dial.gain", Value: "2"}},
		suite.Calls[4].Sweep)
}

func TestOneSweptValueDoesNotLeakIntoTheNext(t *testing.T) {
	suite := newWorkspace(t).load(minimal + "sweep: {link: [{loss: 1%}, {jitter: 2ms}], traces.*.return: [1Mbps, bus.up]}")
	first, last := suite.Calls[0], suite.Calls[3]
	assert.Equal(t, []any{0.01, time.Duration(0)}, []any{first.Link.Loss.Ratio, first.Link.Jitter})
	assert.Equal(t, []any{0.0, 2 * time.Millisecond}, []any{last.Link.Loss.Ratio, last.Link.Jitter})
	assert.Empty(t, first.Trace.Return.File)
	assert.Zero(t, last.Trace.Return.Rate)
	assert.Equal(t, "{jitter: 2ms}", last.Sweep[0].Value)
}

func TestTheDeeperSweptKeyWins(t *testing.T) {
	suite := newWorkspace(t).load(minimal + "sweep: {link.loss.burst: [20ms], link: [{loss: {ratio: 1%, burst: 5ms}}]}")
	assert.Equal(t, shaper.Loss{Ratio: 0.01, Burst: 20 * time.Millisecond}, suite.Calls[0].Link.Loss)
}

func TestSweepMaySupplyWhatTheSuiteLacks(t *testing.T) {
	suite := newWorkspace(t).load(`
estimators: [plain]
bitrate: {min: 1Mbps}
sweep:
  traces: [bus.down, [1Mbps, {file: bus.up, scale: 2}]]
  bitrate: {start: [1Mbps]}
`)
	assert.Equal(t, []string{"bus.down", "1Mbps", "bus.up-x2"}, traceNames(suite))
}

func TestSweepRefusals(t *testing.T) {
	w := newWorkspace(t)
	for sweep, want := range map[string]string{
		"link.dealy: [1ms, 2ms]":                  `suite.yaml:4: unknown key "link.dealy": the nearest known key is "delay"`,
		"link.delay:\n  - 1ms\n  - 2":             `suite.yaml:6: link.delay: "2" has no unit: write a duration such as 20ms, 1.5s or 2min`,
		"link.delay: [1s, 1000ms]":                "suite.yaml:4: sweep: 1s and 1000ms are the same for link.delay",
		"estimators.dial.gain: [1, 1.0]":          "suite.yaml:4: sweep: 1 and 1.0 are the same for estimators.dial.gain",
		"estimators.dial.gain: [1, 11]":           "suite.yaml:4: estimator dial: gain is over 10",
		"estimators.dial.gian: [1, 2]":            `suite.yaml:4: unknown key "estimators.dial.gian": the nearest known key is "gain"`,
		"link.delay: []":                          "suite.yaml:4: sweep: link.delay takes a list of values, in brackets",
		"link.delay: 1ms, 2ms":                    "suite.yaml:4: sweep: link.delay takes a list of values, in brackets",
		"name: [a, b]":                            "suite.yaml:4: name cannot be swept",
		"link.delay: [1s]\n  link: {delay: [2s]}": "suite.yaml:5: link.delay is swept twice",
		"bitrate.max: [1Mbps, 200kbps]":           "suite.yaml:4: bitrate needs min <= start <= max, and has min 50kbps, start 300kbps and max 200kbps",
	} {
		assert.Equal(t, want, w.refusal(minimal+"sweep:\n  "+sweep))
	}
	assert.Contains(t, w.refusal("estimators: [plain]\ntraces: [{file: bus.up, scale: 2}]\nsweep: {traces.*.scale: [2, 3]}"),
		"named after")
}

func TestEveryEstimatorAndSweptValueMeetsTheSameNetwork(t *testing.T) {
	w := newWorkspace(t)
	rapid.Check(t, func(t *rapid.T) {
		seed, repeats := rapid.IntRange(0, maxInteger).Draw(t, "seed"), rapid.IntRange(1, 5).Draw(t, "repeats")
		suite, err := w.try(fmt.Sprintf(`
traces: [{name: a, file: bus.down, return: bus.up, offset: 7s}, bus.up]
estimators: [dial, plain]
seed: %d
repeats: %d
sweep: {duration: [5s, 50s], traces.*.scale: [0.2, 1]}
`, seed, repeats))
		require.NoError(t, err)
		require.Len(t, suite.Calls, 2*2*4*repeats)
		type network struct {
			seed   uint64
			offset time.Duration
		}
		met, seeds := map[string]network{}, map[uint64]bool{}
		for _, call := range suite.Calls {
			forward, pair := call.Trace.Forward, fmt.Sprint(call.Trace.Name, call.Repeat)
			if _, seen := met[pair]; !seen {
				met[pair] = network{call.Seed, forward.Offset}
			}
			require.Equal(t, met[pair], network{call.Seed, forward.Offset})
			seeds[call.Seed] = true
			if back := call.Trace.Return; back != nil {
				require.Equal(t, []any{forward.Offset, forward.Scale}, []any{back.Offset, back.Scale})
				require.True(t, forward.Offset == 7*time.Second || call.Repeat > 0)
				require.True(t, forward.Offset >= 7*time.Second && forward.Offset < 67*time.Second)
			}
		}
		require.Len(t, seeds, 2*repeats)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(fingerprints(suite)))), len(suite.Calls))
	})
}

func TestRepeatsSpreadOverTheWholeTrace(t *testing.T) {
	var tenths [10]int
	for _, call := range newWorkspace(t).load("traces: [bus.down]\nestimators: [plain]\nrepeats: 1000").Calls {
		tenths[call.Trace.Forward.Offset/(6*time.Second)]++
	}
	for _, count := range tenths {
		assert.InDelta(t, 100, count, 40) // four standard deviations
	}
}

func BenchmarkLoad10000Calls(b *testing.B) {
	for _, shape := range []struct{ name, text string }{
		{"repeats", "traces: [bus.down, bus.up]\nestimators: [gcc, constant]\nrepeats: 2500"},
		{"traces", "traces: [" + numbers(5000, "kbps") + "]\nestimators: [gcc, constant]"},
		{"grid", "traces: ['*.down']\nestimators: [gcc]\nsweep: {link.delay: [" + numbers(100, "ms") + "], estimators.gcc.pacing_factor: [" + numbers(100, "") + "]}"},
		{"one-key", "traces: [bus.down]\nestimators: [constant]\nsweep: {estimators.constant.rate: [" + numbers(10000, "kbps") + "]}"},
	} {
		b.Run(shape.name, func(b *testing.B) {
			w := newWorkspace(b)
			for b.Loop() {
				require.Equal(b, 10000, len(w.load(shape.text).Calls))
			}
		})
	}
}
