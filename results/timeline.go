package results

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// TimelineFile is the gzipped JSON of a Timeline, in a call's folder. A failed call has none.
const TimelineFile = "timeline.json.gz"

// Timeline is a call over time, small enough that a report can hold thousands. The first six series have one value
// for each step; -1 marks a step in which there was nothing to measure.
type Timeline struct {
	StepMs       int       `json:"step_ms"`
	CapacityKbps []int     `json:"capacity_kbps"`
	EstimateKbps []int     `json:"estimate_kbps"`     // the target in force at the end of the step
	SentKbps     []int     `json:"sent_kbps"`         // everything, padding included
	ReceivedKbps []int     `json:"received_kbps"`     // likewise
	QueueDelayMs []int     `json:"queue_delay_ms"`    // the most among the media packets sent in the step
	LossPercent  []int     `json:"loss_percent"`      // of the media packets sent in the step, rounded up
	FramesPerSec float64   `json:"frames_per_second"` // as captured
	VMAF         []float64 `json:"vmaf"`              // one for each tick of the frame clock, to a tenth
	FreezesMs    [][2]int  `json:"freezes_ms"`        // start and end
	// Flows has the timeline of each flow, if several shared the link. The series above are then those of the first
	// flow under test.
	Flows []Timeline `json:"flows,omitempty"`
	Name  string     `json:"name,omitempty"` // of a flow
}

// Encode writes the timeline as JSON.
func (t *Timeline) Encode(w io.Writer) error { return json.NewEncoder(w).Encode(t) }

// ReadTimeline reads the timeline in a call's folder.
func ReadTimeline(dir string) (*Timeline, error) {
	var timeline Timeline
	_, err := readTimeline(dir, func(text []byte) error { return json.Unmarshal(text, &timeline) })
	return &timeline, err
}

// ReadGzippedTimeline gives the file as it is, having checked that it is whole.
func ReadGzippedTimeline(dir string) ([]byte, error) {
	return readTimeline(dir, func([]byte) error { return nil })
}

func readTimeline(dir string, parse func(text []byte) error) (gzipped []byte, err error) {
	path := filepath.Join(dir, TimelineFile)
	if gzipped, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	if text, err := gunzip(gzipped); err != nil || parse(text) != nil {
		return nil, fmt.Errorf("%s is damaged: %s", path, runAgain)
	}
	return gzipped, nil
}

// A decompressor takes longer to make than a timeline takes to read.
var decompressors = sync.Pool{New: func() any { return new(gzip.Reader) }}

func gunzip(data []byte) ([]byte, error) {
	decompressor := decompressors.Get().(*gzip.Reader)
	defer decompressors.Put(decompressor)
	if err := decompressor.Reset(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	return io.ReadAll(decompressor)
}
