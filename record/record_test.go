package record

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/estimators"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
)

func TestRecordComesBackExactly(t *testing.T) {
	dir := t.TempDir()
	moment := rapid.Custom(func(t *rapid.T) time.Duration {
		return time.Duration(rapid.Int64Range(int64(Never), int64(24*time.Hour)).Draw(t, "ns"))
	})
	rapid.Check(t, func(t *rapid.T) {
		call := &Call{
			Duration: time.Minute, FrameRate: 29.97, MaxRate: 2500 * units.Kbps, Capacity: []units.Bytes{0, 1500},
			Packets: []Packet{{
				Kind: estimators.Kind(rapid.IntRange(0, 3).Draw(t, "kind")), Sequence: rapid.Int64().Draw(t, "sequence"), Frame: -1, Size: 148,
				Sent: moment.Draw(t, "sent"), Arrived: moment.Draw(t, "arrived"), Duplicate: rapid.Bool().Draw(t, "duplicate"),
			}},
			Frames:    []Frame{{ID: 3, Shown: moment.Draw(t, "shown"), Key: true, VMAF: rapid.Float64Range(0, 100).Draw(t, "vmaf")}},
			Estimates: []Estimate{{Time: moment.Draw(t, "time"), Estimate: -5, Target: 50e3}},
		}
		require.NoError(t, call.Write(dir))
		back, err := Read(dir)
		require.NoError(t, err)
		require.Equal(t, call, back)
	})
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, (&Call{Packets: make([]Packet, 1000)}).Write(dir))
	path := filepath.Join(dir, packetsFile)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	data[len(data)/2] ^= 0x10
	require.NoError(t, os.WriteFile(path, data, 0o644))
	_, err = Read(dir)
	require.ErrorContains(t, err, path)
}

func TestVideoGivesBackItsFramesAndNoOthers(t *testing.T) {
	dir := t.TempDir()
	writer, err := CreateVideo(dir, 320, 180, 30)
	require.NoError(t, err)
	require.NoError(t, writer.Write(0, []byte("key")))
	require.NoError(t, writer.Write(2, []byte("delta")))
	require.NoError(t, writer.Close())

	reader, err := OpenVideo(dir)
	require.NoError(t, err)
	defer reader.Close()
	data, err := reader.Read(&Frame{ID: 0, Size: 3})
	require.NoError(t, err)
	require.Equal(t, "key", string(data))
	_, err = reader.Read(&Frame{ID: 1, Size: 5})
	require.ErrorContains(t, err, "does not hold frame 1")
}
