// Package codecmodel stands in for the codec in sweeps. It gives a call frames of the sizes that the real encoder
// would, and estimates their quality, from a table that is measured once on the clip.
package codecmodel

import (
	"math"
	"sort"

	"bwelab/scoring/vmaf"
)

// Table is how the real encoder does on a clip at a ladder of constant rates, each twice the last. A level is a
// place on that ladder, from 0, and may lie between two rungs.
type Table struct {
	FrameRate float64
	Frames    int
	Rungs     []Rung
	// Lags are how many frames after its own a frozen picture was rated, rising from 0 to Frames.
	Lags []int
	// Black is the quality of a black screen.
	Black vmaf.Score
}

// Rung is the clip at one rate.
type Rung struct {
	Budget float64 // bytes a frame
	Frames []Encoded
	// First is a call's first frame, and Key one that is asked for later.
	First, Key Key
	// Frozen is the change in quality at each lag, for a picture from each equal part of the clip.
	Frozen [][]vmaf.Score
}

// Encoded is one frame's result.
type Encoded struct {
	Size    float64 // bytes
	Quality vmaf.Score
}

// Key is a key frame's result.
type Key struct {
	Size float64 // bytes
	// Level is where the same frame has this quality in steady state.
	Level float64
}

func (t *Table) level(budget float64) float64 {
	return math.Log2(budget / t.Rungs[0].Budget)
}

// around gives the rungs on either side of a level, and the weight of the upper one.
func (t *Table) around(level float64) (lower, upper *Rung, weight float64) {
	level = min(max(level, 0), float64(len(t.Rungs)-1))
	i := min(int(level), len(t.Rungs)-2)
	return &t.Rungs[i], &t.Rungs[i+1], level - float64(i)
}

func mix(a, b, weight float64) float64 { return a + weight*(b-a) }

// mixSizes is linear in the budget, which a level is the logarithm of.
func mixSizes(a, b, weight float64) float64 {
	return mix(a, b, math.Exp2(weight)-1)
}

func mixScores(a, b vmaf.Score, weight float64) vmaf.Score {
	return vmaf.Score{VMAF: mix(a.VMAF, b.VMAF, weight), PSNR: mix(a.PSNR, b.PSNR, weight)}
}

func (t *Table) size(level float64, frame int) float64 {
	lower, upper, weight := t.around(level)
	return mixSizes(lower.Frames[frame%t.Frames].Size, upper.Frames[frame%t.Frames].Size, weight)
}

func (t *Table) key(level float64, first bool) Key {
	lower, upper, weight := t.around(level)
	a, b := lower.Key, upper.Key
	if first {
		a, b = lower.First, upper.First
	}
	return Key{mixSizes(a.Size, b.Size, weight), mix(a.Level, b.Level, weight)}
}

// quality is that of a frame encoded at a level, when it is still on the screen lag frames later.
func (t *Table) quality(level float64, frame, lag int) vmaf.Score {
	frame, lag = frame%t.Frames, lag%t.Frames
	lower, upper, weight := t.around(level)
	score := mixScores(lower.Frames[frame].Quality, upper.Frames[frame].Quality, weight)
	if lag == 0 {
		return score
	}
	i := sort.SearchInts(t.Lags, lag)
	part, along := frame*len(lower.Frozen)/t.Frames, float64(lag-t.Lags[i-1])/float64(t.Lags[i]-t.Lags[i-1])
	change := mixScores(
		mixScores(lower.Frozen[part][i-1], lower.Frozen[part][i], along),
		mixScores(upper.Frozen[part][i-1], upper.Frozen[part][i], along), weight)
	return vmaf.Score{VMAF: min(max(score.VMAF+change.VMAF, 0), 100), PSNR: max(score.PSNR+change.PSNR, 0)}
}

// leanest is the level at which frames are smallest. Below it the encoder drops some, and the rest grow.
func (t *Table) leanest() float64 {
	least := math.Inf(1)
	for _, rung := range t.Rungs {
		total := 0.0
		for _, frame := range rung.Frames {
			total += frame.Size
		}
		least = min(least, total/float64(t.Frames))
	}
	return t.level(least)
}
