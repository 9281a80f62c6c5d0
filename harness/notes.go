package harness

import (
	"fmt"
	"io"
	"path/filepath"

	"bwelab/estimators/catalog"
	"bwelab/scenarios"
	"bwelab/traces"
)

// estimatorNotes tell a reader of the results which estimators differ from run to run.
func estimatorNotes(suite *scenarios.Suite) (notes []string) {
	for _, call := range suite.Calls {
		for _, estimator := range call.Estimators() {
			if definition, _ := catalog.Lookup(estimator.Definition); definition.Unrepeatable {
				notes = union(notes, []string{estimator.Name + " is not repeatable: another run gives it other numbers"})
			}
		}
	}
	return notes
}

// describeTraces says how each trace file was read, since a wrong format or unit is otherwise silent.
func describeTraces(suite *scenarios.Suite, todo []int, messages io.Writer) error {
	described := map[string]bool{}
	for _, i := range todo {
		trace := &suite.Calls[i].Trace
		for _, source := range []*traces.Source{&trace.Forward, trace.Return} {
			if source == nil || source.File == "" || described[source.File] {
				continue
			}
			described[source.File] = true
			recorded, err := traces.Source{File: source.File, Options: source.Options}.Load()
			if err != nil {
				return err
			}
			fmt.Fprintf(messages, "%s: %v\n", filepath.Base(source.File), recorded.Describe())
		}
	}
	return nil
}
