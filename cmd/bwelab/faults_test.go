package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bwelab/results"
)

func TestKilledAtRandomMomentsARunGivesTheSameBytes(t *testing.T) {
	const repeats, ungated, kills, killsAtTheEnd = 40, 80, 20, 4
	l := newLab(t, "estimators: [gcc, constant, gated]\nrepeats: 40")
	l.run(0, into("out")...)
	began := time.Now()
	l.run(0, into("out")...)
	startAndEnd := time.Since(began)
	want, err := results.Open(l.path("out"))
	require.NoError(t, err)
	require.NoError(t, os.Rename(l.path("out"), l.path("calm")))
	require.NoError(t, os.RemoveAll(l.path("cache")))

	random := rand.New(rand.NewPCG(9, 20))
	finished := map[string]os.FileInfo{}
	l.closeGate() // so that no run ends before its kill
	for kill := range kills + killsAtTheEnd {
		calls, delay := min(len(finished)+1+random.IntN(4), ungated), 10*time.Millisecond
		if kill == kills {
			l.openGate()
		}
		if kill%3 == 0 {
			calls, delay = 0, min(startAndEnd, 5*time.Second)
		} else if kill >= kills {
			calls = ungated + repeats
		}
		run := l.start(into("out")...)
		run.until(func() bool { return len(l.calls("out")) >= calls })
		time.Sleep(time.Duration(random.Float64() * float64(delay)))
		_ = run.Process.Kill() // one of the last may have ended
		if <-run.ended; kill < kills {
			run.wait(-1)
		}

		for call, before := range finished {
			now, err := os.Stat(l.path(call, results.StoredFile))
			require.NoError(t, err)
			require.Equal(t, before.ModTime(), now.ModTime(), "a finished call is not run again")
		}
		for _, call := range l.calls("out") {
			finished[call], err = os.Stat(l.path(call, results.StoredFile))
			require.NoError(t, err)
		}
		if len(finished) > 0 {
			sofar, err := results.Open(l.path("out"))
			require.NoError(t, err)
			require.Len(t, sofar.Rows, len(finished), "a reader sees every finished call")
			require.Subset(t, want.Rows, sofar.Rows)
		}
	}
	l.run(0, into("out")...)
	require.Equal(t, l.tree("calm"), l.tree("out"))
}

func TestASecondRunIsRefusedAndAKilledOneIsReadAsUnfinished(t *testing.T) {
	l := newLab(t, "estimators: [constant, gated]")
	l.closeGate()
	first := l.start(into("out")...)
	first.until(func() bool { return len(l.calls("out")) == 1 })
	assert.Contains(t, l.run(2, into("out")...), "another run is writing to out: wait for it")
	assert.Contains(t, l.run(2, into("out", "--shard 1/2")...), "another run is writing")
	require.NoError(t, first.Process.Kill())
	first.wait(-1)

	assert.Contains(t, l.run(0, "compare", "out"), "unfinished: it has 1 of its 2 calls")
	l.openGate()
	assert.Contains(t, l.run(0, into("out")...), "1 of 2 calls are already in out")
}

func TestACrashInCFailsItsOwnCallOnly(t *testing.T) {
	l := newLab(t, "estimators: [crashes, constant]")
	assert.Contains(t, l.run(1, into("out", "--jobs=1")...), "failed: crashes on bus.down: the worker crashed: SIGSEGV")
	run, err := results.Open(l.path("out"))
	require.NoError(t, err)
	assert.Empty(t, run.Rows[0].Scores)
	assert.Contains(t, l.read("out", results.CallsDir, run.Rows[0].Call, results.LogFile), "signal arrived during cgo execution")
	assert.Equal(t, results.OK, run.Rows[1].Status)
}

