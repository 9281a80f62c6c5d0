package vmaf

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/internal/video"
	"bwelab/scoring/vmaf/internal/kernel"
	"bwelab/scoring/vmaf/internal/regression"
)

// paint makes a plane that ends with its last pixel, and has rubbish between its rows.
func paint(width, height, gap int, pixel func(x, y int) float64) video.Plane {
	stride := width + gap
	plane := video.Plane{Pix: slices.Repeat([]byte{0xa5}, height*stride-gap), Width: width, Height: height, Stride: stride}
	for y := range height {
		for x := range width {
			plane.Pix[y*stride+x] = byte(min(max(math.Round(pixel(x, y)), 0), 255))
		}
	}
	return plane
}

// scene is a clip of drifting waves and edges under grain. Its speed changes from frame to frame.
func scene(width, height, frames int, seed uint64) planes {
	random := rand.New(rand.NewPCG(seed, 0))
	clip := make(planes, frames)
	for i := range clip {
		clip[i] = paint(width, height, 0, func(x, y int) float64 {
			u := float64(x + i*i)
			return 110 + 60*math.Sin(u/9)*math.Cos(float64(y)/13) + float64((int(u)/23+y/17)%2*50) + random.NormFloat64()*float64(y%40)/8
		})
	}
	return clip
}

func withNoise(plane video.Plane, deviation float64, gap int) video.Plane {
	random := rand.New(rand.NewPCG(1, 2))
	return paint(plane.Width, plane.Height, gap, func(x, y int) float64 {
		return float64(plane.Pix[y*plane.Stride+x]) + deviation*random.NormFloat64()
	})
}

func mustScorer(t require.TestingT, model *Model, clip Clip, kernels *kernel.Set) *Scorer {
	scorer, err := newScorer(model, clip, kernels)
	require.NoError(t, err)
	return scorer
}

var fastest = kernel.Supported()[0]

// checkKernelsAgree wants the vector kernels to be equal to the bit, and close to the portable ones.
func checkKernelsAgree(t require.TestingT, model *Model, clip planes, distorted video.Plane) {
	want, wantError := mustScorer(t, model, clip, &kernel.Portable).measure(1, 2, distorted)
	var first regression.Features
	for i, kernels := range kernel.Supported() {
		if kernels == &kernel.Portable {
			continue
		}
		scorer := mustScorer(t, model, clip, kernels)
		scorer.Score(0, 2, clip[1]) // leaves other numbers in every buffer
		got, gotError := scorer.measure(1, 2, distorted)
		require.InDeltaSlice(t, want[:], got[:], 1e-3, kernels.Name)
		require.Equal(t, wantError, gotError, kernels.Name)
		if i == 0 {
			first = got
		}
		require.Equal(t, first, got, kernels.Name)
	}
}

func TestKernelsAgreeAtAnySize(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		model := loadModel(t, "")
		if rapid.Bool().Draw(r, "no gain") {
			model.regression.GainLimits = regression.Features{1, 1, 1, 1, 1, 1}
		}
		clip := scene(rapid.IntRange(minSize, 300).Draw(r, "width"), rapid.IntRange(minSize, 100).Draw(r, "height"), 2, rapid.Uint64().Draw(r, "seed"))
		checkKernelsAgree(r, model, clip, withNoise(clip[1], rapid.Float64Range(0, 40).Draw(r, "noise"), rapid.IntRange(0, 40).Draw(r, "gap")))
	})
}

func TestKernelsAgreeAtTheLimits(t *testing.T) {
	for _, size := range [][2]int{{minSize, minSize}, {maxSize, minSize}, {maxSize - 1, minSize + 1}, {minSize + 1, maxSize}} {
		clip := scene(size[0], size[1], 2, 1)
		checkKernelsAgree(t, loadModel(t, ""), clip, withNoise(clip[1], 5, 3))
	}
	// The largest variances and errors there are, which the products and integer sums must hold.
	squares := func(phase int) video.Plane {
		return paint(maxSize, minSize, 0, func(x, y int) float64 { return float64((x + y + phase) % 2 * 255) })
	}
	checkKernelsAgree(t, loadModel(t, ""), planes{squares(0), squares(1)}, squares(0))
	checkKernelsAgree(t, loadModel(t, ""), planes{squares(0), squares(1)}, squares(1))
}

// Rows and columns take different code, but the features do not tell them apart.
func TestTransposingChangesNothing(t *testing.T) {
	model := loadModel(t, "")
	transposed := func(p video.Plane) video.Plane {
		return paint(p.Height, p.Width, 0, func(x, y int) float64 { return float64(p.Pix[x*p.Stride+y]) })
	}
	rapid.Check(t, func(r *rapid.T) {
		clip := scene(rapid.IntRange(minSize, 700).Draw(r, "width"), rapid.IntRange(minSize, 70).Draw(r, "height"), 2, 1)
		distorted := withNoise(clip[1], 6, 0)
		want, _ := mustScorer(r, model, clip, fastest).measure(1, 2, distorted)
		got, _ := mustScorer(r, model, planes{transposed(clip[0]), transposed(clip[1])}, fastest).measure(1, 2, transposed(distorted))
		require.InDeltaSlice(r, want[:], got[:], 1e-3)
	})
}

