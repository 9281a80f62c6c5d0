package kernel

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
)

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, value := range x {
		wide[i] = float64(value)
	}
	return wide
}

func everyLoop[T Float](v [4][]T) {
	Mix(v[0], 0.25, v[1], -0.5)
	Rectify(v[0], v[2], 0.01)
	Tanh(v[2])
	Sigmoid(v[3])
	Adam(v[0], v[1], v[2], v[3], 1e-6, 3)
}

func TestGeneratedLoopsAgreeWithFloat64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 40).Draw(t, "n")
		var narrow [4][]float32
		var wide [4][]float64
		for i := range narrow {
			narrow[i] = rapid.SliceOfN(rapid.Float32Range(-12, 12), n, n).Draw(t, "values")
			wide[i] = widen(narrow[i])
		}
		everyLoop(narrow)
		everyLoop(wide)
		for i := range narrow {
			require.InDeltaSlice(t, wide[i], widen(narrow[i]), 5e-6)
		}
	})
}

func TestTanhOverItsWholeRange(t *testing.T) {
	x := make([]float32, 4096)
	for i := range x {
		x[i] = float32(i-2048) / 128
	}
	x[0] = float32(math.NaN())
	before := widen(x)
	Tanh(x)
	require.True(t, math.IsNaN(float64(x[0])), "a run that diverges must show it")
	for i := 1; i < len(x); i++ {
		require.InDelta(t, math.Tanh(before[i]), x[i], 1e-6)
		require.LessOrEqual(t, math.Abs(float64(x[i])), 1.0)
	}
}

func TestAdamFollowsThePaper(t *testing.T) {
	weights, mean, square := make([]float32, 9), make([]float32, 9), make([]float32, 9)
	var w, m, v float64
	for step, g := range []float64{0.5, -2, 1e-3, 0} {
		gradient := make([]float32, 9)
		gradient[0], gradient[8] = float32(g), float32(g)
		Adam(weights, gradient, mean, square, 0.1, step+1)
		m, v = 0.9*m+0.1*g, 0.999*v+0.001*g*g
		w -= 0.1 * m / (1 - math.Pow(0.9, float64(step+1))) / (math.Sqrt(v/(1-math.Pow(0.999, float64(step+1)))) + 1e-8)
		require.InDeltaSlice(t, []float64{w, 0, 0, 0, 0, 0, 0, 0, w}, widen(weights), 1e-6)
		require.Equal(t, make([]float32, 9), gradient)
	}
}
