package chart

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
)

func TestTicksCoverTheRangeWithDistinctLabels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := float64(rapid.IntRange(-1e9, 1e9).Draw(t, "low")) / 1e6
		high := low + float64(rapid.IntRange(0, 1e10).Draw(t, "span"))/1e6
		ticks := linearTicks(low, high, 6)
		require.LessOrEqual(t, ticks[0].Value, low+1e-5)
		require.GreaterOrEqual(t, ticks[len(ticks)-1].Value, high-1e-5)
		require.InDelta(t, 5, len(ticks), 3)
		require.NotEqual(t, ticks[0].Label, ticks[1].Label)
	})
}

func TestLogTicks(t *testing.T) {
	labels := func(low, high float64) (all []string) {
		for _, tick := range logTicks(low, high) {
			all = append(all, tick.Label)
		}
		return all
	}
	assert.Equal(t, []string{"5", "10", "20", "50", "100", "200", "500"}, labels(7, 400))
	assert.Equal(t, []string{"1", "10", "100", "1000", "10000", "100000"}, labels(2, 78000))
}

func TestLabelsAreFoldedBeforeTheyAreCut(t *testing.T) {
	assert.Equal(t, "QoE (estimated)\nminus gcc", fold("QoE (estimated) minus gcc", 65))
	short := shorten("model-"+strings.Repeat("x", 5000)+"-v2", 60)
	assert.Regexp(t, "^model.*….*-v2$", short)
	assert.LessOrEqual(t, lettering().Width(short), vg.Length(60))
}

func TestLegendKeysStayInsideTheFigure(t *testing.T) {
	var keys []key
	for i := range 30 {
		keys = append(keys, Series{Name: strings.Repeat("ab", 1+i*i/10)}.key(true, true))
	}
	for i, place := range placeKeys(keys) {
		assert.LessOrEqual(t, place.X+sampleWidth+lettering().Width(keys[i].label), Width-2*margin)
	}
}

func TestStylesDiffer(t *testing.T) {
	seen := map[string]bool{}
	for s := range Style(110) {
		seen[fmt.Sprint(s.Color(), s.Dashes())] = true
	}
	assert.Len(t, seen, 110)
}

func TestThinningKeepsSpikes(t *testing.T) {
	line := make([]vg.Point, 100000)
	for i := range line {
		line[i].X = vg.Length(i) / 500
	}
	line[777].Y, line[778].Y = 9, -9
	kept := thin(line)
	assert.Less(t, len(kept), 300)
	assert.Subset(t, kept, line[777:779])
}

func TestACDFOfManyCallsStaysSmall(t *testing.T) {
	series := Series{Name: "gcc"}
	for i := range 20000 {
		series.Points = append(series.Points, Point{Exact(float64(i)), Exact(float64(i+1) / 20000)})
	}
	assert.InDelta(t, 1200, bytes.Count(CDF(Axis{}, Axis{}, []Series{series}).SVG(), []byte("L")), 800)
}
