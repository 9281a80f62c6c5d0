package mmsys

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"bwelab/estimators"
	"bwelab/internal/reference"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
)

const ms = time.Millisecond

func observe(arrivals ...estimators.Arrival) (o Observation) {
	var b Builder
	for _, a := range arrivals {
		b.Add(a)
	}
	b.Observe(&o)
	return o
}

// realCase is the packets behind row 0 of call 09003 of the challenge's emulated set.
func realCase() (arrivals []estimators.Arrival) {
	for i, size := range []units.Bytes{162, 140, 150, 141} {
		arrived := 5*time.Second + time.Duration(i)*20*ms
		arrivals = append(arrivals, estimators.Arrival{
			Kind: estimators.Audio, Arrived: arrived, Sent: arrived - 31*ms + time.Duration(min(i, 1))*ms,
			Sequence: uint16(i), TransportSequence: int64(i), Size: size,
		})
	}
	return arrivals
}

func TestFourAudioPackets(t *testing.T) {
	var want Observation
	for feature, values := range map[Feature][3]float32{
		ReceivingRate: {57466.66666666667, 21600, 7906.666666666666},
		Packets:       {3, 1, 4},
		Bytes:         {431, 162, 593},
		QueuingDelay:  {0, 1, 0.25},
		Delay:         {-1, 0, -0.75},
		LeastDelay:    {199, 199, 199},
		DelayRatio:    {1, 1, 1.0012562814070352},
		DelaySpread:   {0, 0, 0.25},
		MeanGap:       {20, 0, 15},
		Jitter:        {0, 0, 8.660254037844387},
		AudioShare:    {1, 1, 1},
	} {
		for i, slot := range []int{0, 1, 5} {
			want[Index(feature, slot)] = values[i]
		}
	}
	require.Equal(t, want, observe(realCase()...))
}

func TestReproducesTheRealRow(t *testing.T) {
	set, err := FindLogs(reference.Path(t, "assets/trajectories/mmsys24-sample.zip"))
	require.NoError(t, err)
	defer set.Close()
	require.Equal(t, "09003", set.Files[3].Call)
	log, err := set.Files[3].Read()
	require.NoError(t, err)
	require.Equal(t, log.Observations[0], observe(realCase()...))
}

func video(arrived time.Duration, number int64) estimators.Arrival {
	return estimators.Arrival{Arrived: arrived, Sent: arrived, SSRC: 1, Sequence: uint16(number), TransportSequence: number, Size: 1000}
}

func TestLoss(t *testing.T) {
	for name, c := range map[string]struct {
		numbers      []int64
		ratio, burst float32
	}{
		"two events":                   {[]int64{0, 2, 6}, 4. / 7, 2},
		"reordering is not loss":       {[]int64{0, 3, 1, 2, 4}, 0, 0},
		"a gap partly filled":          {[]int64{0, 4, 2}, 2. / 5, 2},
		"wrapping is not loss":         {[]int64{65534, 65535, 65536, 65537}, 0, 0},
		"a gap across the wrap":        {[]int64{65534, 65537}, 2. / 4, 2},
		"over half the sequence space": {[]int64{0, 50001, 50002}, 50000. / 50003, 50000},
	} {
		t.Run(name, func(t *testing.T) {
			var arrivals []estimators.Arrival
			for _, number := range c.numbers {
				a := video(100*time.Second, number)
				a.Sent = time.Duration(number) * ms
				arrivals = append(arrivals, a)
			}
			o := observe(arrivals...)
			require.Equal(t, c.ratio, o[Index(LossRatio, 0)])
			require.Equal(t, c.burst, o[Index(LossBurst, 0)])
		})
	}
}

func TestDelayOfZeroGivesAFiniteRatio(t *testing.T) {
	first, second := video(time.Second, 0), video(time.Second, 1)
	first.Sent -= 200 * ms
	o := observe(first, second)
	require.Equal(t, float32(0), o[Index(LeastDelay, 0)])
	require.Equal(t, float32(100), o[Index(DelayRatio, 0)])
}

// numbered is an arrival with its unwrapped number in its own stream.
type numbered struct {
	estimators.Arrival
	number int
}

