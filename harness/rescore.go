package harness

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bwelab/record"
	"bwelab/results"
	"bwelab/scoring"
)

// Rescore scores a run's calls again from their records, with another cap on delay (0 for each call's own maximum).
// The outcome is a new results folder, so the run itself stays as it is.
func Rescore(ctx context.Context, run *results.Run, delayMax time.Duration, out string, command []string) (*results.Run, error) {
	const key = "scoring.delay_max"
	if len(run.Rows) > 0 && slices.ContainsFunc(run.Rows[0].Sweep, func(s results.Setting) bool { return s.Key == key }) {
		return nil, fmt.Errorf("%s sweeps %s, so one value for all its calls would contradict their labels", run.Dir, key)
	}
	if entries, _ := os.ReadDir(out); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: choose another folder with --out", out)
	}
	if err := run.CheckCalls(run.Rows...); err != nil {
		return nil, err
	}
	rows := slices.Clone(run.Rows)
	if err := results.EachCall(len(rows), func(i int) error {
		if ctx.Err() != nil {
			return errInterrupted
		}
		return rescoreCall(run.CallDir(rows[i]), filepath.Join(out, results.CallsDir, rows[i].Call), &rows[i], delayMax)
	}); err != nil {
		_ = os.RemoveAll(filepath.Join(out, results.CallsDir)) // only copies
		return nil, err
	}

	manifest := run.Manifest
	settings, _ := manifest.Suite["scoring"].(map[string]any)
	settings = maps.Collect(maps.All(settings))
	settings["delay_max"] = "observed"
	if delayMax > 0 {
		settings["delay_max"] = delayMax.String()
	}
	manifest.Suite = maps.Collect(maps.All(manifest.Suite))
	manifest.Suite["scoring"], manifest.Command = settings, command
	manifest.Plan, manifest.Shards = "", 0
	if err := os.MkdirAll(out, 0o755); err != nil {
		return nil, err
	}
	if err := results.Save(out, manifest, rows); err != nil {
		return nil, err
	}
	return results.Open(out)
}

// rescoreCall copies a call's folder, and gives the copy and the row their new scores.
func rescoreCall(from, to string, row *results.Row, delayMax time.Duration) error {
	if row.Status == results.OK {
		call, err := record.Read(from)
		if err != nil {
			return err
		}
		row.Scores, row.Flows = scoring.Score(call, delayMax), scoring.FlowRows(call, delayMax)
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	// Without a fingerprint, no run takes the copy for one of its own calls.
	return (&results.Stored{Row: *row}).Seal(to)
}
