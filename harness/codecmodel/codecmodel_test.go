package codecmodel

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/internal/units"
	"bwelab/internal/video"
	"bwelab/record"
	"bwelab/scoring/vmaf"
)

func smallSource(t *testing.T) Source {
	t.Helper()
	t.Setenv("BWELAB_CACHE", t.TempDir())
	clip, err := video.Read(video.Source{Builtin: "meeting-small"})
	require.NoError(t, err)
	t.Cleanup(func() { clip.Close() })
	model, err := vmaf.LoadModel("")
	require.NoError(t, err)
	return Source{Clip: clip, FrameRate: 30, Model: model}
}

// The model's constants were fitted on another clip.
func TestModelFollowsTheRealEncoder(t *testing.T) {
	source := smallSource(t)
	table, err := Load(t.Context(), source, func() {})
	require.NoError(t, err)
	bench, err := newBench(source, table)
	require.NoError(t, err)
	defer bench.close()

	const stepFrames, freezeFrom, keyAt = 90, 200, 260
	steps := []units.Rate{100e3, 600e3, 250e3, 250e3, 40e3, 1200e3}
	model, call := NewEncoder(table), &record.Call{}
	realBytes, modelBytes, realVMAF := make([]float64, len(steps)), make([]float64, len(steps)), make([]float64, len(steps))
	var screen video.Plane
	for frame := range len(steps) * stepFrames {
		step, reaches := frame/stepFrames, frame < freezeFrom || frame >= keyAt
		size, err := bench.encode(frame%table.Frames, float64(steps[step])/8/30, frame == keyAt)
		require.NoError(t, err)
		if reaches {
			screen.CopyFrom(bench.picture)
		}
		realBytes[step] += size
		realVMAF[step] += bench.score(frame, screen).VMAF / stepFrames

		data, err := model.Encode(frame, steps[step], frame == keyAt)
		require.NoError(t, err)
		require.Equal(t, frame == 0 || frame == keyAt, len(data) > 0 && data[0]&1 == 0, "key frames come on request")
		modelBytes[step] += float64(len(data))
		call.Frames = append(call.Frames, record.Frame{OnTime: reaches && data != nil})
	}
	model.Rate(call)
	modelVMAF := make([]float64, len(steps))
	for i, frame := range call.Frames {
		modelVMAF[i/stepFrames] += frame.VMAF / stepFrames
	}
	t.Logf("bytes %.0f and %.0f; VMAF %.1f and %.1f", realBytes, modelBytes, realVMAF, modelVMAF)
	assert.InEpsilonSlice(t, realBytes, modelBytes, 0.15)
	assert.InDeltaSlice(t, realVMAF, modelVMAF, 3)
	assert.Less(t, modelVMAF[2], modelVMAF[3]-10, "the freeze costs")

	t.Run("the table is measured once, and again if it is damaged", func(t *testing.T) {
		again, err := Load(t.Context(), source, func() { t.Error("measured twice") })
		require.NoError(t, err)
		assert.Equal(t, table, again)

		paths, err := filepath.Glob(filepath.Join(os.Getenv("BWELAB_CACHE"), "codec-model", "*.gob"))
		require.NoError(t, err)
		require.NoError(t, os.Truncate(paths[0], 1000))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err = Load(ctx, source, cancel)
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestARungThatDropsEveryFrameStillHasSizes(t *testing.T) {
	frozen := Encoded{Quality: vmaf.Score{VMAF: 50, PSNR: 30}}
	rung := Rung{Budget: 10, Frames: []Encoded{frozen, frozen}}
	fillDrops(&rung)
	frozen.Size = 10
	assert.Equal(t, []Encoded{frozen, frozen}, rung.Frames)
}
