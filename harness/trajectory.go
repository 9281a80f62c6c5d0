package harness

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"bwelab/estimators"
	"bwelab/estimators/mmsys"
	"bwelab/harness/call"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/scenarios"
)

const (
	// trajectoryFile is a call's MMSys'24 log, in its folder.
	trajectoryFile = "trajectory.json"
	// capacityWindow is centred on a row. A trace offers whole packets, which in 60 ms would be steps of 200 kbit/s.
	capacityWindow = 600 * time.Millisecond
)

// trajectory records a call as an MMSys'24 log. A nil one records nothing.
type trajectory struct {
	log     mmsys.Log
	config  *call.Config
	shared  bool // the link, so that what it had for this flow is not known
	sampler *mmsys.Sampler
	times   []time.Duration // of the rows
}

// watchTrajectory adds itself to the call's observers, if the suite keeps trajectories.
func watchTrajectory(c *scenarios.Call, config *call.Config) *trajectory {
	if !slices.Contains(c.Keep, scenarios.KeepTrajectory) {
		return nil
	}
	t := &trajectory{log: mmsys.Log{Policy: c.Estimator.Name}, config: config, shared: len(c.Flows) > 1}
	t.sampler = mmsys.NewSampler(mmsys.Interval, func(at time.Duration, o *mmsys.Observation) error {
		if at < c.Duration {
			t.times, t.log.Observations = append(t.times, at), append(t.log.Observations, *o)
		}
		return nil
	})
	observe(config, func(a estimators.Arrival) {
		_ = t.sampler.Add(a) // it fails only if the function above does
	})
	return t
}

// write completes the log from the flow's record, whose frames have been rated.
func (t *trajectory) write(dir string, recorded *record.Call) error {
	if t == nil {
		return nil
	}
	if err := t.sampler.Advance(t.config.Duration); err != nil {
		return err
	}
	recorded = &record.Call{
		Packets: slices.Clone(recorded.Packets), Frames: slices.Clone(recorded.Frames), Estimates: slices.Clone(recorded.Estimates),
	}
	recorded.Shift(-t.config.Origin())
	log, trace := &t.log, t.config.Forward
	audio := slices.DeleteFunc(slices.Clone(recorded.Packets), func(p record.Packet) bool { return p.Kind != estimators.Audio })
	for _, at := range t.times {
		end := at + mmsys.Interval
		inForce := during(recorded.Estimates, 0, end, func(e record.Estimate) time.Duration { return e.Time })
		log.Estimates = append(log.Estimates, float64(inForce[len(inForce)-1].Target))
		log.VideoQuality = append(log.VideoQuality,
			videoQuality(during(recorded.Frames, at, end, func(f record.Frame) time.Duration { return f.Captured })))
		log.AudioQuality = append(log.AudioQuality,
			audioQuality(during(audio, at, end, func(p record.Packet) time.Duration { return p.Sent })))
		from, to := max(0, at-capacityWindow/2), at+capacityWindow/2
		log.Capacity = append(log.Capacity, math.Round(float64(trace.Capacity(from, to).Over(to-from))))
		log.LossPercent = append(log.LossPercent, 100*t.config.Link.LossAt(trace, at).Ratio)
	}
	if t.shared {
		log.Capacity = nil
	}
	file, err := os.Create(filepath.Join(dir, trajectoryFile))
	if err != nil {
		return err
	}
	return errors.Join(log.Write(file), file.Close())
}

// during is the part of a list, in order of time, from one time up to another.
func during[T any](list []T, from, to time.Duration, timeOf func(T) time.Duration) []T {
	first := func(t time.Duration) int {
		return sort.Search(len(list), func(i int) bool { return timeOf(list[i]) >= t })
	}
	return list[first(from):first(to)]
}

// videoQuality puts the frames' mean VMAF on the scale from 1 to 5. It is NaN without a frame.
func videoQuality(frames []record.Frame) float64 {
	var vmaf float64
	for _, frame := range frames {
		vmaf += frame.VMAF
	}
	return 1 + 4*vmaf/float64(len(frames))/100
}

// audioQuality is the opinion score of the E-model (ITU-T G.107), with Cole and Rosenbluth's fits for delay and for
// G.711 under random loss. It is NaN without a packet.
func audioQuality(packets []record.Packet) float64 {
	const codecDelay = 60 // ms: framing, and the least that a jitter buffer holds
	var delay, arrived float64
	for _, packet := range packets {
		if packet.Arrived != record.Never {
			delay += units.Milliseconds(packet.Arrived - packet.Sent)
			arrived++
		}
	}
	if arrived == 0 && len(packets) > 0 {
		return 1
	}
	delay = codecDelay + delay/arrived
	loss := 1 - arrived/float64(len(packets))
	rating := max(0, 94.2-0.024*delay-0.11*max(0, delay-177.3)-30*math.Log(1+15*loss))
	return max(1, 1+0.035*rating+7e-6*rating*(rating-60)*(100-rating))
}
