package vmaf

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/internal/reference"
	_ "bwelab/internal/seeded"
	"bwelab/scoring/vmaf/internal/regression"
)

func TestBuiltinModelFollowsThePublishedOne(t *testing.T) {
	ours, published := loadModel(t, "").regression, loadModel(t, reference.Path(t, "assets/vmaf/vmaf_v0.6.1.json")).regression
	butForTerms := *ours
	butForTerms.Terms = published.Terms
	require.Equal(t, published, &butForTerms)
	assert.Less(t, ours.Distance(published), 0.01)

	ours.Clip, published.Clip = nil, nil // most random features would score 0 or 100
	rapid.Check(t, func(t *rapid.T) {
		var features regression.Features
		for i := range features {
			features[i] = rapid.Float64Range(0, 3).Draw(t, "feature")
		}
		features[regression.Motion] *= 85
		require.InDelta(t, published.Predict(features), ours.Predict(features), 0.01)
	})
}

func TestLoadModelNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	_, err := LoadModel(path)
	assert.ErrorIs(t, err, os.ErrNotExist)
	for message, content := range map[string][]byte{
		": not a VMAF model in JSON: line 3":          []byte("{\n\n,"),
		": not a VMAF model: it is larger than 4 MiB": make([]byte, maxModelBytes+1),
	} {
		require.NoError(t, os.WriteFile(path, content, 0o644))
		_, err := LoadModel(path)
		assert.ErrorContains(t, err, path+message)
	}
}

func TestModelNameChangesWithItsContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, os.WriteFile(path, builtin, 0o644))
	before := loadModel(t, path).Name()
	require.NoError(t, os.WriteFile(path, append([]byte(" "), builtin...), 0o644))
	assert.NotEqual(t, before, loadModel(t, path).Name())
}
