package main

import (
	"math"
	"slices"
	"time"

	"bwelab/estimators"
	"bwelab/internal/units"
	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring"
)

// What QoE leaves out costs this many of its points.
const (
	frameDelayCost = 0.009 // for each ms of p95 frame delay
	freezeCost     = 40    // for a call that is frozen throughout
	// Beside other calls, a rate that is off its fair share by a logarithm of fairLeeway + x costs unfairCost × x².
	unfairCost, fairLeeway = 70, 0.1
)

// tick is the step of a ledger.
const tick = 5 * ms

// ledger splits one flow's score into what each moment earned, up to a constant. A part is booked close to the
// decisions that caused it: a frame's at its capture, and a packet's delay or loss as it leaves the pacer.
type ledger struct {
	points []float64 // of QoE, times the seconds that the flow ran
	// The tails are where the 95th percentiles lie, in ms.
	queueTail, frameTail band
	quality, queue       []float64     // by tick: of the last frame over the usual, and the ms that the last packet sent had yet to wait
	own, others          []units.Bytes // sent before each tick
}

// band is the values around the 95th percentile. That percentile is about their mean, which unlike it is a sum over
// all values: of each held within the band.
type band struct{ low, high, mean float64 }

const bandWidth = 6 // percent

func newBand(values []float64) (b band) {
	if len(values) == 0 {
		return b
	}
	const most = 4000 // sorting more adds nothing
	var some []float64
	for i := 0; i < len(values); i += 1 + len(values)/most {
		some = append(some, values[i])
	}
	slices.Sort(some)
	b.low, b.high = scoring.Percentile(some, 95-bandWidth/2), scoring.Percentile(some, 95+bandWidth/2)
	for _, value := range values {
		b.mean += min(max(value, b.low), b.high) / float64(len(values))
	}
	return b
}

// effect is how much one of so many values adds to the percentile.
func (b band) effect(value float64, count int) float64 {
	return (min(max(value, b.low), b.high) - b.mean) / (float64(count) * bandWidth / 100)
}

func newLedger(s *scene, call *record.Call, flow int) *ledger {
	const ticks = int(callLength / tick)
	l := &ledger{points: make([]float64, ticks), quality: make([]float64, ticks), queue: make([]float64, ticks), own: make([]units.Bytes, ticks+1), others: make([]units.Bytes, ticks+1)}
	own := call.Of(flow)
	for _, packets := range [][]record.Packet{call.Packets, call.Traffic} {
		for i := range packets {
			if packet := &packets[i]; packet.Flow == flow {
				l.own[l.index(packet.Sent)+1] += packet.Size
			} else {
				l.others[l.index(packet.Sent)+1] += packet.Size
			}
		}
	}
	for i := range ticks {
		l.own[i+1] += l.own[i]
		l.others[i+1] += l.others[i]
	}
	l.bookRate(s, own, s.flows[flow].Spells.Start())
	l.bookPackets(own)
	l.bookFrames(s, own)
	for i := range l.points {
		l.points[i] *= s.flows[flow].Spells.Length().Seconds()
	}
	if len(s.flows) > 1 && s.flows[1].Kind == record.Media {
		l.bookFairness(s, s.flows[flow].Spells.Start())
	}
	return l
}

func (l *ledger) index(at time.Duration) int { return min(max(int(at/tick), 0), len(l.points)-1) }

// fairShare is a flow's equal part of what the link offers between two times.
func (s *scene) fairShare(from, to time.Duration) float64 {
	var running float64
	for _, flow := range s.flows {
		if flow.Spells.RunsAt(min(max(from, 0), callLength-1)) {
			running++
		}
	}
	return float64(s.config.Forward.Capacity(max(from, 0), max(to, 0))) / running
}

