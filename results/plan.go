package results

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/renameio/v2"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"
)

// PlanFile is the gzipped JSON of a Plan.
const PlanFile = "plan.json.gz"

// Plan is the calls that a folder is to hold, in the order of its table. It names no path, so that folders can be
// checked and joined on a machine that has neither the suite nor its inputs.
type Plan []Planned

// Planned is a call before it has an outcome.
type Planned struct {
	Row Row `json:"row"`
	Origin
}

// Origin is what made a call.
type Origin struct {
	Fingerprint string `json:"fingerprint"` // of the call's settings and inputs
	Program     string `json:"program"`     // of the code that ran it
}

// With is the call's row with a stored outcome.
func (p *Planned) With(stored *Stored) *Row {
	row := p.Row
	row.Status, row.Scores, row.Flows, row.Reason = stored.Row.Status, stored.Row.Scores, stored.Row.Flows, stored.Row.Reason
	return &row
}

// Digest is the same for two plans only if their calls are.
func (p Plan) Digest() string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for i := range p {
		_ = encoder.Encode(&p[i]) // it holds only text and integers
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Write replaces the plan of a results folder, atomically.
func (p Plan) Write(dir string) error {
	file, err := renameio.NewPendingFile(filepath.Join(dir, PlanFile), renameio.WithTempDir(dir), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	compressor := gzip.NewWriter(file)
	if err := json.NewEncoder(compressor).Encode(p); err != nil {
		return err
	}
	if err := compressor.Close(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// ReadPlan reads the plan that a folder's manifest names.
func ReadPlan(dir string, manifest *Manifest) (Plan, error) {
	path := filepath.Join(dir, PlanFile)
	var plan Plan
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = gunzip(data)
	}
	if err != nil || json.Unmarshal(data, &plan) != nil || plan.Digest() != manifest.Plan {
		return nil, fmt.Errorf("%s is missing or damaged: %s", path, runAgain)
	}
	for i := range plan {
		if name := plan[i].Row.Call; !filepath.IsLocal(name) || name == "." || name != filepath.Base(name) {
			return nil, fmt.Errorf("%s: %q is not a folder under %s", path, name, CallsDir)
		}
	}
	return plan, nil
}

// finished gives the rows of the calls that lie whole in a folder, as its table would have them.
func (p Plan) finished(dir string) []Row {
	rows := make([]*Row, len(p))
	_ = EachCall(len(p), func(i int) error { // a call that is missing or damaged is left out
		if stored, err := ReadStored(filepath.Join(dir, CallsDir, p[i].Row.Call)); err == nil && stored.Origin == p[i].Origin {
			rows[i] = p[i].With(stored)
			rows[i].round()
		}
		return nil
	})
	return Present(rows)
}

// Present gives the rows that are not nil.
func Present(rows []*Row) (present []Row) {
	for _, row := range rows {
		if row != nil {
			present = append(present, *row)
		}
	}
	return present
}

// EachCall does work on the folders of many calls, several at a time, and gives the first error.
func EachCall(count int, work func(i int) error) error {
	// Twice the cores, as a shared disk makes each wait.
	workers := 2 * runtime.GOMAXPROCS(0)
	var group errgroup.Group
	for first := range workers {
		group.Go(func() error {
			for i := first; i < count; i += workers {
				if err := work(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
