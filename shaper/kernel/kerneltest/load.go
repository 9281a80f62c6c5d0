package kerneltest

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// busyShare of the machine, taken by other work, is enough to make a link late.
const busyShare = 0.25

// load is the processor time that all but this process and its children had taken by some moment.
type load struct {
	at     time.Time
	others time.Duration
}

func measureLoad(t testing.TB) load {
	const tick = 10 * time.Millisecond // USER_HZ
	text, err := os.ReadFile("/proc/stat")
	require.NoError(t, err)
	var user, nice, system, idle, waiting, interrupts, soft, stolen int64
	_, err = fmt.Sscan(string(text), new(string), &user, &nice, &system, &idle, &waiting, &interrupts, &soft, &stolen)
	require.NoError(t, err)
	now := load{time.Now(), time.Duration(user+nice+system+stolen) * tick}
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var usage unix.Rusage
		require.NoError(t, unix.Getrusage(who, &usage))
		now.others -= time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return now
}

// excuse says why the product is not to blame for having been late since then, or nothing.
func (since load) excuse(t testing.TB) string {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return "the race detector slows everything"
	}
	now := measureLoad(t)
	if share := (now.others - since.others).Seconds() / now.at.Sub(since.at).Seconds() / float64(runtime.NumCPU()); share >= busyShare {
		return fmt.Sprintf("other work took %.0f%% of the machine", 100*share)
	}
	return ""
}
