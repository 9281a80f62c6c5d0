package video

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/internal/reference"
	_ "bwelab/internal/seeded"
)

func TestWrittenY4MReadsBackAndNoCutPassesForWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 9).Draw(t, "width"), rapid.IntRange(1, 9).Draw(t, "height")
		rate := rapid.SampledFrom([]float64{30, 30000.0 / 1001, 12.5, 0.25, 1000}).Draw(t, "rate")
		size := frameBytes(width, height)
		var frames []Frame
		for _, pix := range rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), size, size), 1, 4).Draw(t, "frames") {
			frames = append(frames, frameOf(pix, width, height))
		}
		data := y4mOf(t, rate, frames...)
		parsed, err := parseY4M(data)
		require.NoError(t, err)
		clip := Clip{layout: parsed, data: data}
		require.Equal(t, rate, clip.FrameRate())
		require.Len(t, frames, clip.Len())
		for i, frame := range frames {
			require.Equal(t, frame, clip.Frame(i))
		}
		// y4m has no count of frames, so only a cut between two cannot be seen.
		if cut := rapid.IntRange(1, len(data)).Draw(t, "cut"); cut%(size+len("FRAME\n")) != 0 {
			_, err = parseY4M(data[:len(data)-cut])
			require.Error(t, err)
		}
	})
}

func TestY4MAsOtherProgramsWriteIt(t *testing.T) {
	for _, text := range []string{
		"YUV4MPEG2 W2 H2 F25:1\nFRAME\nabcdef",
		"YUV4MPEG2 C420mpeg2 H2 W2 F50:2 It A0:0 XYSCSS=420MPEG2 XCOLORRANGE=FULL\nFRAME\nabcdef",
		"YUV4MPEG2  W2 H2 F25:1 C420 \nFRAME Itpp Xnote\nabcdef",
	} {
		clip := mustRead(t, Source{Path: save(t, "no extension", []byte(text))})
		requireFrames(t, []Frame{frameOf([]byte("abcdef"), 2, 2)}, clip)
		assert.Equal(t, 25.0, clip.FrameRate())
	}
}

func TestY4MFromFFmpeg(t *testing.T) {
	clip := mustRead(t, Source{Path: reference.Path(t, "golden/vmaf/odd-reference.y4m")})
	assert.Equal(t, []int{4, 350, 198, 175, 99}, []int{clip.Len(), clip.Luma(3).Width, clip.Luma(3).Height, clip.Frame(3).V.Width, clip.Frame(3).V.Height})
}

var badY4M = map[string]string{
	"YUV4MPEG2 W2 H2 F25:1\nFRAME\nabcdefFRAME\nabc":             "truncated: frame 2 has 3 of its 6 bytes",
	"YUV4MPEG2 W2 H2 F25:1\nFRAME\nabcdefFRA":                    "truncated: frame 2",
	"YUV4MPEG2 W2 H2 F25:1\nFRAME\nabcdefghijklFRAME\n":          "frame 2, at byte 34, does not start with FRAME",
	"YUV4MPEG2 W2 H2 F25:1\nFRAME\nabcdef\n":                     "does not start with FRAME",
	"YUV4MPEG2 W2 H2 F25:1\n":                                    "no frames",
	"YUV4MPEG2 W2 H2 F25:1 C420p10\nFRAME\nabcdefghijkl":         `"420p10", not 8-bit 4:2:0; convert it with: ffmpeg`,
	"YUV4MPEG2 W2 H2 F25:1 C444\nFRAME\nabcdefghijkl":            `"444", not 8-bit 4:2:0`,
	"YUV4MPEG2 W2 H2 F25:1 Cmono\nFRAME\nabcd":                   `"mono"`,
	"YUV4MPEG2 W2 F25:1\nFRAME\nabcdef":                          "size 2x0",
	"YUV4MPEG2 W-2 H2\nFRAME\nabcdef":                            "size -2x2",
	"YUV4MPEG2 W4294967296 H4294967296\nFRAME\n":                 "8192x8192",
	"YUV4MPEG2 W2 H2 F25\nFRAME\nabcdef":                         `bad field "F25"`,
	"YUV4MPEG2 W2 H2 F25:0\nFRAME\nabcdef":                       "frame rate +Inf",
	"YUV4MPEG2 W2 H2":                                            "truncated",
	"version https://git-lfs.github.com/spec/v1\noid sha256:0\n": "not y4m",
	"": "empty",
}

func TestBadY4MIsRefusedWithItsCause(t *testing.T) {
	for text, want := range badY4M {
		path := save(t, "bad.Y4M", []byte(text))
		_, err := Read(Source{Path: path})
		require.ErrorContains(t, err, want, "%q", text)
		assert.True(t, strings.HasPrefix(err.Error(), path+": "), err)
		_, err = Prepare(Source{Path: path})
		require.ErrorContains(t, err, want, "%q", text)
	}
	_, err := parseY4M(append([]byte("YUV4MPEG2 W1 H1\n"), bytes.Repeat([]byte("FRAME\nabc"), maxFrames+1)...))
	assert.ErrorIs(t, err, errTooManyFrames)
}

func TestWriterRefusesAnotherSize(t *testing.T) {
	assert.ErrorContains(t, NewWriter(io.Discard, 4, 4, 30).Write(Black(2, 2)), "a 2x2 frame in a 4x4 video")
}

func FuzzY4M(f *testing.F) {
	f.Add(y4mOf(f, 30, Black(3, 3), Black(3, 3)))
	for text := range badY4M {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := parseY4M(data)
		if err != nil {
			return
		}
		clip := Clip{layout: parsed, data: data}
		require.True(t, bytes.HasSuffix(data, rawOf(clip.Frame(clip.Len()-1))), "every byte is accounted for")
	})
}
