package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"bwelab/report/chart"
	"bwelab/results"
)

const (
	// embedLimit is how many bytes of timelines the page holds itself. Base64 makes them a third larger.
	embedLimit = 12 << 20
	// bundleSize is roughly how many bytes of timelines go in one file beside a larger report.
	bundleSize   = 1 << 20
	timelinesDir = "report-timelines"
)

// bundles holds calls' timelines as they are on disk, gzipped. The browser inflates the few that it shows.
type bundles struct {
	files [][][]byte
	last  int // bytes in the last file
	total int
}

// add returns the bundle and the place in it, or nil if the call has no timeline.
func (b *bundles) add(c *call) ([]int, error) {
	data, err := results.ReadGzippedTimeline(c.dir())
	if errors.Is(err, fs.ErrNotExist) { // results are often passed on without calls/
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if len(b.files) == 0 || b.last >= bundleSize {
		b.files, b.last = append(b.files, nil), 0
	}
	i := len(b.files) - 1
	b.files[i] = append(b.files[i], data)
	b.last, b.total = b.last+len(data), b.total+len(data)
	return []int{i, len(b.files[i]) - 1}, nil
}

// place returns the bundles to embed in the page, or else adds them to files as scripts: a page opened from disk
// may load scripts beside it, but no data.
func (b *bundles) place(files fileSet) [][][]byte {
	if b.total <= embedLimit {
		return b.files
	}
	for i, bundle := range b.files {
		text, _ := json.Marshal(bundle) // byte slices always marshal
		files[fmt.Sprintf("%s/%d.js", timelinesDir, i)] = fmt.Appendf(nil, "bundleLoaded(%d,%s)\n", i, text)
	}
	return nil
}

// timelineFigure draws the first repeat of a trace for a paper. It is nil if the group has no scored call on it.
func (c *Comparison) timelineFigure(g *Group, trace string) (*figure, error) {
	first := slices.IndexFunc(g.slots, func(s slot) bool { return s.trace == trace })
	if first < 0 {
		return nil, nil
	}
	standings := slices.DeleteFunc(inSuiteOrder(g.Standings), func(s *Standing) bool { return !s.calls[first].scored() })
	if len(standings) == 0 {
		return nil, nil
	}
	f := &figure{name: "timeline-" + fileName(trace), title: "Timeline of " + trace,
		caption: "The estimates against the capacity, and what followed from them.", data: dataHeader("series", "time_s", "value")}
	panels := []chart.Panel{{Y: chart.Axis{Label: "Estimate (Mbit/s)"}}, {Y: chart.Axis{Label: "Queuing (ms)"}},
		{Y: chart.Axis{Label: "VMAF" + map[bool]string{true: " (est.)"}[qualityNote(standings, results.VMAF) != ""]}}}
	for _, s := range standings {
		t, err := results.ReadTimeline(s.calls[first].dir())
		if err != nil {
			return nil, err
		}
		if t.StepMs <= 0 || t.FramesPerSec <= 0 || len(t.EstimateKbps) == 0 {
			return nil, fmt.Errorf("the timeline in %s is empty", s.calls[first].dir())
		}
		line := func(name string, values []float64, stepSeconds, scale float64) []chart.Point {
			points := make([]chart.Point, len(values))
			for i, value := range values {
				points[i] = chart.Point{X: chart.Exact(float64(i) * stepSeconds), Y: chart.Exact(math.NaN())}
				if value >= 0 {
					points[i].Y = chart.Exact(value * scale)
					f.data = append(f.data, s.dataRow([]string{name, numberCell(points[i].X.Mid), numberCell(value)}))
				}
			}
			return points
		}
		step := float64(t.StepMs) / 1000
		panels[0].Ground = line("capacity_kbps", floats(t.CapacityKbps), step, 1e-3)
		for i, points := range [][]chart.Point{line("estimate_kbps", floats(t.EstimateKbps), step, 1e-3),
			line("queue_delay_ms", floats(t.QueueDelayMs), step, 1), line("vmaf", t.VMAF, 1/t.FramesPerSec, 1)} {
			panels[i].Series = append(panels[i].Series, chart.Series{Name: g.seriesName(s, results.VMAF), Style: c.style(s.entrant), Points: points})
		}
	}
	f.chart = chart.Stack(chart.Axis{Label: "Time (s)"}, "Capacity", panels)
	return f, nil
}

func floats(values []int) []float64 {
	converted := make([]float64, len(values))
	for i, value := range values {
		converted[i] = float64(value)
	}
	return converted
}
