package shaper_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
	"bwelab/shaper"
	"bwelab/traces"
)

const ms = time.Millisecond

func load(t *testing.T, name, text string) *traces.Trace {
	file := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	trace, err := traces.Source{File: file}.Load()
	require.NoError(t, err)
	return trace
}

type send struct {
	at   time.Duration
	size units.Bytes
}

const never = units.Forever

// carry drives a path as a caller would, by Next, and gives each packet's time of arrival.
func carry(path *shaper.Path, sends []send) []time.Duration {
	arrivals := slices.Repeat([]time.Duration{never}, len(sends))
	receiveUntil := func(t time.Duration) {
		for due := path.Next(); due <= t; due = path.Next() {
			if packet, ok := path.Receive(due); ok {
				arrivals[packet.Flow] = due
			}
		}
	}
	for i, s := range sends {
		receiveUntil(s.at)
		path.Send(s.at, shaper.Packet{Flow: i, Size: s.size})
	}
	receiveUntil(never - 1)
	return arrivals
}

// steady is full packets at a constant rate.
func steady(rate units.Rate, duration time.Duration) (sends []send) {
	for at := time.Duration(0); at < duration; at += rate.TimeFor(1500) {
		sends = append(sends, send{at, 1500})
	}
	return sends
}

// delays are those of the packets sent in [from, to) that arrived, sorted.
func delays(sends []send, arrivals []time.Duration, from, to time.Duration) (sorted []time.Duration) {
	for i, s := range sends {
		if s.at >= from && s.at < to && arrivals[i] != never {
			sorted = append(sorted, arrivals[i]-s.at)
		}
	}
	slices.Sort(sorted)
	return sorted
}

func TestMahimahisRules(t *testing.T) {
	for name, c := range map[string]struct {
		queue shaper.Queue
		sends []send
		want  []time.Duration
	}{
		"an opportunity releases several packets, each 4 bytes dearer than its size": {
			sends: []send{{0, 748}, {0, 748}, {0, 1}}, want: []time.Duration{10 * ms, 10 * ms, 20 * ms},
		},
		"a packet spans opportunities": {
			sends: []send{{0, 1000}, {0, 1000}, {0, 996}}, want: []time.Duration{10 * ms, 20 * ms, 20 * ms},
		},
		"idle credit is lost": {
			sends: []send{{0, 100}, {11 * ms, 100}}, want: []time.Duration{10 * ms, 20 * ms},
		},
		"a packet cannot use the opportunity due as it arrives": {
			sends: []send{{10 * ms, 100}, {20*ms - 1, 100}}, want: []time.Duration{20 * ms, 20 * ms},
		},
		"the packet on the wire is not in the queue": {
			queue: shaper.Queue{Packets: 2},
			sends: []send{{0, 1000}, {0, 1000}, {0, 1}, {10 * ms, 1}, {10 * ms, 1}, {10 * ms, 1}},
			want:  []time.Duration{10 * ms, 20 * ms, never, 20 * ms, 20 * ms, never},
		},
		"drophead makes room by dropping as many as it takes": {
			queue: shaper.Queue{Discipline: shaper.DropHead, Bytes: 1608},
			sends: []send{{0, 100}, {0, 100}, {0, 100}, {0, 1500}},
			want:  []time.Duration{never, never, 10 * ms, 20 * ms},
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, carry(shaper.NewPath(load(t, "every-10-ms", "10\n"), shaper.Config{Queue: c.queue}, 1), c.sends))
		})
	}
}

func TestADeadLinkHoldsPacketsForEver(t *testing.T) {
	path := shaper.NewPath(traces.Constant(0), shaper.Config{Delay: ms, Queue: shaper.Queue{Time: time.Second}}, 1)
	path.Send(0, shaper.Packet{Size: 100})
	require.Equal(t, units.Forever, path.Next())
	_, ok := path.Receive(units.Forever)
	require.False(t, ok)
}

// Visiting each of these 10^11 opportunities would never end.
func TestUnusedOpportunitiesAreNotVisited(t *testing.T) {
	path := shaper.NewPath(traces.Constant(32*units.Gbps), shaper.Config{}, 1)
	require.Equal(t, []time.Duration{ms, 24*time.Hour + ms}, carry(path, []send{{0, 100}, {24 * time.Hour, 100}}))
}

