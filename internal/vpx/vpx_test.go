package vpx

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
	"bwelab/internal/video"
)

const fps = 30

// childVariable marks a second process of this test, which shares the first one's cache.
const childVariable = "BWELAB_VPX_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		cache, err := os.MkdirTemp("", "vpx-test")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(cache)
		os.Setenv("BWELAB_CACHE", cache)
	}
	m.Run()
}

func openClip(t testing.TB, source video.Source) *video.Clip {
	clip, err := video.Read(source)
	require.NoError(t, err)
	t.Cleanup(func() { clip.Close() })
	return clip.AtRate(fps)
}

func meeting(t testing.TB) *video.Clip { return openClip(t, video.Source{Builtin: "meeting"}) }

func smallMeeting(t testing.TB) *video.Clip {
	return openClip(t, video.Source{Builtin: "meeting-small"})
}

func newCodec(t testing.TB, clip *video.Clip) (*Encoder, *Decoder) {
	width, height := clip.Size()
	encoder, err := NewEncoder(width, height, fps)
	require.NoError(t, err)
	t.Cleanup(encoder.Close)
	decoder, err := NewDecoder()
	require.NoError(t, err)
	t.Cleanup(decoder.Close)
	return encoder, decoder
}

// camera feeds a looping clip to an encoder.
type camera struct {
	t       testing.TB
	clip    *video.Clip
	encoder *Encoder
	index   int
}

func newCamera(t testing.TB, clip *video.Clip) *camera {
	encoder, _ := newCodec(t, clip)
	return &camera{t: t, clip: clip, encoder: encoder}
}

func (c *camera) next(target units.Rate, forceKey bool) ([]byte, bool) {
	data, key, err := c.encoder.Encode(c.clip.Frame(c.index%c.clip.Len()), c.index, target, forceKey)
	assert.NoError(c.t, err)
	c.index++
	return data, key
}

// run gives the rate achieved over some seconds.
func (c *camera) run(target units.Rate, seconds int) units.Rate {
	var sent units.Bytes
	for range seconds * fps {
		data, _ := c.next(target, false)
		sent += units.Bytes(len(data))
	}
	return sent.Over(time.Duration(seconds) * time.Second)
}

func psnr(a, b video.Plane) float64 {
	var sum float64
	for y := range a.Height {
		for x, sample := range a.Row(y) {
			difference := float64(sample) - float64(b.Row(y)[x])
			sum += difference * difference
		}
	}
	return 10 * math.Log10(255*255*float64(a.Width*a.Height)/sum)
}

func TestRateFollowsTheTargetUpAndDown(t *testing.T) {
	camera := newCamera(t, smallMeeting(t))
	for _, kbps := range []units.Rate{100, 400, 60, 250, 30, 150} {
		camera.run(kbps*units.Kbps, 2)
		assert.InEpsilon(t, float64(kbps), camera.run(kbps*units.Kbps, 3).Kbps(), 0.15)
	}
}

func TestRateHoldsAtTheExtremes(t *testing.T) {
	camera := newCamera(t, smallMeeting(t))
	camera.run(10*units.Kbps, 4)
	assert.InDelta(t, 10, camera.run(10*units.Kbps, 6).Kbps(), 2, "frames are dropped to hold a rate that the quantiser cannot")
	camera.run(100*units.Mbps, 1)
	assert.Greater(t, camera.run(100*units.Mbps, 1), 400*units.Kbps)
	camera.run(50*units.Kbps, 2)
	assert.InEpsilon(t, 50, camera.run(50*units.Kbps, 3).Kbps(), 0.15)
}

func TestTheFirstFrameIsSizedByTheFirstTarget(t *testing.T) {
	clip := smallMeeting(t)
	low, _ := newCamera(t, clip).next(100*units.Kbps, false)
	high, _ := newCamera(t, clip).next(2*units.Mbps, false)
	assert.Greater(t, len(high), 3*len(low))
}

func TestNoBurstFollowsSkippedFrames(t *testing.T) {
	const target = 100 * units.Kbps
	camera := newCamera(t, smallMeeting(t))
	camera.run(target, 3)
	camera.index += 78 * fps
	assert.InEpsilon(t, target.Kbps(), camera.run(target, 1).Kbps(), 0.25)
}

func TestKeyFramesComeOnlyOnRequest(t *testing.T) {
	clip := smallMeeting(t)
	encoder, _ := newCodec(t, clip)
	black := video.Black(clip.Size())
	for i := range 400 {
		frame := clip.Frame(i % clip.Len())
		if i/50%2 == 1 {
			frame = black // a cut, where an encoder would choose a key frame
		}
		_, key, err := encoder.Encode(frame, i, 200*units.Kbps, i == 333)
		require.NoError(t, err)
		require.Equal(t, i == 0 || i == 333, key, "frame %d", i)
	}
}

func TestAForcedKeyFrameIsNeverDropped(t *testing.T) {
	clip := smallMeeting(t)
	camera := newCamera(t, clip)
	dropped := 0
	for i := range 120 {
		forceKey := i%7 == 0 || i%7 == 1
		data, key := camera.next(units.Rate(i%2)*10*units.Kbps, forceKey)
		require.Equal(t, forceKey, key, "frame %d", i)
		if data == nil {
			dropped++
		}
		if forceKey {
			_, fresh := newCodec(t, clip)
			frame, err := fresh.Decode(data)
			require.NoError(t, err)
			require.Greater(t, psnr(clip.Luma(i), frame.Y), 24.0)
		}
	}
	assert.Greater(t, dropped, 60, "the encoder was dropping what it could")
}

