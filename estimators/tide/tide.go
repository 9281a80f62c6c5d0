// Package tide is bwelab's own estimator. It sits at the sender and uses only transport-wide feedback and the pacer's
// backlog.
//
// Each frame leaves as a short burst, and how the link spreads that burst out gives its capacity. Simple rules turn
// that capacity into a target, a pacing rate and a window, and a small network, trained by trial and error, scales
// each of them. docs/tide.md has the method.
package tide

import (
	"math"
	"time"

	"bwelab/estimators"
	"bwelab/internal/units"
)

// Throughout, times are in seconds, sizes in bytes and rates in bytes a second.
const (
	// Without feedback the policy is asked again after this long, or a little more than feedback usually takes.
	decisionInterval, lateFeedback = 0.055, 1.1

	// allowance is added to every flow's target alike, which draws flows that share a queue to equal rates.
	allowance = 15000
	// What waits in the pacer, and queueWeight of what waits in the network, is worked off in drainTime.
	drainTime, queueWeight = 0.26, 0.23
	// Loss above randomLoss counts as congestion.
	randomLoss, lossWeight = 0.03, 1.7
	// Once feedback is later than stallGrace, the target fades.
	stallGrace, stallMemory = 0.05, 0.08

	// Frames must leave faster than the link carries them, or they would show nothing of it.
	pacingFactor, pacingFloor = 2.75, 54000
	// The window spans these shares of the round trip, the feedback interval and the wait for feedback so far.
	windowRTT, windowAhead, windowGrowth = 0.7, 0.4, 0.9
	windowFloor                          = 500
	windowStep                           = 8 * time.Millisecond
	startPacing, startWindow             = 10, 20000
	// The first key frame leaves the encoder in debt. At the start rate it would drop frames until the picture froze.
	startRepayment = 2
)

// Definition is the catalog's entry.
var Definition = estimators.Definition{
	Name:    "tide",
	Summary: "Our own: reads capacity from how each frame's packets spread out, and steers by a learned policy",
	Params:  func() any { return &Params{Caution: 1} },
	New: func(setup estimators.Setup, params any) (estimators.Estimator, error) {
		network, err := trained()
		if err != nil {
			return nil, err
		}
		return New(setup, cautious{network, float32(params.(*Params).Caution)}), nil
	},
}

// New is tide under any policy.
func New(setup estimators.Setup, policy Policy) estimators.Sender {
	start := float64(setup.Start) / 8
	return &tide{setup: setup, policy: policy, link: newLink(start), source: newSource(start)}
}

type tide struct {
	setup  estimators.Setup
	policy Policy
	link   link
	source source

	// unheard holds the send times of packets that feedback has not covered, from firstUnheard on.
	unheard      []time.Duration
	firstUnheard int64

	nextDecision float64
	observation  Observation
	action       Action
	gains        [actions]float64
}

func (t *tide) OnSent(packet estimators.Departure) {
	t.unheard = append(t.unheard, packet.Sent)
	t.source.sent += float64(packet.Size)
}

func (t *tide) OnFeedback(feedback estimators.Feedback) {
	next := feedback.Packets[len(feedback.Packets)-1].TransportSequence + 1
	t.unheard, t.firstUnheard = t.unheard[next-t.firstUnheard:], next
	t.link.update(feedback)
	t.nextDecision = 0
}

func (t *tide) Update(at time.Duration, pacer estimators.PacerState) (estimators.Control, error) {
	now, l := at.Seconds(), &t.link
	t.source.update(now, float64(pacer.Queued))
	if !l.heard {
		return t.hold(t.opening(now)), nil
	}
	if now >= t.nextDecision {
		t.decide(now, pacer)
	}
	return t.hold(estimators.Control{
		Target: units.Rate(8 * t.target(now, float64(pacer.Queued))),
		Pacing: units.Rate(8 * (t.gains[pacingGain]*pacingFactor*l.quick.rate() + pacingFloor)),
		Window: units.Bytes(t.window(now)),
		Again:  windowStep,
	}), nil
}

// opening is the decision before any feedback. The first key frame is the probe.
func (t *tide) opening(now float64) estimators.Control {
	control := estimators.Control{Target: t.setup.Start, Pacing: startPacing * t.setup.Start, Window: startWindow}
	if now > 0 {
		control.Target *= startRepayment
	}
	return control
}

// hold notes the target that the encoder will get.
func (t *tide) hold(control estimators.Control) estimators.Control {
	t.source.target = float64(min(max(control.Target, t.setup.Min), t.setup.Max)) / 8
	return control
}

func (t *tide) decide(now float64, pacer estimators.PacerState) {
	t.observe(now, pacer)
	t.action = t.policy.Decide(now, &t.observation)
	for i, value := range t.action {
		t.action[i] = min(max(value, Least[i]), Most[i])
		t.gains[i] = math.Exp(float64(t.action[i]))
	}
	t.nextDecision = now + max(decisionInterval, lateFeedback*t.link.feedbackInterval)
}

func (t *tide) target(now, queued float64) float64 {
	l := &t.link
	capacity := l.quick.rate()
	share := t.gains[targetGain] - t.gains[hasteGain]*(queued/capacity+queueWeight*l.last.least)/drainTime - lossWeight*max(0, l.usualState.loss-randomLoss)
	stalled := max(0, t.unanswered(now)-l.feedbackInterval-stallGrace)
	return max(0, share*capacity+allowance) * fade(t.gains[hasteGain]*stalled, stallMemory)
}

// unanswered is how long the oldest packet has waited for feedback, beyond a round trip.
func (t *tide) unanswered(now float64) float64 {
	if len(t.unheard) == 0 {
		return 0
	}
	return max(0, now-t.unheard[0].Seconds()-t.link.rtt.value())
}

// window covers the round trip, and opens as the link is expected to drain while the next feedback is awaited.
func (t *tide) window(now float64) float64 {
	l := &t.link
	ahead := windowRTT*l.rtt.value() + windowAhead*l.feedbackInterval
	drained := windowGrowth * min(now-l.lastFeedback, l.feedbackInterval)
	return l.steady.rate()*(t.gains[windowGain]*ahead+t.gains[growthGain]*drained) + windowFloor
}