func TestATracesConditionsOverrideTheConfig(t *testing.T) {
	trace := load(t, "trace.json", `{"uplink": {"trace_pattern": [
		{"duration": 1000, "capacity": 12000, "rtt": 200, "loss": 0},
		{"duration": 1000, "capacity": 12000, "rtt": 40},
		{"duration": 1000, "capacity": 12000, "loss": 1}]}}`)
	config := shaper.Config{Delay: 5 * ms, Loss: shaper.Loss{Ratio: 1}}
	sends := []send{{0, 100}, {999 * ms, 100}, {1001 * ms, 100}, {1500 * ms, 100}, {2500 * ms, 100}}
	// The third waits behind the second.
	require.Equal(t, []time.Duration{101 * ms, 1100 * ms, 1100 * ms, 1521 * ms, never}, carry(shaper.NewPath(trace, config, 1), sends))
	require.Equal(t, []time.Duration{100 * ms, 1099 * ms, 1099 * ms, 1520 * ms, never}, carry(shaper.NewDelayLine(trace, config, 1), sends))
	require.Equal(t, 100*ms, config.DelayAt(trace, 999*ms))
	require.ErrorContains(t, shaper.Check("tc", config, nil, trace), "whose delay changes")
	require.NoError(t, shaper.Check("packet", config, trace, trace))
}

func TestJitterIsUniformOnTopOfDelay(t *testing.T) {
	sends := steady(200*units.Kbps, 10*time.Minute)
	got := delays(sends, carry(shaper.NewPath(nil, shaper.Config{Delay: 50 * ms, Jitter: 30 * ms}, 1), sends), 0, never)
	for quarter, want := range []float64{50, 57.5, 65, 72.5, 80} {
		require.InDelta(t, want, units.Milliseconds(got[quarter*(len(got)-1)/4]), 0.5)
	}
}

func TestLossHasItsRatioAndItsBurstLength(t *testing.T) {
	sends := steady(12*units.Mbps, 10*time.Minute) // one each ms
	for burst, wantRun := range map[time.Duration]float64{0: 1 / 0.9, 50 * ms: 50} {
		arrivals := carry(shaper.NewPath(nil, shaper.Config{Loss: shaper.Loss{Ratio: 0.1, Burst: burst}}, 1), sends)
		var lost, runs float64
		for i, at := range arrivals {
			if at == never {
				lost++
				if i == 0 || arrivals[i-1] != never {
					runs++
				}
			}
		}
		require.InEpsilon(t, 0.1, lost/float64(len(sends)), 0.1)
		require.InEpsilon(t, wantRun, lost/runs, 0.1)
	}
}

func TestBurstsFallAtTheSameTimesWhateverIsSent(t *testing.T) {
	config := shaper.Config{Loss: shaper.Loss{Ratio: 0.2, Burst: 30 * ms}}
	dense := carry(shaper.NewPath(nil, config, 7), steady(12*units.Mbps, 10*time.Second))
	sparse := carry(shaper.NewPath(nil, config, 7), steady(1200*units.Kbps, 10*time.Second))
	for i, at := range sparse {
		require.Equal(t, dense[10*i], at)
	}
	require.Contains(t, sparse, never)
	require.NotEqual(t, sparse, carry(shaper.NewPath(nil, config, 8), steady(1200*units.Kbps, 10*time.Second)))
}

