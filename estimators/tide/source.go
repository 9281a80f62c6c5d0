package tide

import "math"

// An encoder may save up or overspend bufferSize seconds of its target, and starts with bufferStart. These are
// libvpx's under libwebrtc's settings.
const bufferStart, bufferSize = 0.5, 1.0

// source is what the pacer's backlog shows of the encoder, which follows its target late and loosely.
type source struct {
	target float64 // in force, within the bitrate limits
	sent   float64 // bytes so far
	made   float64 // likewise, with those still in the pacer
	at     float64
	buffer float64 // bytes that the target allowed and the encoder did not use

	// waiting has made at each time that it grew, back to the oldest packet in the pacer.
	waiting []mark

	sinceAverage            struct{ made, asked meter }
	quick, steady, usual    meter // of made
	askedSteady, askedUsual meter
	// sparse is the mean over the call of 1 / the steady rate, which an encoder's mean quantiser goes by.
	sparse meter
}

type mark struct{ at, made float64 }

func newSource(start float64) source {
	prior := meter{start * priorTime, priorTime}
	return source{
		target: start, buffer: bufferStart * start, quick: prior, steady: prior, usual: prior, askedSteady: prior, askedUsual: prior,
		sparse: meter{priorTime / start, priorTime},
	}
}

func (s *source) update(now, queued float64) {
	elapsed, made := now-s.at, max(0, s.sent+queued-s.made) // the pacer may have discarded some
	s.at, s.made = now, s.sent+queued
	s.buffer = min(max(s.buffer+s.target*elapsed-made, -bufferSize*s.usual.rate()), bufferSize*s.target)
	s.sinceAverage.made.add(1, meter{made, elapsed})
	s.sinceAverage.asked.add(1, meter{s.target * elapsed, elapsed})
	if made > 0 {
		s.waiting = append(s.waiting, mark{now, s.made})
	}
	for len(s.waiting) > 0 && (queued == 0 || s.waiting[0].made <= s.sent) {
		s.waiting = s.waiting[1:]
	}
}

// average brings the averages up to the last update.
func (s *source) average() {
	made, asked := s.sinceAverage.made, s.sinceAverage.asked
	s.sinceAverage.made, s.sinceAverage.asked = meter{}, meter{}
	steady, usual := fade(made.time, steadyMemory), fade(made.time, usualMemory)
	s.quick.add(steady*steady*steady, made)
	s.steady.add(steady, made)
	s.usual.add(usual, made)
	s.askedSteady.add(steady, asked)
	s.askedUsual.add(usual, asked)
	s.sparse.add(1, meter{made.time / math.Max(s.steady.rate(), allowance), made.time})
}

// wait is how long the oldest packet has been in the pacer.
func (s *source) wait() float64 {
	if len(s.waiting) == 0 {
		return 0
	}
	return s.at - s.waiting[0].at
}
