package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"bwelab/estimators/tide"
	"bwelab/estimators/train/nn"
)

// The learner is proximal policy optimisation (Schulman et al., 2017), with generalised advantage estimation.
const (
	horizon, traceDecay = 3, 0.9 // seconds, and per step
	clipRatio           = 0.2
	epochs, batchSize   = 2, 2048
	criticRate          = 2 // times the actor's
	// rewardScale brings a state's worth to about 1.
	rewardScale = 0.15
	// A trial whose advantages spread less than calmSpread counts for less.
	calmSpread = 0.1
	// The critic learns mostly from how tries differ, which a policy can change, and only this much from their luck.
	luckShare = 0.1
)

type tensor = nn.Tensor[float32]

type learner struct {
	actorWeights, criticWeights *nn.Weights[float32]
	actor, critic               nn.Dense[float32]
	tape                        nn.Tape[float32]
	random                      *rand.Rand
	updates                     int
}

func newLearner(random *rand.Rand) *learner {
	l := &learner{actorWeights: nn.NewWeights[float32](random), criticWeights: nn.NewWeights[float32](random), random: random}
	l.actor, l.critic = l.actorWeights.MLP(tide.Sizes...), l.criticWeights.MLP(len(step{}.input), 128, 64, 1)
	// The first policy is the plain rules.
	var tensors [][]float32
	for values := range l.actorWeights.All {
		tensors = append(tensors, values)
	}
	clear(tensors[len(tensors)-1])
	clear(tensors[len(tensors)-2])
	return l
}

func (l *learner) network() (network tide.Network) {
	for values := range l.actorWeights.All {
		network = append(network, values...)
	}
	return network
}

// inputs is the first so many values of each step's input.
func (l *learner) inputs(steps []*step, width int) *tensor {
	x := l.tape.New(len(steps), width)
	for i, s := range steps {
		copy(x.Row(i), s.input[:width])
	}
	return x
}

// judge sets the advantage and the worth of an episode's steps, and lists them.
func (l *learner) judge(episode []step) []*step {
	steps := make([]*step, len(episode))
	for i := range episode {
		steps[i] = &episode[i]
	}
	l.tape.Reset()
	values := l.tape.Fixed(func() *tensor { return l.critic.Apply(&l.tape, l.inputs(steps, len(step{}.input))) }).Data
	var nextValue, advantage float32
	nextAt := callLength
	for i, s := range slices.Backward(steps) {
		discount := float32(math.Exp(-(nextAt - s.at).Seconds() / horizon))
		advantage = rewardScale*s.reward + discount*nextValue - values[i] + discount*traceDecay*advantage
		s.surprise, s.worth = advantage, values[i]
		nextValue, nextAt = values[i], s.at
	}
	return steps
}

// compare sets the advantages of a trial: each step's surprise, less that of the other tries at the same time. They
// are in units of their spread in the trial, so that one wild call does not drown what the others teach.
func compare(t trial) (spread float64) {
	var squares, count float64
	for i, episode := range t {
		for k, other := range t {
			if k == i || len(other) == 0 {
				continue
			}
			for n := range episode {
				s := &episode[n]
				for len(other) > 1 && other[1].at-s.at < s.at-other[0].at {
					other = other[1:]
				}
				s.advantage += (s.surprise - other[0].surprise) / float32(len(t)-1)
			}
		}
		for _, s := range episode {
			squares, count = squares+float64(s.advantage*s.advantage), count+1
		}
	}
	spread = math.Sqrt(squares / max(count, 1))
	for _, episode := range t {
		for n := range episode {
			s := &episode[n]
			s.weight = float32(1 / math.Hypot(spread, calmSpread))
			s.worth += s.advantage + luckShare*(s.surprise-s.advantage)
			s.advantage *= s.weight
		}
	}
	return spread
}

// learn improves both networks on trials of the present policy. It gives the median spread of their advantages.
func (l *learner) learn(trials []trial, spread tide.Action, rate float64) float64 {
	var steps []*step
	var spreads []float64
	for _, trial := range trials {
		for _, episode := range trial {
			steps = append(steps, l.judge(episode)...)
		}
		spreads = append(spreads, compare(trial))
	}
	slices.Sort(spreads)
	for range epochs {
		l.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		for batch := range slices.Chunk(steps[:len(steps)-len(steps)%batchSize], batchSize) {
			l.updates++
			l.improveActor(batch, spread)
			l.actorWeights.Adam(rate, l.updates)
			l.improveCritic(batch)
			l.criticWeights.Adam(criticRate*rate, l.updates)
		}
	}
	return spreads[len(spreads)/2]
}

func (l *learner) improveCritic(batch []*step) {
	t := &l.tape
	t.Reset()
	values, slopes := l.critic.Apply(t, l.inputs(batch, len(step{}.input))), t.New(len(batch), 1)
	for i, s := range batch {
		slopes.Data[i] = s.weight * (values.Data[i] - s.worth)
	}
	t.Backward(1, t.Mean(t.Mul(values, slopes)))
}

// improveActor works out the slope of the clipped objective at each output, and passes it back.
func (l *learner) improveActor(batch []*step, spread tide.Action) {
	t := &l.tape
	t.Reset()
	means := l.actor.Apply(t, l.inputs(batch, tide.Features))
	slopes := t.Zeros(means.Rows, means.Cols)
	for i, s := range batch {
		mean, slope := means.Row(i), slopes.Row(i)
		var noise tide.Action
		var logRatio float32
		for k := range noise {
			noise[k] = (s.action[k] - mean[k]) / spread[k]
			logRatio += (s.noise[k]*s.noise[k] - noise[k]*noise[k]) / 2
		}
		ratio := math.Exp(float64(min(logRatio, 1)))
		clipped := s.advantage > 0 && ratio > 1+clipRatio || s.advantage < 0 && ratio < 1-clipRatio
		for k := range noise {
			// Beyond its bounds an action changes nothing, so nothing else would bring it back.
			slope[k] = mean[k] - min(max(mean[k], tide.Least[k]), tide.Most[k])
			if !clipped {
				slope[k] -= s.advantage * float32(ratio) * noise[k] / spread[k]
			}
		}
	}
	t.Backward(1, t.Mean(t.Mul(means, slopes)))
}
