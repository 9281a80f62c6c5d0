package harness

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bwelab/scenarios"
)

// runCalls keeps one worker for each job busy until no call is left.
func runCalls(ctx context.Context, suite *scenarios.Suite, folder *folder, todo []int, options Options) error {
	// The longest go first, so that no core is left alone with one at the end.
	work := func(i int) time.Duration {
		return suite.Calls[i].Duration * time.Duration(max(1, len(suite.Calls[i].Flows)))
	}
	slices.SortStableFunc(todo, func(a, b int) int { return cmp.Compare(work(b), work(a)) })
	queue := make(chan int, len(todo))
	for _, i := range todo {
		queue <- i
	}
	close(queue)
	progress := &tally{report: options.Progress, total: len(todo)}
	group, ctx := errgroup.WithContext(ctx)
	realTime := anyInRealTime(suite, todo)
	for range min(cmp.Or(options.Jobs, defaultJobs(realTime)), len(todo)) {
		group.Go(func() error {
			worker := &worker{patience: options.Patience}
			defer func() { _ = worker.stop() }() // it is killed
			for i := range queue {
				dir := folder.workPath(i)
				if err := os.Mkdir(dir, 0o755); err != nil {
					return err
				}
				advance := progress.follow()
				verdict, err := worker.run(ctx, job{Call: suite.Calls[i], Dir: dir, RealTimeRun: realTime}, advance)
				if err != nil {
					return err
				}
				if err := folder.finish(i, verdict); err != nil {
					return err
				}
				advance(1)
			}
			return nil
		})
	}
	return group.Wait()
}

// tally adds up the progress of calls that run at once.
type tally struct {
	report func(done float64, total int)
	total  int

	mutex sync.Mutex
	done  float64
}

// follow gives the function that one call tells how much of it is done.
func (t *tally) follow() func(fraction float64) {
	last := 0.0
	return func(fraction float64) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.done, last = t.done+fraction-last, fraction
		if t.report != nil {
			t.report(t.done, t.total)
		}
	}
}
