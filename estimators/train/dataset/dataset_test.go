package dataset

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/estimators/mmsys"
	_ "bwelab/internal/seeded"
)

func writeLog(t testing.TB, path string, log mmsys.Log) {
	var text bytes.Buffer
	require.NoError(t, log.Write(&text))
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
}

func convertFolder(t testing.TB, dir, path string) (leftOut []error, err error) {
	logs, err := mmsys.FindLogs(dir)
	require.NoError(t, err)
	err = Convert(t.Context(), path, logs.Files, func(_ int, reason error) {
		if reason != nil {
			leftOut = append(leftOut, reason)
		}
	})
	return leftOut, err
}

func threeRows() mmsys.Log {
	return mmsys.Log{
		Policy: "v1", Observations: []mmsys.Observation{{1}, {2}, {149: 3}}, Estimates: []float64{1e5, 2e5, 3e5},
		VideoQuality: []float64{2, math.NaN(), 5}, AudioQuality: slices.Repeat([]float64{math.NaN()}, 3),
	}
}

func TestLogsAreConvertedOnceAndReadBack(t *testing.T) {
	dir, path := t.TempDir(), filepath.Join(t.TempDir(), "rows")
	writeLog(t, filepath.Join(dir, "a.json"), threeRows())
	writeLog(t, filepath.Join(dir, "empty.json"), mmsys.Log{})
	require.NoError(t, os.WriteFile(filepath.Join(dir, "other.json"), []byte("{}"), 0o600))
	leftOut, err := convertFolder(t, dir, path)
	require.NoError(t, err)
	require.Len(t, leftOut, 2)
	leftOut, err = convertFolder(t, dir, path)
	require.NoError(t, err)
	require.Empty(t, leftOut, "nothing is read a second time")

	writeLog(t, filepath.Join(dir, "b.json"), threeRows())
	_, err = convertFolder(t, dir, path)
	require.NoError(t, err)
	set, err := Open(path)
	require.NoError(t, err)
	defer set.Close()
	require.Equal(t, Call{Name: "b", Policy: "v1", Rows: 3, HasVideo: true, first: 3}, set.Calls[1])
	require.Equal(t, []Row{{mmsys.Observation{2}, 2e5, 3.5, 0}, {mmsys.Observation{149: 3}, 3e5, 5, 0}}, set.Rows(1, 1, 3))
}

func TestABadLogIsNamedAndNothingIsOverwritten(t *testing.T) {
	dir, out := t.TempDir(), t.TempDir()
	log, path := threeRows(), filepath.Join(dir, "a.json")
	log.Observations[1][7] = float32(math.NaN())
	writeLog(t, path, log)
	_, err := convertFolder(t, dir, filepath.Join(out, "rows"))
	require.ErrorContains(t, err, "a.json: row 1: value 7 of the observation is NaN")
	left, _ := os.ReadDir(out)
	require.Empty(t, left)
	_, err = convertFolder(t, dir, path)
	require.ErrorContains(t, err, "exists and is not a file of training rows")
}

func FuzzParse(f *testing.F) {
	dir := f.TempDir()
	writeLog(f, filepath.Join(dir, "a.json"), threeRows())
	_, err := convertFolder(f, dir, filepath.Join(dir, "rows"))
	require.NoError(f, err)
	whole, err := os.ReadFile(filepath.Join(dir, "rows"))
	require.NoError(f, err)
	require.Error(f, new(Set).parse(whole[:len(whole)-1]))
	f.Add(whole)
	f.Add(bytes.Replace(whole, []byte(`"Rows":3`), []byte(`"Rows":4`), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s Set
		if s.parse(slices.Clone(data)) == nil {
			for i, call := range s.Calls {
				require.Len(t, s.Rows(i, 0, call.Rows), call.Rows)
			}
		}
	})
}

func setOf(lengths ...int) (*Set, []int) {
	var set Set
	var calls []int
	for i, rows := range lengths {
		set.Calls, calls = append(set.Calls, Call{Name: fmt.Sprint(i), Rows: rows}), append(calls, i)
	}
	return &set, calls
}

func TestSequencesStayInsideTheirOwnSideOfTheSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length, carry := rapid.IntRange(0, 5).Draw(t, "length"), rapid.Bool().Draw(t, "carry")
		set, calls := setOf(rapid.SliceOfN(rapid.IntRange(max(2, length+1), 30), 1, 12).Draw(t, "rows")...)
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		training, validation := Split(calls, 0.2, random)
		require.ElementsMatch(t, calls, slices.Concat(training, validation))
		require.Equal(t, len(calls) > 1, len(validation) > 0)

		sampler, last := NewSampler(set, training, 3, length, carry), Draw{}
		for range 10 {
			draw := sampler.Next(last, random)
			for i, span := range draw.Spans {
				require.Contains(t, training, span.Call)
				require.True(t, span.From >= 0 && span.From+draw.Length < set.Calls[span.Call].Rows)
				if span.Continues {
					require.True(t, carry)
					require.Equal(t, Span{last.Spans[i].Call, last.Spans[i].From + length, true}, span)
				}
			}
			last = draw
		}
	})
}

func TestEveryTransitionIsAsLikely(t *testing.T) {
	set, calls := setOf(4, 2)
	counts := map[Span]int{}
	for _, span := range NewSampler(set, calls, 8000, 1, false).Next(Draw{}, rand.New(rand.NewPCG(1, 1))).Spans {
		counts[span]++
	}
	require.Len(t, counts, 4)
	for _, count := range counts {
		require.InDelta(t, 2000, count, 150)
	}
}

func TestPioneersSamplerCropsCallsOfSimilarLength(t *testing.T) {
	set, calls := setOf(500, 11, 100, 501, 10, 102)
	sampler, random := NewSampler(set, calls, 2, 0, false), rand.New(rand.NewPCG(1, 1))
	drawn := map[int][]Span{}
	for range 30 {
		draw := sampler.Next(Draw{}, random)
		drawn[draw.Length] = draw.Spans
	}
	require.Equal(t, map[int][]Span{9: {{Call: 4}, {Call: 1}}, 99: {{Call: 2}, {Call: 5}}, 499: {{Call: 0}, {Call: 3}}}, drawn)
}
