package main

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/estimators/tide"
	"bwelab/estimators/train/blas"
	"bwelab/estimators/train/nn"
	"bwelab/harness/codecmodel"
	"bwelab/internal/units"
	"bwelab/results"
	"bwelab/scoring"
	"bwelab/scoring/vmaf"
	"bwelab/traces"
)

// smallWorld needs no assets: it has a generated trace, and a clip whose frames are all alike.
func smallWorld(t *testing.T) *world {
	_, err := blas.Start(1)
	require.NoError(t, err)
	table := &codecmodel.Table{FrameRate: frameRate, Frames: 60, Lags: []int{0, 6, 60}}
	for i := range 9 {
		budget := 250 * math.Exp2(float64(i))
		rung := codecmodel.Rung{
			Budget: budget, First: codecmodel.Key{Size: 10000}, Key: codecmodel.Key{Size: 10000},
			Frozen: [][]vmaf.Score{{{}, {VMAF: -30}, {VMAF: -40}}},
		}
		for range table.Frames {
			rung.Frames = append(rung.Frames, codecmodel.Encoded{Size: budget, Quality: vmaf.Score{VMAF: 100 - 40*math.Pow(0.65, float64(i))}})
		}
		table.Rungs = append(table.Rungs, rung)
	}
	source, err := traces.Source{Builtin: "lte-walking"}.Load()
	require.NoError(t, err)
	return &world{cellular: []*traces.Trace{remake(rand.New(rand.NewPCG(1, 1)), source)}, tables: []*codecmodel.Table{table, table}}
}

type fixedPolicy tide.Action

func (p fixedPolicy) Decide(float64, *tide.Observation) tide.Action { return tide.Action(p) }

func TestRewardsAddUpToTheDifferenceInScore(t *testing.T) {
	w := smallWorld(t)
	s := w.plain(w.cellular[0])
	judge := func(policy fixedPolicy) (score, reward float64) {
		result, err := s.run(playing(policy))
		require.NoError(t, err)
		for _, points := range newLedger(s, result, 0).points {
			reward += points / callLength.Seconds()
		}
		// A percentile's effects are taken about their mean, so they add up to nothing.
		scores := scoring.Score(result, delayMax)
		return scores[results.QoE] - results.NetworkWeight*results.DelayWeight*scores[results.DelayScore] - freezeCost*scores[results.FreezeRatio], reward
	}
	plainScore, plainReward := judge(fixedPolicy{})
	timidScore, timidReward := judge(fixedPolicy{-1})
	require.Greater(t, plainScore, timidScore+3)
	assert.InDelta(t, plainScore-timidScore, plainReward-timidReward, 0.1)
}

func TestABandsEffectsFollowThePercentile(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, 4000)
	for i := range values {
		values[i] = 100 * random.Float64()
	}
	before := newBand(values)
	var effect float64
	for i := range values[:40] {
		effect += before.effect(1000, len(values)) - before.effect(values[i], len(values))
	}
	assert.InDelta(t, 0.95, effect, 0.15, "moving 1% of even values to the top lifts the 95th percentile by about 1")
}

func TestTideRunsTheNetworkThatWasTrained(t *testing.T) {
	smallWorld(t)
	random := rand.New(rand.NewPCG(1, 3))
	l := &learner{actorWeights: nn.NewWeights[float32](random)}
	l.actor = l.actorWeights.MLP(tide.Sizes...)
	var observation tide.Observation
	for i := range observation {
		observation[i] = float32(random.NormFloat64())
	}
	got := l.network().Decide(0, &observation)
	assert.InDeltaSlice(t, l.actor.Apply(&l.tape, nn.Constant(1, tide.Features, observation[:])).Data, got[:], 1e-5)
}

func TestLearningRaisesATimidTarget(t *testing.T) {
	w, random := smallWorld(t), rand.New(rand.NewPCG(1, 4))
	l, s := newLearner(random), w.plain(traces.Constant(units.Mbps))
	var biases []float32
	for values := range l.actorWeights.All {
		biases = values
	}
	biases[0] = -1
	rate := func() float64 {
		result, err := s.run(playing(l.network()))
		require.NoError(t, err)
		return scoring.Score(result, delayMax)[results.RateScore]
	}
	before := rate()
	for range 15 {
		trials, err := try(s, l.network(), firstSpread, random)
		require.NoError(t, err)
		l.learn(trials, firstSpread, 2*firstRate)
	}
	assert.Greater(t, rate(), before+4)
}

func TestARoundIsTheSameOnAnyNumberOfCores(t *testing.T) {
	w := smallWorld(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var networks []tide.Network
	for _, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		l := newLearner(rand.New(rand.NewPCG(1, 5)))
		trials, err := w.play(l.network(), firstSpread, 4, 1)
		require.NoError(t, err)
		l.learn(trials, firstSpread, firstRate)
		networks = append(networks, l.network())
	}
	assert.Equal(t, networks[0], networks[1])
	assert.NotEqual(t, newLearner(rand.New(rand.NewPCG(1, 5))).network(), networks[0])
}
