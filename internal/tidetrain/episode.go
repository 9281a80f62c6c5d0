package main

import (
	"io"
	"math"
	"math/rand/v2"
	"time"

	"bwelab/estimators"
	"bwelab/estimators/tide"
	"bwelab/harness/call"
	"bwelab/internal/units"
	"bwelab/record"
)

// spans end at these times ahead. The critic is told the capacity in each.
var spans = [...]time.Duration{0, 50 * ms, 100 * ms, 180 * ms, 300 * ms, 500 * ms, 800 * ms, 1300 * ms, 2000 * ms, 3200 * ms, 5000 * ms}

const hindsight = len(spans) + 19

// step is one decision.
type step struct {
	// input is the observation and then hindsight, which only the critic gets. With it the critic can tell the luck
	// of the link from the worth of a decision.
	input  [tide.Features + hindsight]float32
	at     time.Duration
	action tide.Action
	noise  tide.Action // in standard deviations
	reward float32

	// surprise is how much better things went than the critic expected, and advantage how much of that was not luck.
	surprise, advantage, worth, weight float32
}

// explorer is a policy with noise, which notes its decisions.
type explorer struct {
	network tide.Network
	spread  tide.Action
	random  *rand.Rand
	origin  time.Duration
	steps   []step
}

func (e *explorer) Decide(now float64, observation *tide.Observation) tide.Action {
	s := step{at: e.origin + time.Duration(now*float64(time.Second)), action: e.network.Decide(now, observation)}
	copy(s.input[:], observation[:])
	for i := range s.action {
		s.noise[i] = float32(e.random.NormFloat64())
		s.action[i] += e.spread[i] * s.noise[i]
	}
	if s.at < callLength {
		e.steps = append(e.steps, s)
	}
	return s.action
}

// trial is several tries of one flow in one scene. They have the same luck, and differ only by their noise.
type trial [][]step

// try gives a trial for each flow under test.
func try(s *scene, network tide.Network, spread tide.Action, random *rand.Rand) (trials []trial, err error) {
	for range tries {
		episodes, err := explore(s, network, spread, random)
		if err != nil {
			return nil, err
		}
		if trials == nil {
			trials = make([]trial, len(episodes))
		}
		for i, episode := range episodes {
			trials[i] = append(trials[i], episode)
		}
	}
	return trials, nil
}

// explore runs a scene, and gives the steps of each flow under test.
func explore(s *scene, network tide.Network, spread tide.Action, random *rand.Rand) (episodes [][]step, err error) {
	explorers := make([]*explorer, len(s.flows))
	result, err := s.run(func(flow int, own *call.Config) (estimators.Estimator, error) {
		explorers[flow] = &explorer{network, spread, random, own.Origin(), make([]step, 0, callLength/(45*ms))}
		return tide.New(own.Setup("", io.Discard), explorers[flow]), nil
	})
	if err != nil {
		return nil, err
	}
	for flow, e := range explorers {
		if e == nil {
			continue
		}
		l := newLedger(s, result, flow)
		for i := range e.steps {
			end := len(l.points)
			if i+1 < len(e.steps) {
				end = l.index(e.steps[i+1].at)
			}
			for _, points := range l.points[l.index(e.steps[i].at):end] {
				e.steps[i].reward += float32(points)
			}
			e.steps[i].lookBack(s, l, e.origin)
		}
		episodes = append(episodes, e.steps)
	}
	return episodes, nil
}

func (t *step) lookBack(s *scene, l *ledger, origin time.Duration) {
	// The first feature is the capacity that tide has read, as a logarithm over 2 Mbit/s.
	read := float64(2*units.Mbps) / 8 * math.Exp(float64(t.input[0]))
	rate := func(bytes float64, span time.Duration) float64 { return math.Log(bytes/span.Seconds()/read+0.1) * 1.5 }
	delay := func(milliseconds float64) float64 { return math.Log1p(milliseconds/20) - 2 }
	flag := func(set bool) float64 {
		if set {
			return 1
		}
		return 0
	}
	values := make([]float64, 0, hindsight)
	from := t.at - 100*ms
	for _, span := range spans {
		values = append(values, rate(float64(s.config.Forward.Capacity(max(from, 0), t.at+span)), t.at+span-from))
		from = t.at + span
	}
	phase := 2 * math.Pi * (t.at - origin).Seconds() * frameRate / float64(s.table.Frames)
	shared, last := len(s.flows) > 1, &s.flows[len(s.flows)-1]
	var unfairness, others float64
	if shared {
		unfairness, others = 2*l.unfairness(s, t.at), rate(float64(l.others[l.index(t.at)]-l.others[l.index(t.at-fairSpan)]), fairSpan)
	}
	values = append(values,
		rate(float64(s.config.Forward.MeanRate())/8, time.Second), math.Exp(-(callLength-t.at).Seconds()/2),
		delay(l.queueTail.low), delay(l.queueTail.high), delay(l.frameTail.low), delay(l.frameTail.high),
		delay(l.queue[l.index(t.at)]), math.Asinh(l.quality[l.index(t.at)]/2),
		math.Sin(phase), math.Cos(phase), flag(s.clip > 0), flag(s.exact), 10*s.config.Link.Loss.Ratio,
		flag(shared), flag(last.Rival != ""), flag(last.Kind == record.LongTCP), unfairness, others,
		flag(shared)*rate(s.fairShare(t.at, t.at+time.Second), time.Second))
	for i, value := range values {
		t.input[tide.Features+i] = float32(value)
	}
}
