// Command tidetrain trains tide's policy by trial and error, on calls with the codec model. docs/tide.md has the method.
package main

import (
	"encoding/binary"
	"flag"
	"log"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"bwelab/estimators/tide"
	"bwelab/estimators/train/blas"
)

const (
	// A round tries each of its scenes several times.
	scenesPerRound, tries = 16, 3
	roundsToValidation    = 100
	// The learning rate falls evenly from its first value to lastRate of it.
	firstRate, lastRate = 8e-4, 0.03
	// The noise on each action falls from firstSpread to lastSpread of it.
	lastSpread = 0.4
)

var firstSpread = tide.Action{0.2, 0.25, 0.3, 0.25, 0.4}

func main() {
	rounds := flag.Int("rounds", 2200, "rounds of calls to learn from")
	seed := flag.Uint64("seed", 1, "the seed of all that is drawn")
	out := flag.String("out", "estimators/tide/weights.bin", "where the weights go")
	flag.Parse()
	debug.SetGCPercent(300)
	if err := train(*rounds, *seed, *out); err != nil {
		log.Fatal(err)
	}
}

func train(rounds int, seed uint64, out string) error {
	if _, err := blas.Start(1); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	w, err := newWorld(random)
	if err != nil {
		return err
	}
	groups, err := w.validation()
	if err != nil {
		return err
	}
	l := newLearner(random)
	for round := 1; round <= rounds; round++ {
		progress, spread := float64(round)/float64(rounds), firstSpread
		for i := range spread {
			spread[i] *= float32(math.Pow(lastSpread, progress))
		}
		trials, err := w.play(l.network(), spread, scenesPerRound, random.Uint64())
		if err != nil {
			return err
		}
		deviation := l.learn(trials, spread, firstRate*(1-(1-lastRate)*progress))
		if round%roundsToValidation != 0 && round != rounds {
			continue
		}
		network := l.network()
		text, err := validate(groups, playing(network))
		if err != nil {
			return err
		}
		log.Printf("round %d, advantages ±%.3f%s", round, deviation, text)
		data, err := binary.Append(nil, binary.LittleEndian, []float32(network))
		if err != nil {
			return err
		}
		if err := renameio.WriteFile(out, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// play runs a round's calls on all cores. The result does not depend on their number.
func (w *world) play(network tide.Network, spread tide.Action, scenes int, seed uint64) ([]trial, error) {
	trials := make([][]trial, scenes)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range trials {
		group.Go(func() (err error) {
			random := rand.New(rand.NewPCG(seed, uint64(i)))
			trials[i], err = try(w.draw(random), network, spread, random)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(trials...), err
}
