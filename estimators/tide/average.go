package tide

import "math"

// minimumSpan is long enough that a queue empties within it, in seconds.
const minimumSpan = 8

// fade is the weight that the past keeps after some time.
func fade(elapsed, memory float64) float64 { return math.Exp(-elapsed / memory) }

func follow(old, sample, keep float64) float64 { return sample + keep*(old-sample) }

// meter is a rate of which older samples weigh less.
type meter struct{ bytes, time float64 }

func (m *meter) add(keep float64, sample meter) {
	m.bytes, m.time = keep*m.bytes+sample.bytes, keep*m.time+sample.time
}

func (m *meter) rate() float64 { return m.bytes / m.time }

// recentMinimum is the least value of the last one to two spans, so that a longer route is not taken for a queue
// for ever.
type recentMinimum struct {
	current, previous, since float64
	started                  bool
}

func (r *recentMinimum) add(now, value float64) {
	switch {
	case !r.started:
		*r = recentMinimum{value, value, now, true}
	case now-r.since > minimumSpan:
		*r = recentMinimum{value, r.current, now, true}
	default:
		r.current = min(r.current, value)
	}
}

func (r *recentMinimum) value() float64 { return min(r.current, r.previous) }
