package codecmodel

import (
	"math"

	"bwelab/internal/units"
	"bwelab/record"
)

// The rate buffer is libvpx's, in seconds of the target.
const (
	bufferStart   = 0.5
	bufferOptimal = 0.6
	bufferSize    = 1.0
	// Under this the encoder starts to drop frames in a pattern, and under 0 it drops all.
	bufferLow = 0.3 * bufferOptimal
)

// libvpx holds the quantiser near its mean so far, once it has that many frames to take it from.
const settlingFrames = 150

// These are fitted to the real encoder on FourPeople, under the targets of five estimators.
const (
	// The share of the gap to a new level that one frame's picture closes. Quality outlasts a fall, as a still
	// background does.
	qualityRise, qualityFall = 0.12, 0.075
	// A frame is smaller by 2^fallSaving for each rung that it is under the picture before it, and larger by the
	// frames since that picture to the power of intervalCost. The rate control learns excessStep of that each frame.
	fallSaving, intervalCost, excessStep = 0.43, 0.33, 0.35
	// The coarsest quantiser is this many rungs under the leanest level.
	coarsestBelow = 0.3
	// The quantiser halves this many times from one rung to the next.
	quantiserSlope = 2.2
	// A full buffer lifts the level's lower bound by surplusLift rungs. The level may go leeway above that bound, and
	// further as the buffer fills.
	surplusLift, leeway = 0.45, 0.8
)

// Encoder imitates the real encoder for one call.
type Encoder struct {
	table   *Table
	leanest float64

	buffer     float64 // bytes that may still be overspent
	decimation decimation
	level      float64 // that the last frame was encoded at
	quality    float64 // the level that its picture has reached
	// excess is how much more than the table's size the rate control has learnt to expect.
	excess float64
	// quantiser is the mean of the delta frames so far.
	quantiser float64
	encoded   int
	levels    []float64 // the quality of each frame that was encoded, by number
}

// NewEncoder starts a call.
func NewEncoder(table *Table) *Encoder {
	return &Encoder{table: table, leanest: table.leanest(), excess: 1}
}

// Encode gives a frame of no content, of the size that the real one would have, or none if it would be dropped.
func (e *Encoder) Encode(frame int, rate units.Rate, forceKey bool) ([]byte, error) {
	t, first := e.table, e.levels == nil
	second := float64(rate) / 8
	budget := second / t.FrameRate
	if first {
		e.buffer = bufferStart * second
	}
	e.buffer = min(e.buffer, bufferSize*second)

	var size float64
	switch skip := e.decimation.next(e.buffer/second, first || forceKey); {
	case first || forceKey:
		key := t.key(t.level(budget), first)
		size, e.quality = key.Size, key.Level
	case !skip && e.buffer >= 0:
		size = e.delta(frame, e.wanted(budget*e.decimation.boost()/e.excess, e.buffer/second))
	}
	e.buffer += budget - size
	if size == 0 {
		return nil, nil
	}
	e.levels = append(e.levels, make([]float64, frame+1-len(e.levels))...)
	e.levels[frame] = e.quality
	data := make([]byte, int(size))
	if !first && !forceKey {
		data[0] = 1 // VP8's mark of a delta frame
	}
	return data, nil
}

// delta encodes a delta frame at a level, and gives its size.
func (e *Encoder) delta(frame int, level float64) float64 {
	coarsest := e.leanest - coarsestBelow
	e.level = max(level, coarsest)
	fall, interval := max(0, e.quality-e.level), float64(frame+1-len(e.levels))
	excess := math.Exp2(-fallSaving*fall) * math.Pow(interval, intervalCost)
	e.excess = mix(e.excess, excess, excessStep)
	if level > e.quality {
		e.quality = mix(e.quality, level, qualityRise)
	} else {
		e.quality = mix(e.quality, level, qualityFall)
	}
	e.encoded++
	e.quantiser += (quantiser(e.level) - e.quantiser) / float64(e.encoded)
	// Under the leanest rung, the table's frames are large because of the drops between them.
	return max(1, excess*e.table.size(max(e.level, e.leanest), frame)*math.Exp2(min(0, e.level-e.leanest)))
}

// quantiser is in no particular unit.
func quantiser(level float64) float64 { return math.Exp2(-quantiserSlope * level) }

// wanted is the level that libvpx's rate control would pick, with a buffer of so many seconds. A full buffer is spent
// at the call's usual quality, however far the target has fallen; an empty one is refilled before quality rises.
func (e *Encoder) wanted(budget, buffer float64) float64 {
	shortfall := min(max(1-buffer/bufferOptimal, 0), 1)
	surplus := min(max((buffer-bufferOptimal)/(bufferSize-bufferOptimal), 0), 1)
	level := e.table.level(budget * (1 - shortfall/2))
	if e.encoded >= settlingFrames {
		// The bound gives way as the buffer empties, and is gone when a quarter of the optimum is left.
		given := min(1, shortfall/0.75)
		bound := mix(max(e.quantiser, quantiser(e.level)), quantiser(e.leanest-coarsestBelow), given)
		least := surplusLift*surplus - math.Log2(bound)/quantiserSlope
		level = min(level, least+leeway-math.Log2(1-surplus))
		if given < 1 {
			level = max(level, least)
		}
	}
	return min(max(level, 0), float64(len(e.table.Rungs)-1))
}

// Rate estimates the quality of every frame of the call that this encoder served, by the rule of
// scoring.RatePictures.
func (e *Encoder) Rate(call *record.Call) {
	last := -1 // on time
	for i := range call.Frames {
		frame := &call.Frames[i]
		if frame.OnTime {
			last = i
		}
		score := e.table.Black
		if last >= 0 {
			score = e.table.quality(e.levels[last], last, i-last)
		}
		frame.VMAF, frame.PSNR = score.VMAF, score.PSNR
	}
}
