package tide

import (
	"math"

	"bwelab/estimators"
)

// Features is the length of an Observation.
const Features = 52

// Observation is what the policy decides from. Each value is within a few units of 0 whatever the link's rate: rates
// are logarithms over the steady capacity, and sizes are the time that they would take at it.
type Observation [Features]float32

// usualRate is 2 Mbit/s, and featureBound keeps a link unlike any in training from driving the network far out.
const usualRate, featureBound = 250e3, 4

func (t *tide) observe(now float64, pacer estimators.PacerState) {
	l, s, r := &t.link, &t.source, &t.link.last
	s.average()
	capacity := l.steady.rate()
	rate := func(rate float64) float64 { return math.Log((rate + 1) / capacity) }
	span := func(seconds float64) float64 { return math.Log1p(max(0, seconds)/0.02) - 1 }
	share := func(share float64) float64 { return math.Log1p(share / 0.02) }
	values := [Features]float64{
		-rate(usualRate), -rate(float64(t.setup.Max) / 8), 2 * fade(now, 1), 2 * fade(now, 5),

		2 * rate(r.served.rate()), 5 * rate(l.quick.rate()), 3 * rate(l.usual.rate()), 2 * rate(l.long.rate()),
		2 * rate(l.packedSteady.rate()), rate(l.packedLong.rate()),
		rate(r.delivered.rate()), 2 * rate(l.delivered.rate()), 2 * rate(l.deliveredLong.rate()),

		span(r.least), span(r.mean), span(r.most), span(r.newest), span(r.gap), span(l.tail),
		share(l.usualState.unrest) - 2, span(l.usualState.queue), span(l.usualState.gap), share(l.usualState.loss), span(4 * l.usualState.foreign),
		share(l.longState.unrest) - 2, span(l.longState.queue), span(l.longState.gap), share(l.longState.loss), span(4 * l.longState.foreign),

		span(l.rtt.value()), span(l.feedbackInterval), span(now - l.lastFeedback), span(t.unanswered(now)),
		span(float64(pacer.InFlight) / capacity), span(float64(pacer.InFlight)/capacity - l.rtt.value()),
		span(float64(pacer.Queued) / capacity), span(s.wait()), min(5*s.wait(), 5) - 1, min(5*float64(pacer.Queued)/capacity, 5) - 1,

		2 * rate(s.target), 2 * rate(s.askedSteady.rate()), 2 * rate(s.askedUsual.rate()),
		2 * rate(s.quick.rate()), 2 * rate(s.steady.rate()), 2 * rate(s.usual.rate()), rate(1 / s.sparse.rate()),
		4*s.buffer/s.target - 2, 2*s.buffer/capacity - 1,

		float64(t.action[targetGain]), float64(t.action[pacingGain]), float64(t.action[windowGain]), float64(t.action[growthGain]),
	}
	for i, value := range values {
		t.observation[i] = float32(min(max(value, -featureBound), featureBound))
	}
}

// rise is the logarithm of the steady capacity over the usual one.
func (o *Observation) rise() float32 { return -o[6] / 3 }
