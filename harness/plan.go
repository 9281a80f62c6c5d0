package harness

import (
	"fmt"
	"regexp"

	"bwelab/results"
	"bwelab/scenarios"
)

// planOf gives what a folder of this suite, run by this program, is to hold.
func planOf(suite *scenarios.Suite) (results.Plan, results.Manifest, error) {
	program, err := identifyProgram(suite)
	if err != nil {
		return nil, results.Manifest{}, err
	}
	plan := make(results.Plan, len(suite.Calls))
	for i := range plan {
		call := &suite.Calls[i]
		plan[i] = results.Planned{Row: rowOf(call), Origin: results.Origin{Fingerprint: call.Fingerprint, Program: program.identity(call)}}
	}
	return plan, results.Manifest{
		Name: suite.Name, Suite: suite.Resolved, Calls: len(plan), Inputs: suite.Inputs,
		Versions: program.versions, Notes: estimatorNotes(suite), Plan: plan.Digest(),
	}, nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// callName is the name of a call's folder. It changes with the call's settings, but not with the program.
func callName(call *scenarios.Call) string {
	safe := func(name string) string { return unsafeInName.ReplaceAllString("_"+name, "-")[1:] }
	name := fmt.Sprintf("%.60s_%.30s_%d_%.12s", safe(call.Trace.Name), safe(call.Estimator.Name), call.Repeat, call.Fingerprint)
	if name[0] == '-' || name[0] == '.' {
		return "_" + name
	}
	return name
}

// rowOf is a call's row before it has an outcome.
func rowOf(call *scenarios.Call) results.Row {
	row := results.Row{
		Trace: call.Trace.Name, Estimator: call.Estimator.Name, Repeat: call.Repeat, Sweep: call.Sweep,
		Backend: call.Backend, Codec: call.Codec, Quality: results.Measured, Call: callName(call),
	}
	if call.Codec == scenarios.Model {
		row.Quality = results.Estimated
	}
	return row
}

func rowsOf(plan results.Plan) []results.Row {
	rows := make([]results.Row, len(plan))
	for i := range plan {
		rows[i] = plan[i].Row
	}
	return rows
}
