package codecmodel

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"bwelab/internal/assets"
	"bwelab/internal/units"
	"bwelab/internal/video"
	"bwelab/internal/vpx"
	"bwelab/scoring/vmaf"
)

// tableVersion must change with the table's layout, the way it is measured, and the encoder's settings.
const tableVersion = 2

const (
	rungs = 9
	// The lowest rung for 720p: about what the coarsest quantiser needs. Rates grow as pixels to the 3/4.
	lowestBudget720p = 250 // bytes a frame
	// A longer clip is taken to repeat after this many frames.
	maxFrames    = 1800
	warmUpFrames = 45
	// A picture is frozen about this often, and rated at lags that grow by lagRatio.
	framesPerFreeze = 30
	lagRatio        = 3
)

// Source is what a table is measured on.
type Source struct {
	Clip *video.Clip // at FrameRate
	// Name identifies the clip's frames, for the cache.
	Name      string
	FrameRate float64
	Model     *vmaf.Model
}

// NewSource takes a clip that was opened from info, and is to be captured at frameRate.
func NewSource(file *video.Clip, info video.Info, frameRate float64, model *vmaf.Model) Source {
	name := fmt.Sprintf("%s-%dx%d-%g-%g", info.SHA256, info.Width, info.Height, info.FrameRate, frameRate)
	return Source{Clip: file.AtRate(frameRate), Name: name, FrameRate: frameRate, Model: model}
}

// Load reads the source's table from the cache. If it is not there, Load calls measuring and then measures it.
func Load(ctx context.Context, source Source, measuring func()) (*Table, error) {
	dir, err := assets.CacheDir("codec-model")
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Appendln(nil, tableVersion, source.Name, source.Model.Name(), vpx.Version()))
	path := filepath.Join(dir, fmt.Sprintf("%x.gob", key[:16]))
	if table, whole := readTable(path); whole {
		return table, nil
	}
	// Of shards that start together, one measures.
	unlock, err := assets.Lock(ctx, path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if table, whole := readTable(path); whole {
		return table, nil
	}
	measuring()
	table, err := measure(ctx, source)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(table); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data.Bytes())
	return table, renameio.WriteFile(path, append(sum[:], data.Bytes()...), 0o644, renameio.WithTempDir(dir))
}

// readTable reads a file that starts with the checksum of the rest.
func readTable(path string) (_ *Table, whole bool) {
	table := &Table{}
	data, err := os.ReadFile(path)
	return table, err == nil && len(data) > sha256.Size && sha256.Sum256(data[sha256.Size:]) == [sha256.Size]byte(data) &&
		gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(table) == nil
}