// naive follows the definitions word by word, over the whole call, in floating point.
func naive(call []numbered) (o [Features * Slots]float64) {
	arrival := func(i int) float64 { return math.Round(units.Milliseconds(call[i].Arrived)) }
	delay := func(i int) float64 {
		return 200 + math.Round(units.Milliseconds(call[i].Arrived-call[i].Sent-(call[0].Arrived-call[0].Sent)))
	}
	lostBefore := func(i int) (lost float64) {
		highest := -1
		for _, p := range call[:i] {
			if p.SSRC == call[i].SSRC {
				highest = max(highest, p.number)
			}
		}
		for n := highest + 1; highest >= 0 && n < call[i].number; n++ {
			if !slices.ContainsFunc(call, func(p numbered) bool { return p.SSRC == call[i].SSRC && p.number == n }) {
				lost++
			}
		}
		return lost
	}
	leastOfCall := math.Inf(1)
	for i := range call {
		leastOfCall = min(leastOfCall, delay(i))
	}
	last := arrival(len(call) - 1)
	for slot := range 10 {
		span := []float64{60, 600}[slot/5]
		newest := float64(slot%5) * span
		if last-arrival(0) >= newest {
			o[50+slot] = leastOfCall
		}
		var delays, gaps []float64
		var bytes, lost, events float64
		kinds := map[estimators.Kind]float64{}
		for i, p := range call {
			if age := last - arrival(i); age < newest || age >= newest+span {
				continue
			}
			delays, gaps = append(delays, delay(i)), append(gaps, arrival(i)-arrival(max(i-1, 0)))
			bytes += float64(p.Size)
			lost, events = lost+lostBefore(i), events+min(1, lostBefore(i))
			kinds[p.Kind]++
		}
		n := float64(len(delays))
		if n == 0 {
			continue
		}
		mean, least := stat.Mean(delays, nil), slices.Min(delays)
		for feature, value := range []float64{
			bytes * 8 / (span / 1000), n, bytes,
			mean - leastOfCall, mean - 200, leastOfCall, mean / cmp.Or(least, 1), mean - least,
			stat.Mean(gaps, nil), math.Sqrt(stat.MomentAbout(2, gaps, stat.Mean(gaps, nil), nil)),
			lost / (lost + n), lost / max(events, 1),
			(kinds[estimators.Video] + kinds[estimators.Retransmission]) / n, kinds[estimators.Audio] / n, kinds[estimators.Padding] / n,
		} {
			o[feature*10+slot] = value
		}
	}
	return o
}

// drawCall sends packets over a link that pauses, loses and reorders them.
func drawCall(t *rapid.T) (call []numbered) {
	ssrcs := map[estimators.Kind]uint32{estimators.Video: 1, estimators.Audio: 2, estimators.Retransmission: 3, estimators.Padding: 3}
	numbers := map[uint32]int{1: 65530, 2: 0, 3: 32760}
	pauses := []time.Duration{0, 0, 300 * time.Microsecond, ms, 20 * ms, 20 * ms, 60 * ms, 59 * ms, 600 * ms, 2400 * ms}
	var sent time.Duration
	for i := range rapid.IntRange(1, 120).Draw(t, "packets") {
		kind := estimators.Kind(rapid.IntRange(0, 3).Draw(t, "kind"))
		numbers[ssrcs[kind]]++
		sent += rapid.SampledFrom(pauses).Draw(t, "pause")
		if i > 0 && rapid.IntRange(0, 3).Draw(t, "fate") == 3 {
			continue
		}
		transit := rapid.SampledFrom([]time.Duration{10 * ms, 10 * ms, 10700 * time.Microsecond, 70 * ms, 210 * ms, 900 * ms}).Draw(t, "transit")
		call = append(call, numbered{estimators.Arrival{
			Kind: kind, Sent: sent, Arrived: sent + transit, SSRC: ssrcs[kind], Sequence: uint16(numbers[ssrcs[kind]]),
			TransportSequence: int64(i), Size: units.Bytes(rapid.IntRange(50, 1500).Draw(t, "size")),
		}, numbers[ssrcs[kind]]})
	}
	slices.SortStableFunc(call, func(a, b numbered) int { return cmp.Compare(a.Arrived, b.Arrived) })
	return call
}

func TestAgreesWithTheDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		call := drawCall(t)
		var b Builder
		var got Observation
		for i, p := range call {
			b.Add(p.Arrival)
			b.Observe(&got)
			for j, want := range naive(call[:i+1]) {
				if !(math.Abs(float64(got[j])-want) <= 1e-6*max(1, math.Abs(want))) {
					t.Fatalf("after packet %d, feature %d of slot %d is %v, want %v", i, j/10+1, j%10, got[j], want)
				}
			}
		}
	})
}

func TestMemoryDoesNotGrowWithTheCall(t *testing.T) {
	var b Builder
	for i := range int64(100_000) {
		b.Add(video(time.Duration(i)*ms, i))
	}
	require.Less(t, cap(b.packets), 10_000)
}

func TestSamplerKeepsItsIntervalThroughAnOutage(t *testing.T) {
	var times []time.Duration
	var packets []float32
	s := NewSampler(Interval, func(at time.Duration, o *Observation) error {
		times, packets = append(times, at), append(packets, o[Index(Packets, 5)])
		return nil
	})
	require.NoError(t, s.Advance(5*ms))
	for i, arrived := range []time.Duration{10 * ms, 10 * ms, 70 * ms, 71 * ms, 300 * ms} {
		require.NoError(t, s.Add(video(arrived, int64(i))))
	}
	require.NoError(t, s.Advance(310*ms))
	require.Equal(t, []time.Duration{10 * ms, 70 * ms, 130 * ms, 190 * ms, 250 * ms, 310 * ms}, times)
	require.Equal(t, []float32{2, 3, 4, 4, 4, 5}, packets)
}

// BenchmarkInterval is the work for 60 ms of a call at 8 Mbit/s: its packets and one observation.
func BenchmarkInterval(b *testing.B) {
	var builder Builder
	var o Observation
	var number int64
	for b.Loop() {
		for range 60 {
			builder.Add(video(time.Duration(number)*ms, number))
			number++
		}
		builder.Observe(&o)
	}
}
