package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scenarios"
)

// Forecast is what a run would take.
type Forecast struct {
	Calls, Done int // of those picked; Done are in the folder already
	Jobs        int
	// Busy is the time that the other calls would take one after another, and Time what they take on Jobs.
	Busy, Time time.Duration
	Disk       units.Bytes
}

// DryRun looks at the folder, and changes nothing.
func DryRun(suite *scenarios.Suite, options Options) (*Forecast, error) {
	s, err := newSession(suite, options)
	if err != nil {
		return nil, err
	}
	if err := checkOwner(s.Dir, suite.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	done := make([]bool, len(s.plan))
	_ = results.EachCall(len(s.selected), func(n int) error { // a call that cannot be read is not done
		planned := &s.plan[s.selected[n]]
		for _, path := range []string{filepath.Join(s.Dir, results.CallsDir, planned.Row.Call), supersededPath(s.Dir, planned.Row.Call, planned.Program)} {
			if stored, err := results.ReadStored(path); err == nil && stored.Origin == planned.Origin && succeeded(&stored.Row) {
				done[s.selected[n]] = true
			}
		}
		return nil
	})
	todo := slices.DeleteFunc(slices.Clone(s.selected), func(i int) bool { return done[i] })
	cost, err := costOf(suite, todo)
	jobs := max(1, min(cmp.Or(s.Jobs, defaultJobs(anyInRealTime(suite, todo))), len(todo)))
	return &Forecast{
		Calls: len(s.selected), Done: len(s.selected) - len(todo), Jobs: jobs,
		Busy: cost.busy, Time: max(cost.busy/time.Duration(jobs), cost.longest), Disk: cost.disk,
	}, err
}

// These were fitted to runs on one core of a Zen 5. docs/clusters.md has how well they do.
const (
	// linkShare is how much of what it is offered a typical estimator uses.
	linkShare = 0.5

	secondsPerCall            = 0.006
	secondsPerCallSecond      = 0.001
	secondsPerMegabit         = 0.001
	secondsPerModelSecond     = 0.003 // of call, for an ONNX model
	secondsPerMegapixel       = 0.008 // to encode, decode and rate
	secondsToRatePerMegapixel = 0.003
	secondsPerEncodedMegabit  = 0.012
	secondsToSetUpRealTime    = 1.5

	bytesPerCall       = 30_000 // mostly the unused ends of 4 kB blocks
	bytesPerCallSecond = 1400
	bytesPerMegabit    = 1000
	bytesPerLogSecond  = 20_000 // of a trajectory
	bytesPerLogMegabit = 33_000 // of an AlphaRTC log
)

type cost struct {
	busy, longest time.Duration
	disk          units.Bytes
}

func costOf(suite *scenarios.Suite, calls []int) (total cost, err error) {
	rates := map[string]units.Rate{}
	for _, i := range calls {
		c := &suite.Calls[i]
		source := c.Trace.Forward
		source.Offset = 0
		key, _ := json.Marshal(source) // a call survives JSON
		if _, known := rates[string(key)]; !known {
			trace, err := source.Load()
			if err != nil {
				return total, err
			}
			rates[string(key)] = trace.MeanRate()
		}
		seconds, bytes := callCost(c, rates[string(key)])
		busy := time.Duration(seconds * float64(time.Second))
		total = cost{total.busy + busy, max(total.longest, busy), total.disk + units.Bytes(bytes)}
	}
	return total, nil
}

func callCost(c *scenarios.Call, capacity units.Rate) (seconds, bytes float64) {
	var filmed, mediaFlows float64
	flows := c.AllFlows()
	for _, flow := range flows {
		if flow.Kind == record.Media {
			filmed, mediaFlows = filmed+flow.Spells.Length().Seconds(), mediaFlows+1
		}
	}
	megabits := filmed * linkShare * float64(min(capacity/units.Rate(len(flows)), c.Bitrate.Max)/units.Mbps)
	onLink := megabits
	if mediaFlows < float64(len(flows)) { // cross traffic fills the link
		onLink = c.Duration.Seconds() * float64(capacity/units.Mbps)
	}
	megapixels := filmed * c.FrameRate * float64(c.Video.Width*c.Video.Height) / 1e6
	if c.Codec == scenarios.Model {
		megapixels = 0
	}

	seconds = secondsPerCall + secondsPerCallSecond*filmed + secondsPerMegabit*megabits + secondsPerMegapixel*megapixels
	if usesONNX(c) {
		seconds += secondsPerModelSecond * filmed
	}
	if c.Codec != scenarios.Model {
		seconds += secondsPerEncodedMegabit * megabits
	}
	if inRealTime(*c) {
		seconds = secondsToSetUpRealTime + c.Duration.Seconds() + secondsToRatePerMegapixel*megapixels
	}

	bytes = bytesPerCall + bytesPerCallSecond*filmed + bytesPerMegabit*onLink
	for _, kept := range c.Keep {
		switch {
		case kept == scenarios.KeepVideo && c.Codec != scenarios.Model:
			bytes += megabits * 1e6 / 8
		case kept == scenarios.KeepTrajectory:
			bytes += bytesPerLogSecond * filmed
		case kept == scenarios.KeepAlphaRTCLog:
			bytes += bytesPerLogMegabit * megabits
		}
	}
	return seconds, bytes
}
