package harness

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bwelab/results"
)

// workDir holds calls until they are complete, in a folder for each run.
const workDir = ".work"

// folder is a results folder that a run has open. The shards of one plan may have it open together, on many hosts:
// each touches only its own calls, and the last to leave writes the table.
type folder struct {
	dir      string
	plan     results.Plan
	manifest results.Manifest
	messages io.Writer

	lock *folderLock
	work string         // this run's own, in workDir
	rows []*results.Row // by call; nil until it has finished or been adopted
}

// openFolder makes dir that of this plan. The caller adopts the calls that it wants to know of.
func openFolder(dir string, plan results.Plan, manifest results.Manifest, shard Shard, messages io.Writer) (_ *folder, err error) {
	manifest.Shards, manifest.Checksums = shard.Count, nil
	f := &folder{dir: dir, plan: plan, manifest: manifest, messages: messages, rows: make([]*results.Row, len(plan))}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if err := checkOwner(dir, manifest.Name); err != nil {
		return nil, err
	}
	if f.lock, err = openLock(dir); err != nil {
		return nil, err
	}
	if err := f.enter(shard); err != nil {
		f.lock.close()
		return nil, err
	}
	return f, nil
}

// checkOwner refuses a folder unless it is empty or holds the results of a suite of this name.
func checkOwner(dir, name string) error {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) == 0 {
		return err
	}
	// The lock is the first thing that a run makes, and the plan outlasts a copy that leaves hidden files out.
	ours := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockFile || e.Name() == results.PlanFile })
	manifest, err := results.ReadManifest(dir)
	switch unread := errors.Is(err, fs.ErrNotExist) || errors.Is(err, results.ErrDamagedManifest); {
	case unread && !ours:
		return fmt.Errorf("%s is not empty and is not a results folder: choose another with --out", dir)
	case unread:
		return nil
	case err != nil:
		return fmt.Errorf("%w, or choose another folder with --out", err)
	case manifest.Name != name:
		return fmt.Errorf("%s holds the results of the suite %q, not %q: choose another folder with --out", dir, manifest.Name, name)
	}
	return nil
}

func (f *folder) enter(shard Shard) error {
	shared, err := f.lock.enter()
	if err != nil {
		return err
	}
	if err := f.lock.sit(shard); err != nil {
		return err
	}
	found := f.keepNotes()
	switch {
	case !shared:
		err = f.prepare()
	case found.Plan != f.manifest.Plan:
		err = fmt.Errorf("another run is writing to %s, and %s: wait for it, or choose another folder with --out", f.dir, mismatch(&found, &f.manifest))
	case found.Shards != shard.Count:
		err = fmt.Errorf("another run is writing to %s in %d shards, not %d: wait for it, or use as many", f.dir, found.Shards, shard.Count)
	case !slices.Equal(found.Notes, f.manifest.Notes):
		err = results.WriteManifest(f.dir, f.manifest)
	}
	if err != nil {
		return err
	}
	if err := f.openWork(shard); err != nil {
		return err
	}
	return f.lock.freeDoor()
}

// keepNotes gives the manifest that the folder has, if any. What other runs of this plan noted there still holds.
func (f *folder) keepNotes() results.Manifest {
	found, _ := results.ReadManifest(f.dir) // checkOwner has judged one that cannot be read
	if found.Plan == f.manifest.Plan {
		f.manifest.Notes = union(found.Notes, f.manifest.Notes)
	}
	return found
}

func union(first, more []string) []string {
	for _, each := range more {
		if !slices.Contains(first, each) {
			first = append(first, each)
		}
	}
	return first
}

// prepare is the work of the first run to enter.
func (f *folder) prepare() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	// The table and report go first, so that no kill can leave them stale.
	stale := []string{results.TableFile, results.FlowsFile, results.ReportFile}
	for _, entry := range entries {
		isTemporary := func(name string) bool { return strings.HasPrefix(entry.Name(), "."+name) }
		if slices.ContainsFunc([]string{results.ManifestFile, results.PlanFile, results.TableFile, results.FlowsFile, results.ReportFile}, isTemporary) {
			stale = append(stale, entry.Name())
		}
	}
	for _, name := range stale {
		if err := os.RemoveAll(filepath.Join(f.dir, name)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(f.dir, results.CallsDir), 0o755); err != nil {
		return err
	}
	if err := results.WriteManifest(f.dir, f.manifest); err != nil {
		return err
	}
	if err := f.plan.Write(f.dir); err != nil {
		return err
	}
	return f.setAsideUnplanned()
}

// openWork clears what a killed run of this shard left. Its workers may still be writing there, hence the new name.
func (f *folder) openWork(shard Shard) (err error) {
	root, prefix := filepath.Join(f.dir, workDir), fmt.Sprint(shard.Number, "-")
	entries, _ := os.ReadDir(root) // mostly there is none
	for _, entry := range entries {
		if shard.Count == 0 || strings.HasPrefix(entry.Name(), prefix) {
			_ = os.RemoveAll(filepath.Join(root, entry.Name())) // the next run tries again
		}
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return err
	}
	f.work, err = os.MkdirTemp(root, prefix)
	return err
}

// leave closes the folder. The last run to do so writes the table, and gets it as any other reader would.
func (f *folder) leave() (_ *results.Run, err error) {
	defer f.lock.close()
	_ = os.RemoveAll(f.work) // the next run tries again
	shared, err := f.lock.enter()
	if err != nil {
		return nil, err
	} else if shared {
		return &results.Run{Dir: f.dir, Manifest: f.manifest}, nil
	}
	_ = os.Remove(filepath.Join(f.dir, workDir)) // unless a killed shard has left something
	if f.manifest.Shards > 0 {
		if err := f.adopt(f.missing(indexes(len(f.plan)))); err != nil {
			return nil, err
		}
	}
	f.keepNotes()
	if err := results.Save(f.dir, f.manifest, results.Present(f.rows)); err != nil {
		return nil, err
	}
	return results.Open(f.dir)
}