func measure(ctx context.Context, source Source) (*Table, error) {
	t := &Table{FrameRate: source.FrameRate, Frames: min(source.Clip.Len(), maxFrames), Rungs: make([]Rung, rungs)}
	// The clip loops, so a long lag comes round to just before the picture.
	t.Lags = []int{0, t.Frames / 2, t.Frames}
	for lag := 1; lag < t.Frames/2; lag *= lagRatio {
		t.Lags = append(t.Lags, lag, t.Frames-lag)
	}
	slices.Sort(t.Lags)
	t.Lags = slices.Compact(t.Lags)

	width, height := source.Clip.Size()
	lowest := lowestBudget720p * math.Pow(float64(width*height)/(1280*720), 0.75)
	keys := make([][2]keySample, rungs)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range slices.Backward(t.Rungs) { // the slowest first
		t.Rungs[i].Budget = lowest * math.Exp2(float64(i))
		group.Go(func() error {
			bench, err := newBench(source, t)
			if err != nil {
				return err
			}
			defer bench.close()
			if i == 0 {
				t.Black = bench.score(0, video.Black(width, height).Y)
			}
			keys[i], err = bench.measureRung(ctx, &t.Rungs[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, key := range keys {
		t.Rungs[i].First, t.Rungs[i].Key = t.place(key[0]), t.place(key[1])
	}
	return t, nil
}

type keySample struct {
	frame int
	Encoded
}

// place finds a key frame's level by its PSNR, which keeps rising with the rate where VMAF has flattened.
func (t *Table) place(key keySample) Key {
	psnr := func(rung int) float64 { return t.Rungs[rung].Frames[key.frame].Quality.PSNR }
	for i := range t.Rungs {
		switch {
		case psnr(i) < key.Quality.PSNR:
		case i == 0:
			return Key{key.Size, 0}
		default:
			return Key{key.Size, float64(i) - (psnr(i)-key.Quality.PSNR)/(psnr(i)-psnr(i-1))}
		}
	}
	return Key{key.Size, float64(len(t.Rungs) - 1)}
}

// bench encodes, decodes and rates the clip.
type bench struct {
	clip    *video.Clip
	table   *Table
	encoder *vpx.Encoder
	decoder *vpx.Decoder
	scorer  *vmaf.Scorer
	index   int
	picture video.Plane // the last that was decoded
}

func newBench(source Source, table *Table) (_ *bench, err error) {
	b := &bench{clip: source.Clip, table: table}
	width, height := source.Clip.Size()
	if b.encoder, err = vpx.NewEncoder(width, height, source.FrameRate); err != nil {
		return nil, err
	}
	if b.scorer, err = vmaf.NewScorer(source.Model, source.Clip); err != nil {
		return nil, err
	}
	if b.decoder, err = vpx.NewDecoder(); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *bench) close() {
	b.encoder.Close()
	b.decoder.Close()
}

// score rates a picture as that frame of a loop in mid-call.
func (b *bench) score(frame int, picture video.Plane) vmaf.Score {
	return b.scorer.Score(b.clip.Len()+frame%b.table.Frames, 3*b.clip.Len(), picture)
}

// encode passes a frame through the codec, and gives its size, or 0 if it was dropped.
func (b *bench) encode(frame int, budget float64, forceKey bool) (float64, error) {
	rate := units.Rate(budget * 8 * b.table.FrameRate)
	data, _, err := b.encoder.Encode(b.clip.Frame(frame), b.index, rate, forceKey)
	b.index++
	if err != nil || data == nil {
		return 0, err
	}
	decoded, err := b.decoder.Decode(data)
	b.picture = decoded.Y
	return float64(len(data)), err
}

// measureRung plays the end of the clip to warm up, then all of it. It returns the first and a forced key frame.
func (b *bench) measureRung(ctx context.Context, rung *Rung) (keys [2]keySample, err error) {
	frames := b.table.Frames
	parts := max(1, frames/framesPerFreeze)
	for i := -warmUpFrames; i <= frames && ctx.Err() == nil; i++ {
		frame := (i%frames + frames) % frames
		size, err := b.encode(frame, rung.Budget, i == frames)
		if err != nil {
			return keys, err
		}
		switch {
		case i == -warmUpFrames:
			keys[0] = keySample{frame, Encoded{size, b.score(frame, b.picture)}}
		case i == frames:
			keys[1] = keySample{frame, Encoded{size, b.score(frame, b.picture)}}
		case i >= 0:
			rung.Frames = append(rung.Frames, Encoded{size, b.score(frame, b.picture)})
		}
		// A part is frozen at the first frame from its middle on that was not dropped; the last key frame never is.
		for part := len(rung.Frozen); size > 0 && part < parts && i >= (2*part+1)*frames/(2*parts); part++ {
			rung.Frozen = append(rung.Frozen, b.freeze(frame))
		}
	}
	fillDrops(rung)
	return keys, ctx.Err()
}

func (b *bench) freeze(frame int) []vmaf.Score {
	fresh := b.score(frame, b.picture)
	changes := make([]vmaf.Score, len(b.table.Lags))
	for i := 1; i < len(changes)-1; i++ {
		score := b.score(frame+b.table.Lags[i], b.picture)
		changes[i] = vmaf.Score{VMAF: score.VMAF - fresh.VMAF, PSNR: score.PSNR - fresh.PSNR}
	}
	return changes
}

// fillDrops gives a dropped frame the result of the next that was encoded. The model drops frames by itself.
func fillDrops(rung *Rung) {
	var next Encoded
	for range 2 { // the second pass brings the clip's start round to its end
		for i, frame := range slices.Backward(rung.Frames) {
			if frame.Size > 0 {
				next = frame
			} else if next.Size > 0 {
				rung.Frames[i] = next
			}
		}
	}
	// Of a very short clip, none may have been.
	for i := range rung.Frames {
		rung.Frames[i].Size = cmp.Or(rung.Frames[i].Size, rung.Budget)
	}
}