func TestEveryPacketIsAccountedForInOrderAndWithinCapacity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		duration := func(label string, most time.Duration) time.Duration {
			return time.Duration(rapid.Int64Range(0, int64(most)).Draw(t, label))
		}
		steps := []traces.Step{{Rate: units.Mbps, For: 50 * ms}}
		for range 3 {
			steps = append(steps, traces.Step{Rate: units.Rate(rapid.IntRange(0, 8).Draw(t, "rate")) * units.Mbps / 2, For: ms + duration("for", 400*ms)})
		}
		trace := traces.Steps(steps)
		config := shaper.Config{
			Delay: duration("delay", 50*ms), Jitter: duration("jitter", 20*ms),
			Loss: shaper.Loss{Ratio: rapid.Float64Range(0, 0.9).Draw(t, "loss"), Burst: duration("burst", 9*ms).Truncate(ms)},
			Queue: shaper.Queue{
				Discipline: rapid.SampledFrom(shaper.Disciplines).Draw(t, "discipline"),
				Packets:    rapid.IntRange(0, 200).Draw(t, "packets"), Time: duration("time", 500*ms),
			},
		}
		var sends []send
		var now time.Duration
		for range rapid.IntRange(1, 300).Draw(t, "count") {
			now += duration("gap", 10*ms)
			sends = append(sends, send{now, units.Bytes(rapid.IntRange(28, 1500).Draw(t, "size"))})
		}

		path := shaper.NewPath(trace, config, 1)
		fates, latest, carried := make([]int, len(sends)), time.Duration(0), units.Bytes(0)
		path.Watch = func(e shaper.Event) {
			require.GreaterOrEqual(t, e.At, latest)
			latest = e.At
			switch e.Kind {
			case shaper.Dropped, shaper.Lost:
				fates[e.Packet.Flow]++
			case shaper.Departed:
				carried += e.Packet.Size + shaper.Overhead
				require.LessOrEqual(t, carried, units.Bytes(trace.Count(e.At))*shaper.Opportunity)
			}
		}
		var previous time.Duration
		for i, at := range carry(path, sends) {
			if at != never {
				require.Greater(t, at, sends[i].at+config.Delay)
				require.GreaterOrEqual(t, at, previous)
				previous = at
				fates[i]++
			}
			require.Equal(t, 1, fates[i])
		}
	})
}

func TestCheckRefusesWhatABackendCannotHonour(t *testing.T) {
	for _, c := range []struct {
		backend string
		config  shaper.Config
		want    string
	}{
		{"netem", shaper.Config{}, "unknown backend"},
		{"virtual", shaper.Config{Delay: -1}, "negative"},
		{"virtual", shaper.Config{Queue: shaper.Queue{Discipline: "red"}}, "unknown queue discipline"},
		{"virtual", shaper.Config{Queue: shaper.Queue{Bytes: 100}}, "cannot hold one full packet"},
		{"packet", shaper.Config{Loss: shaper.Loss{Ratio: 2}}, "between 0% and 100%"},
		{"tc", shaper.Config{Queue: shaper.Queue{Discipline: shaper.CoDel}}, "cannot run a codel queue"},
		{"tc", shaper.Config{Queue: shaper.Queue{Discipline: shaper.DropHead, Time: ms}}, "drophead"},
		{"tc", shaper.Config{Loss: shaper.Loss{Ratio: 0.1, Burst: ms}}, "bursts"},
	} {
		require.ErrorContains(t, shaper.Check(c.backend, c.config, nil, nil), c.want)
		if c.backend == "tc" {
			require.NoError(t, shaper.Check("packet", c.config, nil, nil))
		}
	}
}

// stream gives a function that sends one more packet into a saturated path.
func stream(trace *traces.Trace, discipline shaper.Discipline) func() {
	path := shaper.NewPath(trace, shaper.Config{Delay: 10 * ms, Queue: shaper.Queue{Discipline: discipline, Packets: 100}}, 1)
	var now time.Duration
	return func() {
		now += 2 * ms
		path.Send(now, shaper.Packet{Size: 1200})
		for ok := true; ok; _, ok = path.Receive(now) {
		}
	}
}

func TestPacketsCostNoAllocation(t *testing.T) {
	for _, discipline := range shaper.Disciplines {
		next := stream(traces.Constant(3*units.Mbps), discipline)
		// The first run, in which the buffers grow, is not counted.
		require.Zero(t, testing.AllocsPerRun(3, func() {
			for range 5000 {
				next()
			}
		}))
	}
}

func BenchmarkPacket(b *testing.B) {
	trace, err := traces.Source{Builtin: "lte-driving"}.Load()
	require.NoError(b, err)
	for next := stream(trace, shaper.DropTail); b.Loop(); {
		next()
	}
}