func TestLoopScoresAsTheRepeatedClipDoes(t *testing.T) {
	model := loadModel(t, "")
	for _, length := range []int{1, 2, 4} {
		clip := scene(70, 50, length, 1)
		scorer := mustScorer(t, model, clip, fastest)
		for _, frames := range []int{1, 3, 4, 5, 11} {
			var repeated, distorted planes
			for i := range frames {
				repeated, distorted = append(repeated, clip[i%length]), append(distorted, withNoise(clip[i%length], 9, i))
			}
			want, err := Compare(t.Context(), model, repeated, distorted, 1)
			require.NoError(t, err)
			for i := range slices.Backward(distorted) {
				assert.Equal(t, want.Frames[i], scorer.Score(i, frames, distorted[i]), "frame %d of %d over a clip of %d", i, frames, length)
			}
		}
	}
}

func TestMotionIsTheLesserOfBeforeAndAfter(t *testing.T) {
	var clip planes
	for _, level := range []float64{10, 20, 23, 30} {
		clip = append(clip, paint(41, 33, 0, func(int, int) float64 { return level }))
	}
	scorer := mustScorer(t, loadModel(t, ""), clip, fastest)
	for frame, want := range []float64{0, 3, 3, 7, 10, 10} {
		assert.InDelta(t, want, scorer.motion(frame, 6), 1e-6, "frame %d", frame)
	}
}

func TestMoreNoiseScoresLower(t *testing.T) {
	clip := scene(200, 120, 1, 1)
	scorer := mustScorer(t, loadModel(t, ""), clip, fastest)
	last := scorer.Score(0, 1, clip[0])
	assert.InDelta(t, 97.428, last.VMAF, 0.002, "libvmaf's score for a still picture against itself")
	assert.Equal(t, 60.0, last.PSNR)
	for _, deviation := range []float64{2, 4, 8, 16} {
		score := scorer.Score(0, 1, withNoise(clip[0], deviation, 0))
		assert.Less(t, score.VMAF, last.VMAF)
		assert.InDelta(t, 20*math.Log10(255/deviation), score.PSNR, 0.2)
		last = score
	}
}

func TestScoreDoesNotAllocate(t *testing.T) {
	clip := scene(70, 50, 8, 1)
	scorer, frame := mustScorer(t, loadModel(t, ""), clip, fastest), 0
	assert.Zero(t, testing.AllocsPerRun(7, func() {
		scorer.Score(frame, 8, clip[0])
		frame++
	}))
}

func TestCompareDoesNotDependOnJobs(t *testing.T) {
	model, original, distorted := loadModel(t, ""), scene(64, 48, 37, 1), scene(64, 48, 37, 2)
	want, err := Compare(t.Context(), model, original, distorted, 1)
	require.NoError(t, err)
	for _, jobs := range []int{2, 3, 100} {
		got, err := Compare(t.Context(), model, original, distorted, jobs)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestCompareRefuses(t *testing.T) {
	for message, clips := range map[string][2]planes{
		"the reference is 64x48 and the distorted video 48x64": {scene(64, 48, 1, 1), scene(48, 64, 1, 1)},
		"the reference has 2 frames and the distorted video 1": {scene(64, 48, 2, 1), scene(64, 48, 1, 1)},
		"from 32 to 8192 pixels, not 64x31":                    {scene(64, 31, 1, 1), scene(64, 31, 1, 1)},
		"from 32 to 8192 pixels, not 8193x32":                  {scene(8193, 32, 1, 1), scene(8193, 32, 1, 1)},
		"no frames":                                            {},
	} {
		_, err := Compare(t.Context(), loadModel(t, ""), clips[0], clips[1], 2)
		assert.ErrorContains(t, err, message)
	}
}

func TestCompareStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	clip := scene(64, 48, 2, 1)
	_, err := Compare(ctx, loadModel(t, ""), clip, clip, 2)
	assert.ErrorIs(t, err, context.Canceled)
}

// BenchmarkScore times a frame as a suite pays for it, with the clip's motion known, and motion on its own.
func BenchmarkScore(b *testing.B) {
	for _, size := range [][2]int{{1280, 720}, {1920, 1080}} {
		clip := scene(size[0], size[1], 2, 1)
		distorted := withNoise(clip[1], 4, 0)
		for _, kernels := range kernel.Supported() {
			scorer := mustScorer(b, loadModel(b, ""), clip, kernels)
			b.Run(fmt.Sprintf("%dp/%s/frame", size[1], kernels.Name), func(b *testing.B) {
				for b.Loop() {
					scorer.Score(1, 2, distorted)
				}
			})
			b.Run(fmt.Sprintf("%dp/%s/motion", size[1], kernels.Name), func(b *testing.B) {
				for b.Loop() {
					scorer.meter.between(clip[0], clip[1])
				}
			})
		}
	}
}
