package harness

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"bwelab/harness/call"
	"bwelab/record"
	"bwelab/scenarios"
	"bwelab/shaper/kernel"
)

func inRealTime(c scenarios.Call) bool { return c.Backend != scenarios.Virtual }

func anyInRealTime(suite *scenarios.Suite, calls []int) bool {
	return slices.ContainsFunc(calls, func(i int) bool { return inRealTime(suite.Calls[i]) })
}

// tryBackends refuses a suite whose backend does not work here. Its notes say where one works differently.
func tryBackends(suite *scenarios.Suite, messages io.Writer) (notes []string, err error) {
	var tried []string
	for _, c := range suite.Calls {
		if slices.Contains(tried, c.Backend) {
			continue
		}
		tried = append(tried, c.Backend)
		note, err := kernel.Try(c.Backend)
		if err != nil {
			return nil, err
		}
		if note != "" {
			fmt.Fprintln(messages, note)
			notes = append(notes, note)
		}
	}
	return notes, nil
}

// coresInRealTime is one core for a call's encoder, and one that is free when a packet is due.
const coresInRealTime = 2

func defaultJobs(realTime bool) int {
	if realTime {
		return max(1, runtime.GOMAXPROCS(0)/coresInRealTime)
	}
	return runtime.GOMAXPROCS(0)
}

// runOnBackend runs the job's call. Beside real-time calls, all other work gets only the time that they leave.
func runOnBackend(j *job, config call.Config) (*record.Call, error) {
	if !inRealTime(j.Call) {
		if j.RealTimeRun {
			kernel.Yield()
		}
		return call.Virtual(config)
	}
	kernel.Hurry()
	defer kernel.Yield()
	recorded, err := call.RealTime(config, j.Call.Backend)
	if errors.Is(err, kernel.ErrOverloaded) {
		err = fmt.Errorf("%w; try fewer --jobs, a smaller video, an idle machine or the virtual backend", err)
	}
	return recorded, err
}
