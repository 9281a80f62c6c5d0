// Package results is the format of a results folder: its manifest, plan and table, and each call's result and timeline.
// The harness writes it and reports read it.
package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// FormatVersion is the version of the folder's layout and files.
const FormatVersion = 1

// The names in a results folder.
const (
	ManifestFile = "manifest.json"
	TableFile    = "results.csv"
	CallsDir     = "calls"
	ReportFile   = "report.html"
	LogFile      = "log.txt" // in a call's folder, if anything was printed
)

const runAgain = "run the suite again to restore it"

// ErrDamagedManifest is wrapped by the error for a manifest that cannot be read.
var ErrDamagedManifest = errors.New("damaged or not a bwelab manifest")

// Manifest says what made a results folder.
type Manifest struct {
	FormatVersion int    `json:"format_version"`
	Name          string `json:"name"`
	// Suite is the suite with every default filled in, under the keys and in the spelling of a suite file.
	Suite map[string]any `json:"suite"`
	// Calls is how many calls the suite has. The table has fewer after an interrupted or partial run.
	Calls int `json:"calls"`
	// Inputs has the SHA-256 of every trace, clip and model, by the name that the suite gave it.
	Inputs map[string]string `json:"inputs"`
	// Versions has the program's and its libraries' versions, by name.
	Versions map[string]string `json:"versions"`
	// Command is the command line of the last run.
	Command []string `json:"command"`
	// Notes are facts that a reader of the numbers must know, such as a stage that was emulated another way.
	Notes []string `json:"notes,omitempty"`
	// Plan is the digest of the folder's PlanFile. A folder that was scored again has none.
	Plan string `json:"plan,omitempty"`
	// Shards is how many parts the last run had cut the suite into, if it had.
	Shards int `json:"shards,omitempty"`
	// Checksums has the CRC-32 of the text of TableFile and FlowsFile.
	Checksums map[string]uint32 `json:"checksums,omitempty"`
}

// Run is a results folder that has been read.
type Run struct {
	Dir      string
	Manifest Manifest
	Rows     []Row
}

// Open reads a results folder. While a run is going, or if it was killed, the folder has no table, and the rows are
// those of the calls that have finished.
func Open(dir string) (*Run, error) {
	manifest, err := ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	run := &Run{Dir: dir, Manifest: manifest}
	run.Rows, err = ReadTable(filepath.Join(dir, TableFile))
	if errors.Is(err, fs.ErrNotExist) && manifest.Plan != "" {
		plan, err := ReadPlan(dir, &manifest)
		if err != nil {
			return nil, err
		}
		run.Rows = plan.finished(dir)
		return run, nil
	} else if err != nil {
		return nil, err
	}
	sums, err := tableSums(dir)
	for name, sum := range sums {
		if want, known := manifest.Checksums[name]; known && sum != want {
			return nil, fmt.Errorf("%s is damaged or has been edited: %s", filepath.Join(dir, name), runAgain)
		}
	}
	return run, err
}

// Save writes a folder's table, and then a manifest that vouches for it.
func Save(dir string, manifest Manifest, rows []Row) (err error) {
	if err := WriteTable(filepath.Join(dir, TableFile), rows); err != nil {
		return err
	}
	if manifest.Checksums, err = tableSums(dir); err != nil {
		return err
	}
	return WriteManifest(dir, manifest)
}

// tableSums leaves out what an editor or a checkout changes unasked.
func tableSums(dir string) (map[string]uint32, error) {
	sums := map[string]uint32{}
	for _, name := range []string{TableFile, FlowsFile} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			sums[name] = crc32.ChecksumIEEE(bytes.Trim(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), "\ufeff\n"))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return sums, nil
}

// CallDir is the folder with the row's record.
func (r *Run) CallDir(row Row) string { return filepath.Join(r.Dir, CallsDir, row.Call) }

// ReadManifest reads the manifest of a results folder.
func ReadManifest(dir string) (Manifest, error) {
	path := filepath.Join(dir, ManifestFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, fmt.Errorf("%s is not a results folder: %w", dir, err)
	} else if err != nil {
		return Manifest{}, err
	}
	var manifest Manifest
	if err := json.Unmarshal(data, &manifest); err != nil || manifest.FormatVersion < 1 {
		return Manifest{}, fmt.Errorf("%s is %w: if it was one, %s", path, ErrDamagedManifest, runAgain)
	}
	if manifest.FormatVersion > FormatVersion {
		return Manifest{}, fmt.Errorf("%s has format %d and this bwelab reads up to %d: upgrade bwelab",
			path, manifest.FormatVersion, FormatVersion)
	}
	return manifest, nil
}

// WriteManifest replaces the manifest of a results folder, atomically.
func WriteManifest(dir string, manifest Manifest) error {
	manifest.FormatVersion = FormatVersion
	data, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, ManifestFile), append(data, '\n'), 0o644, renameio.WithTempDir(dir))
}
