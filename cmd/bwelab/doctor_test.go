package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDoctorSaysWhatAMissingProgramIsFor(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	ffmpeg := programCheck("ffmpeg", "read video")
	_, err := ffmpeg.run()
	require.EqualError(t, err, "install it to read video")
	require.False(t, ffmpeg.needed)

	path := filepath.Join(folder, "ffmpeg")
	require.NoError(t, os.WriteFile(path, nil, 0o700))
	found, err := ffmpeg.run()
	require.NoError(t, err)
	require.Equal(t, path, found)
}