func (l *ledger) bookRate(s *scene, own *record.Call, start time.Duration) {
	const step = 10 * tick
	var due float64
	var usable []float64
	for at := start; at < callLength; at += step {
		share := s.fairShare(at, at+step)
		due, usable = due+share, append(usable, min(share, float64(s.config.Max.For(step))))
	}
	if float64(l.own[len(l.own)-1]) > due && len(s.flows) > 1 {
		return // the rate score is at its most
	}
	perByte := 100 * results.NetworkWeight * results.RateWeight / max(due, 1)
	for i, bytes := range usable {
		l.points[l.index(start+time.Duration(i)*step)] -= 0.75 * perByte * bytes // keeps rewards near 0
	}
	for i := range own.Packets {
		packet := &own.Packets[i]
		if packet.Arrived != record.Never && packet.Arrived < callLength && packet.Kind != estimators.Padding && !packet.Duplicate {
			// Booked when sent, it would reward moving a packet from the pacer to the link's queue.
			l.points[l.index(packet.Arrived-packet.Propagation)] += perByte * float64(packet.Size)
		}
	}
}

func (l *ledger) bookPackets(own *record.Call) {
	delays, times := make([]float64, 0, len(own.Packets)), make([]time.Duration, 0, len(own.Packets))
	for i := range own.Packets {
		switch packet := &own.Packets[i]; {
		case packet.Arrived != record.Never && packet.Kind != estimators.Padding:
			delays, times = append(delays, units.Milliseconds(min(packet.QueueDelay(), delayMax))), append(times, packet.Sent)
		case packet.Original():
			l.points[l.index(packet.Sent)] -= 100 * results.NetworkWeight * results.LossWeight / float64(len(own.Packets))
		}
	}
	for i, sent := range times {
		until := callLength
		if i+1 < len(times) {
			until = times[i+1]
		}
		for t := l.index(sent) + 1; t <= l.index(until); t++ {
			l.queue[t] = max(0, delays[i]-units.Milliseconds(time.Duration(t)*tick-sent))
		}
	}
	l.queueTail = newBand(delays)
	perMillisecond := 100 * results.NetworkWeight * results.DelayWeight / units.Milliseconds(delayMax)
	for i, delay := range delays {
		l.points[l.index(times[i])] -= perMillisecond * l.queueTail.effect(delay, len(delays))
	}
}

func (l *ledger) bookFrames(s *scene, own *record.Call) {
	var delays []float64
	for _, frame := range own.Frames {
		if frame.Shown != record.Never {
			delays = append(delays, units.Milliseconds(frame.Shown-frame.Captured))
		}
	}
	l.frameTail = newBand(delays)
	usual := s.usualQuality()
	for i, frame := range own.Frames {
		points := results.VMAFWeight * (frame.VMAF - usual[i%len(usual)].Quality.VMAF) / float64(len(own.Frames))
		for t := l.index(frame.Captured) + 1; t <= l.index(frame.Captured+time.Second/frameRate+tick); t++ {
			l.quality[t] = frame.VMAF - usual[i%len(usual)].Quality.VMAF
		}
		if frame.Shown != record.Never {
			points -= frameDelayCost * l.frameTail.effect(units.Milliseconds(frame.Shown-frame.Captured), len(delays))
		}
		l.points[l.index(frame.Captured)] += points
	}
	running := own.Flows[0].Spells.Length()
	for _, freeze := range scoring.Freezes(own) {
		for at := freeze.Start; at < freeze.End; at += tick {
			l.points[l.index(at)] -= freezeCost * float64(tick) / float64(running)
		}
	}
}

// fairSpan is how long a flow's rate is taken over.
const fairSpan = 600 * ms

// unfairness is the logarithm of the flow's rate over its fair share, in the span that ends at a time.
func (l *ledger) unfairness(s *scene, at time.Duration) float64 {
	const floor = 2000 // bytes
	fair := min(s.fairShare(at-fairSpan, at), float64(s.config.Max.For(fairSpan)))
	return math.Log((float64(l.own[l.index(at)]-l.own[l.index(at-fairSpan)]) + floor) / (fair + floor))
}

func (l *ledger) bookFairness(s *scene, start time.Duration) {
	const step, rampUp = 10 * tick, 3 * time.Second
	for at := start + rampUp; at < callLength; at += step {
		off := max(0, min(math.Abs(l.unfairness(s, at)), 1.5)-fairLeeway)
		l.points[l.index(at)] -= unfairCost * off * off * step.Seconds()
	}
}
