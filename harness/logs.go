package harness

import (
	"fmt"
	"os"
	"path/filepath"

	"bwelab/estimators/mmsys"
	"bwelab/record"
	"bwelab/results"
)

// FindLogs is mmsys.FindLogs, but a results folder stands for the logs of the calls in its table, under their names.
// The folder also holds other JSON, and calls that have been superseded.
func FindLogs(paths ...string) (*mmsys.LogSet, error) {
	var files []string
	for _, path := range paths {
		if !isResultsFolder(path) {
			files = append(files, path)
			continue
		}
		run, err := results.Open(path)
		if err != nil {
			return nil, err
		}
		if err := run.CheckCalls(run.Rows...); err != nil {
			return nil, err
		}
		before := len(files)
		for _, row := range run.Rows {
			for flow := range max(1, len(row.Flows)) {
				file := filepath.Join(record.FlowDir(run.CallDir(row), flow), trajectoryFile)
				if _, err := os.Stat(file); err == nil { // A failed call has none.
					files = append(files, file)
				}
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s holds no call log: run its suite with --set 'keep=[trajectory]'", path)
		}
	}
	logs, err := mmsys.FindLogs(files...)
	if err != nil {
		return nil, err
	}
	folders := map[string]int{}
	folder := func(f mmsys.LogFile) string { return filepath.Base(filepath.Dir(f.Path)) }
	for _, file := range logs.Files {
		folders[folder(file)]++
	}
	for i, file := range logs.Files {
		if filepath.Base(file.Path) == trajectoryFile && folders[folder(file)] == 1 && folder(file) != "." {
			logs.Files[i].Call = folder(file)
		}
	}
	return logs, nil
}

// isResultsFolder also knows one whose manifest is damaged.
func isResultsFolder(path string) bool {
	_, manifestErr := results.ReadManifest(path)
	_, planErr := os.Stat(filepath.Join(path, results.PlanFile))
	return manifestErr == nil || planErr == nil
}