func TestAFullDiskLosesNoFinishedCall(t *testing.T) {
	l := newLab(t, "estimators: [gcc, constant]\nrepeats: 4")
	require.NoError(t, os.Mkdir(l.path("disk"), 0o755))
	// A call takes 7 pages, and the sizes leave the disk full before the first, within one, and for the table.
	command := l.command("sh", append([]string{"-c", `
		page=$(getconf PAGESIZE)
		mount -t tmpfs -o size=$page tmpfs disk || exit 77
		for pages in 1 20 40 58 1000; do
			mount -o remount,size=$((pages * page)) tmpfs disk
			"$@" >$pages.log 2>&1
			echo "exit $?" >>$pages.log
			"$1" compare disk/out >$pages.compare 2>&1
		done
		cp -r disk/out out`, "sh", l.program()}, into("disk/out", "--jobs=1")...)...)
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	shell, err := l.launch(command)
	if err != nil {
		t.Skip("no namespace to mount a small disk in:", err)
	}
	if <-shell.ended; shell.ProcessState.ExitCode() == 77 {
		t.Skip("cannot mount a small disk:", &shell.output)
	}
	shell.wait(0)

	for _, pages := range []string{"1", "20", "40", "58"} {
		assert.Regexp(t, `(?s)no space left on device: free some space.*exit [12]`, l.read(pages+".log"))
	}
	assert.Contains(t, l.read("20.compare"), "it has 2 of its 8 calls")
	assert.Contains(t, l.read("40.log"), "2 of 8 calls are already in")
	assert.Contains(t, l.read("1000.log"), "8 of 8 calls are already in")
	l.run(0, into("calm")...)
	l.requireSameResults("calm", "out")
}

// flipped has one bit changed, and the same length.
func flipped(text string) string {
	data := []byte(text)
	data[len(data)/2] ^= 1
	return string(data)
}

func TestNoCommandReadsADamagedRecord(t *testing.T) {
	l := newLab(t, "estimators: [constant]\nrepeats: 7\nkeep: [trajectory, video]")
	run := into("out", "--set codec=vp8")
	l.run(0, run...)
	require.NoError(t, os.CopyFS(l.path("calm"), os.DirFS(l.path("out"))))
	zeroed := func(text string) string { return strings.Repeat("\x00", len(text)) } // as after a loss of power
	emptied := func(string) string { return "" }

	for i, damage := range []struct {
		file   string
		change func(string) string
		reader string
	}{
		{results.TimelineFile, flipped, "report out"},
		{"received.ivf", flipped, "video out --only repeat=1 --out film.y4m"},
		{"trajectory.json", flipped, "eval out --estimator constant"},
		{"trajectory.json", zeroed, "train merlin out --out model"},
		{"call.json", flipped, "score out"},
		{"packets.csv.gz", zeroed, "score out"},
		{results.StoredFile, emptied, "score out"},
	} {
		path := filepath.Join(l.calls("out")[i], damage.file)
		whole := l.read(path)
		l.write(path, damage.change(whole))
		assert.Regexp(t, path+" is .*damaged: run the suite again", l.run(2, strings.Fields(damage.reader)...))
		l.write(path, whole)
		l.write(strings.Replace(path, "out", "calm", 1), damage.change(whole))
	}

	merged := l.run(1, "merge", "calm", "--out", "merged")
	assert.Equal(t, 7, strings.Count(merged, "damaged, so the call is left out"))
	assert.Contains(t, merged, "7 of 7 calls are missing")
	assert.Equal(t, 7, strings.Count(l.run(0, into("calm", "--set codec=vp8")...), "damaged, so the call is set aside"))
	l.requireSameResults("out", "calm")
}

func TestADamagedTableManifestOrPlanCostsNoCall(t *testing.T) {
	l := newLab(t, "estimators: [constant]")
	l.run(0, into("out")...)
	want := l.tree("out")
	l.write("out/results.csv", "\ufeff"+strings.ReplaceAll(want[results.TableFile], "\n", "\r\n"))
	l.run(0, "compare", "out")

	for name, text := range map[string]string{
		results.TableFile:    strings.Replace(want[results.TableFile], ",ok,", ",ok,1", 1),
		results.ManifestFile: "",
		results.PlanFile:     flipped(want[results.PlanFile]),
	} {
		require.NoError(t, os.Remove(l.path("out", results.TableFile))) // or the plan would not be needed
		l.write("out/"+name, text)
		assert.Regexp(t, name+" is .*damaged.*run the suite again", l.run(2, "compare", "out"))
		assert.Contains(t, l.run(0, into("out")...), "1 of 1 calls are already in")
		assert.Equal(t, want, l.tree("out"))
	}
}
