package call

import (
	"testing"
	"testing/synctest"
	"time"
)

// inBubble runs f in virtual time: the clock moves only when every goroutine that f started is blocked.
// synctest is meant for tests, and that it takes a zero T is not documented, so bubble_test.go watches over it.
func inBubble(f func()) {
	synctest.Test(&testing.T{}, func(*testing.T) { f() })
}

// bubbleClock is the bubble's own time, which pion's timers follow too.
type bubbleClock struct {
	start time.Time
	timer *time.Timer
}

func (c *bubbleClock) Start() error {
	synctest.Wait()
	c.start = time.Now()
	return nil
}

func (c *bubbleClock) Now() time.Duration { return time.Since(c.start) }

// sleep can be woken only by an Interceptor, as nothing else has timers of its own.
func (c *bubbleClock) sleep(until time.Duration, wake <-chan struct{}) (woken bool) {
	wait := until - c.Now()
	if wait <= 0 {
		return false
	}
	c.timer.Reset(wait)
	select {
	case <-c.timer.C:
		return false
	case <-wake:
		return true
	}
}
