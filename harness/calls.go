package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bwelab/results"
)

// supersededDir keeps calls that are damaged, that the suite no longer has, or that another build of the program ran.
const supersededDir = "superseded"

func (f *folder) callPath(name string) string { return filepath.Join(f.dir, results.CallsDir, name) }

func supersededPath(dir, name, program string) string {
	return filepath.Join(dir, supersededDir, fmt.Sprintf("%s@%.8s", name, program))
}

func (f *folder) workPath(i int) string { return filepath.Join(f.work, f.plan[i].Row.Call) }

// present gives the names of the folders of calls.
func (f *folder) present() (map[string]bool, error) {
	entries, err := os.ReadDir(f.callPath(""))
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if entry.IsDir() {
			names[entry.Name()] = true
		}
	}
	return names, err
}

// setAsideUnplanned clears away the calls of other settings.
func (f *folder) setAsideUnplanned() error {
	names, err := f.present()
	if err != nil {
		return err
	}
	for i := range f.plan {
		delete(names, f.plan[i].Row.Call)
	}
	for name := range names {
		stored, _ := results.ReadStored(f.callPath(name)) // damage is no matter in a call that nobody wants
		if err := f.setAside(name, stored); err != nil {
			return err
		}
	}
	f.tellOfSuperseded(len(names), "other settings")
	return nil
}

// setAside takes nil for the result of a damaged call.
func (f *folder) setAside(name string, stored *results.Stored) error {
	if stored == nil {
		return replace(f.callPath(name), supersededPath(f.dir, name, "damaged"))
	}
	return replace(f.callPath(name), supersededPath(f.dir, name, stored.Program))
}

func (f *folder) tellOfSuperseded(count int, cause string) {
	if count > 0 {
		fmt.Fprintf(f.messages, "%d calls of %s are moved to %s, which you may delete\n", count, cause, filepath.Join(f.dir, supersededDir))
	}
}

// adopt reads those of the calls that are good, sets the others aside, and takes back any set aside earlier.
func (f *folder) adopt(calls []int) error {
	present, err := f.present()
	if err != nil {
		return err
	}
	var mutex sync.Mutex
	foreign := 0
	err = results.EachCall(len(calls), func(n int) error {
		i := calls[n]
		planned := &f.plan[i]
		name := planned.Row.Call
		f.rows[i] = nil
		if !present[name] {
			return f.takeBack(i)
		}
		stored, err := results.ReadStored(f.callPath(name))
		if err == nil && stored.Origin == planned.Origin {
			f.rows[i] = planned.With(stored)
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		if err != nil {
			fmt.Fprintf(f.messages, "%v, so the call is set aside\n", err)
		} else {
			foreign++
		}
		if err := f.setAside(name, stored); err != nil {
			return err
		}
		return f.takeBack(i)
	})
	f.tellOfSuperseded(foreign, "another build of bwelab")
	return err
}

func (f *folder) takeBack(i int) error {
	planned := &f.plan[i]
	path := supersededPath(f.dir, planned.Row.Call, planned.Program)
	if stored, err := results.ReadStored(path); err == nil && stored.Origin == planned.Origin {
		return f.place(i, path, stored)
	}
	return nil
}

// place makes a sealed call appear in the folder, in one step.
func (f *folder) place(i int, from string, stored *results.Stored) error {
	if err := replace(from, f.callPath(f.plan[i].Row.Call)); err != nil {
		return err
	}
	f.rows[i] = f.plan[i].With(stored)
	return nil
}

// replace moves a folder to a path, in place of whatever is there.
func replace(from, to string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.RemoveAll(to)); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// finish seals what a worker left in the call's workPath, and places it. Different calls may be finished at once.
func (f *folder) finish(i int, verdict verdict) error {
	stored := &results.Stored{Row: f.plan[i].Row, Origin: f.plan[i].Origin}
	if verdict.Reason == "" {
		stored.Row.Status, stored.Row.Scores, stored.Row.Flows = results.OK, verdict.Scores, verdict.Flows
	} else {
		stored.Row.Status, stored.Row.Reason = results.Failed, verdict.Reason
	}
	if err := stored.Seal(f.workPath(i)); err != nil {
		return err
	}
	if err := f.place(i, f.workPath(i), stored); err != nil {
		return err
	}
	f.tellIfFailed(i)
	return nil
}

func (f *folder) tellIfFailed(i int) {
	if row := f.rows[i]; row != nil && row.Status == results.Failed {
		fmt.Fprintf(f.messages, "failed: %s: %s\n", row.Title(), row.Reason)
	}
}

// missing gives those of the calls that have no outcome.
func (f *folder) missing(calls []int) []int {
	return slices.DeleteFunc(slices.Clone(calls), func(i int) bool { return f.rows[i] != nil })
}

// todo gives those of the calls that have to run. A failed one has to, as its cause may have passed.
func (f *folder) todo(calls []int) []int {
	return slices.DeleteFunc(slices.Clone(calls), func(i int) bool { return succeeded(f.rows[i]) })
}

func succeeded(row *results.Row) bool { return row != nil && row.Status == results.OK }
