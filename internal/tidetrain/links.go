package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"bwelab/internal/assets"
	"bwelab/internal/units"
	"bwelab/traces"
)

const ms = time.Millisecond

// recordings are Mahimahi's of LTE, but for two that validate. One that is listed twice is drawn twice as often.
var recordings = []string{
	"ATT-LTE-driving.down", "ATT-LTE-driving.down", "ATT-LTE-driving.down", "ATT-LTE-driving-2016.up",
	"TMobile-LTE-short.down", "TMobile-LTE-short.down", "Verizon-LTE-short.up", "Verizon-LTE-short.up",
}

var profiles = []string{"stationary", "walking", "driving"}

func assetPath(name string) (string, error) {
	found, err := assets.Match(name)
	if err != nil {
		return "", err
	}
	return found[0].Path()
}

func loadRecording(name string) (*traces.Trace, error) {
	path, err := assetPath("mahimahi/" + name)
	if err != nil {
		return nil, err
	}
	return traces.Source{File: path}.Load()
}

// logUniform draws between two bounds, evenly in the logarithm.
func logUniform[T ~float64 | ~int64 | ~int](random *rand.Rand, least, most T) T {
	return T(float64(least) * math.Pow(float64(most)/float64(least), random.Float64()))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// cellularPool makes pieces of recorded and generated traces. There are only 20 minutes of recordings, which a network
// could learn by heart, so each piece is remade.
func cellularPool(random *rand.Rand, size int) (pool []*traces.Trace, err error) {
	loaded := map[string]*traces.Trace{}
	for _, name := range slices.Compact(slices.Clone(recordings)) {
		if loaded[name], err = loadRecording(name); err != nil {
			return nil, err
		}
	}
	for range size {
		source := loaded[pick(random, recordings...)]
		if random.Float64() < 0.3 {
			generator := traces.Generator{Profile: pick(random, profiles...), Seed: 1e6 + random.Uint64N(1e9), Length: 2 * time.Minute, Mean: 10 * units.Mbps}
			if source, err = generator.Generate(); err != nil {
				return nil, fmt.Errorf("generating a trace: %w", err)
			}
		}
		pool = append(pool, remake(random, source))
	}
	return pool, nil
}

// remake takes a call's length from anywhere in a trace, maybe backwards, faster or slower, and with its fades
// made shallower.
func remake(random *rand.Rand, source *traces.Trace) *traces.Trace {
	from, speed := time.Duration(random.Int64N(int64(source.Length()))), logUniform(random, 0.7, 1.5)
	counts := make([]float64, callLength/ms)
	for i := range counts {
		at := func(i int) time.Duration { return from + time.Duration(speed*float64(i)*float64(ms)) }
		counts[i] = float64(source.Count(at(i+1)) - source.Count(at(i)))
	}
	if random.IntN(2) == 0 {
		slices.Reverse(counts)
	}
	before := make([]float64, len(counts)+1)
	for i, count := range counts {
		before[i+1] = before[i] + count
	}
	const reach = 1000 // ms each way
	flatten, mean := max(0, 1.3*random.Float64()-0.5), before[len(counts)]/float64(len(counts))
	var steps []traces.Step
	for i, count := range counts {
		if count == 0 && i > 0 && counts[i-1] == 0 {
			steps[len(steps)-1].For += ms
			continue
		}
		first, last := max(0, i-reach), min(len(counts), i+reach)
		local := (before[last] - before[first]) / float64(last-first)
		steps = append(steps, traces.Step{Rate: traces.OpportunityBytes.Over(ms) * units.Rate(count*math.Pow(0.1+local/mean, -flatten)), For: ms})
	}
	return traces.Steps(steps)
}

// stepped is a link that holds a rate for a while, as wired links and coarse recordings do.
func stepped(random *rand.Rand, mean units.Rate) *traces.Trace {
	hold, spread, memory := logUniform(random, 100*ms, 30*time.Second), logUniform(random, 0.1, 1), 0.95*random.Float64()
	outages := pick(random, 0, 0, 0.02) // a second
	var steps []traces.Step
	var level float64
	for at := time.Duration(0); at < callLength; at += steps[len(steps)-1].For {
		level = memory*level + math.Sqrt(1-memory*memory)*random.NormFloat64()
		step := traces.Step{Rate: max(mean*units.Rate(math.Exp(spread*level)), 60*units.Kbps), For: logUniform(random, hold/2, 2*hold).Round(ms)}
		if at > 0 && random.Float64() < outages*hold.Seconds() {
			step = traces.Step{For: logUniform(random, 100*ms, 5*time.Second).Round(ms)}
		}
		steps = append(steps, step)
	}
	return traces.Steps(steps)
}

// slotted is a link that delivers in bursts, as Wi-Fi, cable and satellites do.
func slotted(random *rand.Rand, mean units.Rate) *traces.Trace {
	period, wander := logUniform(random, 5*ms, 150*ms), pick(random, 1, 1.5, 3)
	var steps []traces.Step
	for at := time.Duration(0); at < callLength; at += period {
		gap := time.Duration(float64(period) * logUniform(random, 1/wander, wander)).Round(ms)
		steps = append(steps, traces.Step{Rate: mean * units.Rate(period) / units.Rate(ms), For: ms}, traces.Step{For: gap})
	}
	return traces.Steps(steps)
}
