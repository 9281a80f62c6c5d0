package video

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func sumOf(t testing.TB, path string) string { return fmt.Sprintf("%x", sha256.Sum256(load(t, path))) }

// prepareAndOpen goes the way of a suite: the Info reaches a worker as JSON.
func prepareAndOpen(t testing.TB, source Source) (Info, *Clip) {
	info, err := Prepare(source)
	require.NoError(t, err)
	text, err := json.Marshal(info)
	require.NoError(t, err)
	var received Info
	require.NoError(t, json.Unmarshal(text, &received))
	clip, err := Open(received)
	require.NoError(t, err)
	t.Cleanup(func() { clip.Close() })
	return info, clip
}

func TestY4MAndRawAreMappedInPlace(t *testing.T) {
	cache := useCache(t)
	for _, path := range []string{save(t, "a.y4m", y4mOf(t, 60, scene()...)), save(t, "a_320x180_60.yuv", rawOf(scene()...))} {
		t.Chdir(filepath.Dir(path))
		info, clip := prepareAndOpen(t, Source{Path: filepath.Base(path)})
		assert.Equal(t, Info{Path: path, Raw: info.Raw, Width: 320, Height: 180, Frames: 24, FrameRate: 60, SHA256: sumOf(t, path), Modified: info.Modified}, info)
		requireFrames(t, scene(), clip)

		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		_, err := Open(info)
		assert.ErrorContains(t, err, "has changed")
	}
	assert.NoDirExists(t, cache)
}

func TestWhatIsNoVideoFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	pipe, missing := filepath.Join(dir, "pipe.y4m"), filepath.Join(dir, "missing.y4m")
	require.NoError(t, unix.Mkfifo(pipe, 0o600))
	for source, want := range map[Source]string{
		{Path: dir}:         dir + ": not a regular file",
		{Path: pipe}:        pipe + ": not a regular file",
		{Path: missing}:     missing + ": no such file or directory",
		{Builtin: "meetin"}: "builtin:meetin: no such clip; there are builtin:meeting, builtin:meeting-small",
	} {
		_, err := Read(source)
		assert.EqualError(t, err, want)
	}
	_, err := Prepare(Source{Path: save(t, "a.y4m", []byte("YUV4MPEG2 W2 H2 F0:0\nFRAME\nabcdef"))})
	assert.ErrorContains(t, err, "no frame rate")
}

func TestABuiltinIsTheSameEveryTime(t *testing.T) {
	var sums []string
	for range 2 {
		useCache(t)
		info, clip := prepareAndOpen(t, Source{Builtin: "meeting-small"})
		assert.Equal(t, Info{Path: info.Path, Width: 320, Height: 180, Frames: clip.Len(), FrameRate: 30, SHA256: sumOf(t, info.Path), Modified: info.Modified}, info)
		sums = append(sums, info.SHA256)
	}
	assert.Equal(t, sums[0], sums[1])
}

func TestTheCacheFillsOnceAndMendsItself(t *testing.T) {
	dir := useCache(t)
	data := y4mOf(t, 30, scene()...)
	var fills atomic.Int32
	fill := func(out *os.File) (string, error) {
		fills.Add(1)
		_, err := out.Write(data)
		return "sum", err
	}

	_, err := cached("clip", func(out *os.File) (string, error) {
		_, err := out.Write(data)
		return "", errors.Join(err, errors.New("interrupted"))
	})
	require.EqualError(t, err, "interrupted")
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	assert.Equal(t, []string{filepath.Join(dir, "clip.y4m.lock")}, left)

	check := func() {
		info, err := cached("clip", fill)
		assert.NoError(t, err)
		assert.Equal(t, []any{testFrames, "sum"}, []any{info.Frames, info.SHA256})
	}
	var all sync.WaitGroup
	for range 8 {
		all.Go(check)
	}
	all.Wait()
	assert.EqualValues(t, 1, fills.Load())

	for _, length := range []int{len(data) - 1, len(y4mOf(t, 30, scene()[:3]...)), 0} {
		require.NoError(t, os.Truncate(filepath.Join(dir, "clip.y4m"), int64(length)))
		check()
	}
	assert.EqualValues(t, 4, fills.Load())

	sameLength := append([]byte{}, data...)
	sameLength[len(data)-1] ^= 1
	require.NoError(t, os.WriteFile(filepath.Join(dir, "clip.y4m"), sameLength, 0o644))
	check()
	assert.EqualValues(t, 5, fills.Load())
}

func BenchmarkPrepareBuiltin(b *testing.B) {
	for _, builtin := range Builtins() {
		b.Run(builtin.Name, func(b *testing.B) {
			dir := useCache(b)
			for b.Loop() {
				_, err := Prepare(Source{Builtin: builtin.Name})
				require.NoError(b, errors.Join(err, os.RemoveAll(dir)))
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	useCache(b)
	info, err := Prepare(Source{Builtin: "meeting"})
	require.NoError(b, err)
	for b.Loop() {
		clip, err := Read(Source{Path: info.Path})
		require.NoError(b, errors.Join(err, clip.Close()))
	}
}