func TestAnySizeAndStrideSurvives(t *testing.T) {
	source := smallMeeting(t).Frame(0)
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 70).Draw(t, "width"), rapid.IntRange(1, 70).Draw(t, "height")
		frame := source // its top left corner, with the whole frame's strides
		frame.Y.Width, frame.Y.Height = width, height
		frame.U.Width, frame.U.Height = (width+1)/2, (height+1)/2
		frame.V.Width, frame.V.Height = (width+1)/2, (height+1)/2
		encoder, err := NewEncoder(width, height, fps)
		require.NoError(t, err)
		defer encoder.Close()
		decoder, err := NewDecoder()
		require.NoError(t, err)
		defer decoder.Close()
		for i := range 2 {
			data, _, err := encoder.Encode(frame, i, 100*units.Mbps, false)
			require.NoError(t, err)
			decoded, err := decoder.Decode(data)
			require.NoError(t, err)
			for _, pair := range [][2]video.Plane{{frame.Y, decoded.Y}, {frame.U, decoded.U}, {frame.V, decoded.V}} {
				require.Equal(t, [2]int{pair[0].Width, pair[0].Height}, [2]int{pair[1].Width, pair[1].Height})
				require.Greater(t, psnr(pair[0], pair[1]), 33.0)
			}
		}
	})
}

// digest is the checksum of a call with changing rates, skipped frames and key frames.
func digest(t testing.TB, clip *video.Clip, frames int) string {
	camera, hash := newCamera(t, clip), sha256.New()
	for i := range frames {
		camera.index += i % 11 / 10
		data, _ := camera.next(units.Rate(20+i*37%500)*units.Kbps, i%50 == 49)
		fmt.Fprintf(hash, "%d:%s", len(data), data)
	}
	return fmt.Sprintf("digest %x", hash.Sum(nil))
}

func TestOutputRepeatsAcrossProcessesAndUnderLoad(t *testing.T) {
	clip := smallMeeting(t)
	want := digest(t, clip, 100)
	if os.Getenv(childVariable) != "" {
		fmt.Println(want)
		return
	}
	var all sync.WaitGroup
	for i := range 3 {
		all.Go(func() { assert.Equal(t, want, digest(t, clip, 100)) })
		all.Go(func() {
			child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			// glibc then fills new memory with other bytes in each child.
			child.Env = append(os.Environ(), childVariable+"=1", fmt.Sprint("MALLOC_PERTURB_=", 1+80*i))
			out, err := child.CombinedOutput()
			assert.NoError(t, err)
			assert.Contains(t, string(out), want)
		})
	}
	all.Wait()
}

func TestBadInputIsAnError(t *testing.T) {
	_, err := NewEncoder(0, 10, fps)
	assert.ErrorContains(t, err, "0x10")
	_, err = NewEncoder(16, 16, math.NaN())
	assert.ErrorContains(t, err, "frames a second")

	clip := smallMeeting(t)
	encoder, decoder := newCodec(t, clip)
	_, _, err = encoder.Encode(video.Black(16, 16), 0, units.Mbps, false)
	assert.ErrorContains(t, err, "not 320x180")
	_, _, err = encoder.Encode(clip.Frame(0), 0, units.Rate(math.NaN()), false)
	assert.ErrorContains(t, err, "not a number")
	key, _, err := encoder.Encode(clip.Frame(0), 0, units.Mbps, false)
	require.NoError(t, err)
	delta, _, err := encoder.Encode(clip.Frame(1), 1, units.Mbps, false)
	require.NoError(t, err)
	_, _, err = encoder.Encode(clip.Frame(1), 1, units.Mbps, false)
	assert.ErrorContains(t, err, "out of order")

	for name, data := range map[string][]byte{"empty": nil, "delta first": delta, "cut short": key[:20], "text": []byte("not a frame at all")} {
		_, fresh := newCodec(t, clip)
		_, err = fresh.Decode(data)
		assert.Error(t, err, name)
	}
	_, err = decoder.Decode(delta)
	require.Error(t, err)
	_, err = decoder.Decode(key)
	assert.NoError(t, err, "a key frame recovers")
}

func TestVersion(t *testing.T) {
	assert.Regexp(t, `^v\d+\.\d+`, Version())
}

func BenchmarkEncode(b *testing.B) {
	camera := newCamera(b, fourPeople(b))
	for b.Loop() {
		camera.next(2500*units.Kbps, false)
	}
}

func BenchmarkDecode(b *testing.B) {
	clip := fourPeople(b)
	camera := newCamera(b, clip)
	var frames [][]byte
	for range clip.Len() {
		if data, _ := camera.next(2500*units.Kbps, false); data != nil {
			frames = append(frames, data)
		}
	}
	_, decoder := newCodec(b, clip)
	for i := 0; b.Loop(); i++ {
		_, err := decoder.Decode(frames[i%len(frames)])
		require.NoError(b, err)
	}
}
