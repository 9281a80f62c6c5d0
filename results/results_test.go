package results

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
)

func TestTableComesBackWhateverTheNames(t *testing.T) {
	path := filepath.Join(t.TempDir(), TableFile)
	text := rapid.StringOf(rapid.RuneFrom([]rune("=+-@',\"\n\t aé1")))
	rapid.Check(t, func(t *rapid.T) {
		sweep := []Setting{{"link.delay", text.Draw(t, "value")}, {"codec", "vp8"}}
		rows := []Row{
			{Trace: text.Draw(t, "trace"), Estimator: text.Draw(t, "estimator"), Repeat: 2, Sweep: sweep, Status: OK, Scores: Scores{QoE: 61.25}, Call: "a"},
			{Trace: "bus", Sweep: sweep, Status: Failed, Reason: text.Draw(t, "reason"), Scores: Scores{}, Call: "b"},
		}
		require.NoError(t, WriteTable(path, rows))
		back, err := ReadTable(path)
		require.NoError(t, err)
		require.Equal(t, rows, back)
	})
}

func writeOneRow(t testing.TB) (path, text string) {
	path = filepath.Join(t.TempDir(), TableFile)
	require.NoError(t, WriteTable(path, []Row{{Trace: "=1+1", Estimator: "gcc", Status: OK, Scores: Scores{QoE: 61.25}, Call: "a"}}))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return path, string(data)
}

func TestFormulaStaysText(t *testing.T) {
	_, text := writeOneRow(t)
	require.Contains(t, text, "\n'=1+1,gcc,0,ok,61.25,")
}

func TestBadCellIsReportedWithItsLine(t *testing.T) {
	path, text := writeOneRow(t)
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, "61.25", "NaN", 1)), 0o644))
	_, err := ReadTable(path)
	require.ErrorContains(t, err, path+`:2: qoe: "NaN" is not a number`)
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, ManifestFile), []byte(`{"format_version": 99}`), 0o644))
	_, err := Open(dir)
	require.ErrorContains(t, err, "upgrade bwelab")
}

func FuzzReadTable(f *testing.F) {
	path, text := writeOneRow(f)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		if _, err := ReadTable(path); err != nil {
			require.ErrorContains(t, err, path)
		}
	})
}
