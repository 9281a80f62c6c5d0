package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bwelab/results"
)

// Merge copies the calls of folders of one suite into out, which may hold some already. It only reads the folders.
// If calls are still missing, the run comes with an Incomplete.
func Merge(ctx context.Context, dirs []string, out string, command []string, messages io.Writer) (*results.Run, error) {
	manifest, err := joinManifests(dirs, out)
	if err != nil {
		return nil, err
	}
	var plan results.Plan
	for _, dir := range dirs { // any whole copy will do
		if plan, err = results.ReadPlan(dir, &manifest); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	manifest.Command = command
	folder, err := openFolder(out, plan, manifest, Shard{}, messages)
	if err != nil {
		return nil, advise(err)
	}
	err = folder.adopt(indexes(len(plan)))
	for _, dir := range dirs {
		if err == nil {
			err = folder.copyCalls(ctx, dir)
		}
	}
	// The folders are likely to be deleted next.
	err = cmp.Or(err, unix.Syncfs(int(folder.lock.file.Fd())))
	run, leaveErr := folder.leave()
	if err := cmp.Or(err, leaveErr); err != nil {
		return nil, Stopped{Cause: advise(err), Dir: out}
	}
	if missing := folder.missing(indexes(len(plan))); len(missing) > 0 {
		return run, incomplete(plan, manifest.Shards, missing)
	}
	return run, nil
}

// joinManifests refuses folders that do not belong together, or to out.
func joinManifests(dirs []string, out string) (joined results.Manifest, err error) {
	target, _ := os.Stat(out) // mostly it is new
	for i, dir := range dirs {
		manifest, err := results.ReadManifest(dir)
		if err != nil {
			return joined, err
		}
		if source, err := os.Stat(dir); err == nil && os.SameFile(source, target) {
			return joined, fmt.Errorf("%s is also the folder to write: leave it out, as the calls in --out stay", dir)
		}
		switch {
		case manifest.Plan == "":
			return joined, fmt.Errorf("%s was scored again, not run: merge the folders that it was made from, then score", dir)
		case i == 0:
			joined = manifest
		case manifest.Plan != joined.Plan:
			return joined, fmt.Errorf("%s and %s do not belong together: %s", dirs[0], dir, mismatch(&joined, &manifest))
		}
		joined.Notes, joined.Shards = union(joined.Notes, manifest.Notes), cmp.Or(joined.Shards, manifest.Shards)
	}
	if found, err := results.ReadManifest(out); err == nil && found.Plan != joined.Plan {
		return joined, fmt.Errorf("%s holds other results than %s: %s; choose another folder with --out", out, dirs[0], mismatch(&found, &joined))
	}
	return joined, nil
}

// copyCalls takes from another folder the calls that have not succeeded in this one.
func (f *folder) copyCalls(ctx context.Context, dir string) error {
	damage, differs := make([]error, len(f.plan)), make([]bool, len(f.plan))
	err := results.EachCall(len(f.plan), func(i int) error {
		from := filepath.Join(dir, results.CallsDir, f.plan[i].Row.Call)
		if ctx.Err() != nil {
			return errInterrupted
		} else if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		stored, err := results.ReadStored(from)
		switch {
		case err != nil || stored.Origin != f.plan[i].Origin:
			damage[i] = err
			return nil
		case succeeded(f.rows[i]):
			differs[i] = succeeded(&stored.Row) && !maps.Equal(stored.Row.Scores, f.rows[i].Scores)
			return nil
		}
		if err := os.CopyFS(f.workPath(i), os.DirFS(from)); err != nil {
			return err
		}
		if stored, err = results.ReadStored(f.workPath(i)); err != nil {
			return err
		}
		return f.place(i, f.workPath(i), stored)
	})
	for i := range f.plan {
		if damage[i] != nil {
			fmt.Fprintf(f.messages, "%v, so the call is left out\n", damage[i])
		} else if differs[i] {
			fmt.Fprintf(f.messages, "%s has other scores for %s; the first are kept\n", dir, f.plan[i].Row.Title())
		}
	}
	return err
}

// Incomplete is the error of a merge whose folders lack some of the suite's calls.
type Incomplete struct{ error }

func incomplete(plan results.Plan, shards int, missing []int) Incomplete {
	const most = 20
	remedy := "Run the suite with this folder as --out"
	if shards > 0 {
		var names []string
		for _, number := range shardsWith(plan, shards, missing) {
			names = append(names, Shard{number, shards}.String())
		}
		if len(names) > most {
			names = slices.Concat(names[:most], []string{fmt.Sprint("and ", len(names)-most, " more")})
		}
		remedy = "They are those of --shard " + strings.Join(names, ", ") + ". Run these and merge again, or run the suite with this folder as --out"
	}
	return Incomplete{fmt.Errorf("%d of %d calls are missing, such as %s.\n%s", len(missing), len(plan), plan[missing[0]].Row.Title(), remedy)}
}
