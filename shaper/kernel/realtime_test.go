//go:build realtime

package kernel_test

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bwelab/internal/reference"
	"bwelab/internal/units"
	"bwelab/shaper"
	"bwelab/shaper/kernel"
	"bwelab/shaper/kernel/kerneltest"
	"bwelab/traces"
)

func TestMain(m *testing.M) { kerneltest.Main(m) }

const ms = time.Millisecond

var backends = map[string]string{"tc": shaper.BackendTC, "packet": shaper.BackendPacket}

func probe(t testing.TB, backend string, d kernel.Direction, rate units.Rate, duration time.Duration) (trips []kernel.Trip) {
	kerneltest.Retry(t, func() error {
		link, err := kernel.Open(backend, d, kernel.Direction{})
		if err != nil {
			return err
		}
		if os.Getenv("BWELAB_EXPECT_NETEM") != "" && backend == shaper.BackendTC {
			require.True(t, link.Netem())
		}
		trips, err = link.Probe(t.Context(), rate, duration)
		return errors.Join(err, link.Close())
	})
	return trips
}

func TestRealTimeBackendsAgreeWithTheModelOnLTETraces(t *testing.T) {
	type run struct{ backend, trace string }
	runs := map[string]run{}
	for _, trace := range []string{"mahimahi/ATT-LTE-driving-2016.down", "mahimahi/Verizon-LTE-short.down", "nyc/trace-3114405-bus"} {
		for backend := range backends {
			runs[backend+"/"+trace] = run{backend, reference.Path(t, "assets/traces/"+trace)}
		}
	}
	kerneltest.Together(t, runs, func(t testing.TB, r run) {
		trace, err := traces.Source{File: r.trace}.Load()
		require.NoError(t, err)
		d := kernel.Direction{Trace: trace, Config: shaper.Config{Delay: 10 * ms, Queue: shaper.Queue{Packets: 100}}}
		var c kernel.Calibration
		kerneltest.Retry(t, func() (err error) {
			c, err = kernel.Calibrate(t.Context(), r.backend, d, 8*time.Second)
			return err
		})
		require.True(t, c.Within, "%+v", c)
	})
}

func TestRealTimeAnOutageQueuesPacketsAndDeliversNothing(t *testing.T) {
	const from, to = 500 * ms, 2000 * ms
	up := traces.Step{Rate: 3 * units.Mbps, For: from}
	d := kernel.Direction{Trace: traces.Steps([]traces.Step{up, {For: to - from}, up})}
	kerneltest.Together(t, backends, func(t testing.TB, backend string) {
		for _, trip := range probe(t, backend, d, 500*units.Kbps, to+from) {
			// A link's watch lets a step be 50 ms late, but none is early by more than a slot.
			if trip.Sent > from+50*ms && trip.Sent < to {
				require.Greater(t, trip.Arrived, to-5*ms)
				require.Less(t, trip.Arrived, units.Forever)
			}
		}
	})
}

func TestRealTimeQueuesMatchTheModelAcrossAStep(t *testing.T) {
	const duration = 2 * time.Second
	trace := traces.Steps([]traces.Step{{Rate: 4 * units.Mbps, For: duration / 2}, {Rate: 2 * units.Mbps, For: duration}})
	for backend := range backends {
		kerneltest.Together(t, map[string]shaper.Queue{
			backend + " infinite": {},
			backend + " packets":  {Packets: 60},
			backend + " bytes":    {Bytes: 60000},
			backend + " time":     {Time: 300 * ms},
			backend + " drophead": {Discipline: shaper.DropHead, Packets: 60},
		}, func(t testing.TB, queue shaper.Queue) {
			d := kernel.Direction{Trace: trace, Config: shaper.Config{Delay: 20 * ms, Queue: queue}}
			trips := probe(t, backend, d, 6*units.Mbps, duration)
			got, want := kernel.Summarize(trips, duration), kernel.Summarize(kernel.Replay(d, trips, duration), duration)
			require.InEpsilon(t, want.ThroughputKbps, got.ThroughputKbps, 0.02)
			require.InEpsilon(t, want.DelayP50Ms, got.DelayP50Ms, 0.1)
			require.InEpsilon(t, want.DelayP95Ms, got.DelayP95Ms, 0.1)
		})
	}
}

