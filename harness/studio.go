package harness

import (
	"context"

	"bwelab/harness/call"
	"bwelab/harness/codecmodel"
	"bwelab/internal/video"
	"bwelab/record"
	"bwelab/scenarios"
	"bwelab/scoring/vmaf"
)

// codec makes a call's video, and rates afterwards what was shown of it.
type codec interface {
	call.Encoder
	// show is the call's screen.
	show(frame int, data []byte) error
	// rate sets the quality of every frame, and calls step as it goes.
	rate(call *record.Call, step func()) error
	close()
}

// studio keeps a clip, and what has been worked out from it, from one call of a worker to the next.
type studio struct {
	key    studioKey
	file   *video.Clip
	source codecmodel.Source
	scorer *vmaf.Scorer      // once a call has needed it
	table  *codecmodel.Table // likewise
}

type studioKey struct {
	video     video.Info
	frameRate float64
	vmafModel string
}

func studioKeyOf(c *scenarios.Call) studioKey {
	return studioKey{c.Video, c.FrameRate, c.Scoring.VMAFModel}
}

// open gives the codec for a call whose record goes to dir.
func (s *studio) open(c *scenarios.Call, dir string) (_ codec, err error) {
	if c.Codec == scenarios.Model {
		table, err := s.loadTable(context.Background(), studioKeyOf(c), func() {})
		return modelCodec{codecmodel.NewEncoder(table)}, err
	}
	if err := s.load(studioKeyOf(c)); err != nil {
		return nil, err
	}
	if s.scorer == nil {
		if s.scorer, err = vmaf.NewScorer(s.source.Model, s.source.Clip); err != nil {
			return nil, err
		}
	}
	return newVP8Codec(s.source.Clip, s.scorer, c, dir)
}

func (s *studio) loadTable(ctx context.Context, key studioKey, measuring func()) (_ *codecmodel.Table, err error) {
	if err = s.load(key); err == nil && s.table == nil {
		s.table, err = codecmodel.Load(ctx, s.source, measuring)
	}
	return s.table, err
}

func (s *studio) load(key studioKey) error {
	if s.file != nil && s.key == key {
		return nil
	}
	s.close()
	model, err := vmaf.LoadModel(key.vmafModel)
	if err != nil {
		return err
	}
	file, err := video.Open(key.video)
	if err != nil {
		return err
	}
	*s = studio{key: key, file: file, source: codecmodel.NewSource(file, key.video, key.frameRate, model)}
	return nil
}

func (s *studio) close() {
	if s.file != nil {
		s.file.Close()
	}
	*s = studio{}
}
