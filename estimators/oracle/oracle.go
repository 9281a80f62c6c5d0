// Package oracle is an upper reference for QoE: an estimator that reads the trace ahead, as no real endpoint can.
//
// It releases each packet just before the link can carry it, so packets wait in the pacer, where the delay score does
// not see them. It plans the smoothest rate that keeps the link busy and every frame within the deadline. That buys
// QoE with frame delay: it is a bound on the score, and no model of a good call.
package oracle

import (
	"errors"
	"time"

	"bwelab/estimators"
	"bwelab/internal/units"
)

// Definition is the catalog's entry.
var Definition = estimators.Definition{
	Name:    "oracle",
	Summary: "An upper reference for QoE that reads the trace ahead",
	Params:  func() any { return &Params{Backlog: 700 * time.Millisecond} },
	New: func(setup estimators.Setup, params any) (estimators.Estimator, error) {
		return &oracle{Params: *params.(*Params), link: setup.Link}, nil
	},
}

// Params are what a suite can change.
type Params struct {
	Backlog time.Duration `yaml:"backlog" json:"backlog" doc:"The longest that a frame is planned to wait for the link. Keep it under the deadline."`
}

// Validate keeps the backlog within what the pacer holds.
func (p *Params) Validate() error {
	if p.Backlog < 0 || p.Backlog > 2*time.Second {
		return errors.New("backlog must be from 0 to 2 s")
	}
	return nil
}

// These are the best found on generated traces and Mahimahi's.
const (
	// lead is how long before its opportunity a packet is released.
	lead = 3 * time.Millisecond
	// A packet that would be left half sent for longGap is held back, unless a third of a second is waiting. That
	// wastes the rest of an opportunity, so the plan counts on only usableShare of the link.
	usableShare             = 0.96
	longGap                 = 25 * time.Millisecond
	fullPacket  units.Bytes = 1244
	// leastBacklog keeps the link busy when a frame comes out small.
	leastBacklog = 50 * time.Millisecond
	// The plan looks from shortestSpan ahead, as the encoder follows no faster, to horizon.
	shortestSpan = 900 * time.Millisecond
	horizon      = 5 * time.Second
	// Within that span a frame may wait this much beyond the backlog, which still leaves it within a 1 s deadline.
	slack    = 200 * time.Millisecond
	planStep = 100 * time.Millisecond
)

type oracle struct {
	Params
	link estimators.Link

	linkQueue units.Bytes // as of modelled
	modelled  time.Duration
	target    units.Rate
	nextPlan  time.Duration
}

// drain spends the opportunities up to and including now, as the link does before it takes a packet.
func (o *oracle) drain(now time.Duration) {
	o.linkQueue = max(0, o.linkQueue-o.link.Capacity(o.modelled, now+1))
	o.modelled = now + 1
}

func (o *oracle) OnSent(packet estimators.Departure) {
	o.drain(packet.Sent)
	o.linkQueue += packet.Size
}

func (*oracle) OnFeedback(estimators.Feedback) {}

func (o *oracle) Update(now time.Duration, pacer estimators.PacerState) (estimators.Control, error) {
	o.drain(now)
	if now >= o.nextPlan {
		o.target, o.nextPlan = o.plan(now, pacer.Queued+o.linkQueue), now+estimators.UpdateInterval
	}
	room := o.link.Capacity(now+1, now+lead+1) - o.linkQueue
	if o.link.Capacity(now+lead+1, now+lead+longGap) == 0 && pacer.Queued < o.link.Capacity(now, now+time.Second)/3 {
		room -= fullPacket
	}
	return estimators.Control{Target: o.target, Pacing: units.Gbps, Window: max(1, pacer.InFlight+room), Again: lead}, nil
}

// plan pulls a string taut between two curves of bytes over time: what keeps the link busy, and what the link can
// still deliver within the backlog. The target is the slope of its first stretch.
func (o *oracle) plan(now time.Duration, waiting units.Bytes) units.Rate {
	rateFor := func(span, wait time.Duration) units.Rate {
		return max(0, units.Bytes(usableShare*float64(o.link.Capacity(now, now+span+wait)))-waiting).Over(span)
	}
	least, most := units.Rate(0), 1000*units.Gbps
	for span := planStep; span < shortestSpan; span += planStep {
		most = min(most, rateFor(span, o.Backlog+slack))
	}
	for span := shortestSpan; span <= horizon; span += planStep {
		busy, timely := rateFor(span, min(leastBacklog, o.Backlog)), rateFor(span, o.Backlog)
		switch {
		case timely < least:
			return least
		case busy > most:
			return most
		}
		least, most = max(least, busy), min(most, timely)
	}
	return (least + most) / 2
}