func TestRealTimeDelayJitterAndLossAsMeasuredFromPackets(t *testing.T) {
	const duration = 3 * time.Second
	// The probes are 2.5 ms apart.
	arrived := func(t testing.TB, backend string, config shaper.Config) (delays []float64, loss float64) {
		trips := probe(t, backend, kernel.Direction{Config: config}, 4*units.Mbps, duration)
		trips = slices.DeleteFunc(trips, func(trip kernel.Trip) bool { return trip.Sent > duration-200*ms })
		var previous time.Duration
		for _, trip := range trips {
			if trip.Arrived < units.Forever {
				require.Greater(t, trip.Arrived, previous-ms/10, "packets keep their order")
				previous = trip.Arrived
				delays = append(delays, units.Milliseconds(trip.Arrived-trip.Sent))
			}
		}
		slices.Sort(delays)
		loss = 1 - float64(len(delays))/float64(len(trips))
		t.Logf("delay %.2f to %.2f ms, median %.2f; loss %.3f", delays[0], delays[len(delays)-1], delays[len(delays)/2], loss)
		return delays, loss
	}
	cases := map[string]func(testing.TB){}
	for backend := range backends {
		cases[backend+" delay and loss"] = func(t testing.TB) {
			delays, loss := arrived(t, backend, shaper.Config{Delay: 40 * ms, Loss: shaper.Loss{Ratio: 0.2}})
			require.GreaterOrEqual(t, delays[0], 39.9)
			require.Less(t, delays[len(delays)*9/10], 42.0)
			require.InDelta(t, 0.2, loss, 0.06) // five standard deviations
		}
		cases[backend+" jitter"] = func(t testing.TB) {
			delays, loss := arrived(t, backend, shaper.Config{Delay: 40 * ms, Jitter: 10 * ms})
			require.Zero(t, loss)
			// Keeping order lifts the median from 45 to 45.9 ms.
			require.GreaterOrEqual(t, delays[0], 39.9)
			require.Less(t, delays[0], 42.5)
			require.InDelta(t, 46.5, delays[len(delays)/2], 1.6)
			require.InDelta(t, 50, delays[len(delays)*95/100], 2)
		}
	}
	kerneltest.Together(t, cases, func(t testing.TB, test func(testing.TB)) { test(t) })
}

func TestRealTimeTraceLossSwitchesOnAndOff(t *testing.T) {
	file := filepath.Join(t.TempDir(), "trace.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"uplink": {"trace_pattern": [
		{"duration": 400, "capacity": 12000, "loss": 0, "rtt": 60},
		{"duration": 400, "capacity": 12000, "loss": 1}]}}`), 0o600))
	trace, err := traces.Source{File: file}.Load()
	require.NoError(t, err)
	kerneltest.Together(t, backends, func(t testing.TB, backend string) {
		trips := probe(t, backend, kernel.Direction{Trace: trace}, units.Mbps, 1200*ms)
		for _, trip := range trips {
			if into := trip.Sent % (400 * ms); into > 60*ms && into < 300*ms {
				require.Equal(t, trip.Sent/(400*ms) == 1, trip.Arrived == units.Forever, "sent at %v", trip.Sent)
			}
		}
		require.InDelta(t, 30, kernel.Summarize(trips, 1200*ms).DelayP50Ms, 3)
	})
}

func TestRealTimeThePacketBackendHolds100Mbps(t *testing.T) {
	const duration = 2 * time.Second
	d := kernel.Direction{Trace: traces.Constant(100 * units.Mbps), Config: shaper.Config{Queue: shaper.Queue{Packets: 1000}}}
	kerneltest.Measure(t, func(t testing.TB) {
		got := kernel.Summarize(probe(t, shaper.BackendPacket, d, 110*units.Mbps, duration), duration)
		require.InEpsilon(t, 100_000, got.ThroughputKbps, 0.03)
	})
}

func TestRealTimeASocketThatOverflowsSaysSo(t *testing.T) {
	link, err := kernel.Open(shaper.BackendPacket, kernel.Direction{}, kernel.Direction{})
	require.NoError(t, err)
	defer link.Close()
	conn, err := link.Listen(kernel.Near, 9000)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.Err())
	require.NoError(t, conn.SetReadBuffer(1))
	for range 100 {
		_, err := conn.WriteToUDPAddrPort(make([]byte, 1000), netip.AddrPortFrom(kernel.Near.Addr(), 9000))
		require.NoError(t, err)
	}
	require.Eventually(t, func() bool { return errors.Is(conn.Err(), kernel.ErrOverloaded) }, 10*time.Second, ms)
}

func TestRealTimeAReaderPastItsDeadlineLosesNothing(t *testing.T) {
	link, err := kernel.Open(shaper.BackendPacket, kernel.Direction{}, kernel.Direction{})
	require.NoError(t, err)
	defer link.Close()
	conn, err := link.Listen(kernel.Near, 9000)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(-time.Second)))
	buffer := make([]byte, 100)
	_, _, err = conn.ReadStamped(buffer)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	_, err = conn.WriteToUDPAddrPort(buffer[:7], netip.AddrPortFrom(kernel.Near.Addr(), 9000))
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		n, _, err := conn.ReadStamped(buffer)
		return n == 7 && err == nil
	}, 10*time.Second, ms)
}

// A namespace lasts as long as a descriptor refers to it or to a socket in it.
func TestRealTimeClosingALinkReleasesEveryDescriptor(t *testing.T) {
	d := kernel.Direction{Trace: traces.Constant(units.Mbps)}
	descriptors := func() int {
		for backend := range backends {
			probe(t, backend, d, units.Mbps, 20*ms)
		}
		entries, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(entries)
	}
	require.Equal(t, descriptors(), descriptors())
}
