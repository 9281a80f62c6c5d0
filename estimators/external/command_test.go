package external

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bwelab/estimators"
	_ "bwelab/internal/seeded"
	"bwelab/internal/units"
)

// answering is a shell script that does this when it is asked for an estimate.
func answering(action string) string {
	return `read start; echo @bwelab ready; while read line; do case $line in *estimate*) ` + action + `;; esac; done`
}

func TestACommandIsToldTheProtocol(t *testing.T) {
	b := newBench(t, "rate", "2.5e6", "notes", "mine")
	rates, err := b.shell(`echo theirs >notes; tee seen | { `+answering(`printf unfinished; printf '@bwelab estimate %s\r\n' $(cat rate)`)+`; }`, 1)
	require.NoError(t, err)
	assert.Equal(t, []units.Rate{2.5e6}, rates)
	assert.Equal(t, "unfinished", b.log.String())
	assert.Equal(t, "mine", b.read(b.path("notes")))
	assert.Equal(t, `{"type":"start","protocol":1,"seed":1099511627776,"min_bps":50000,"start_bps":300000,"max_bps":8000000,"feedback_interval_ms":200,"time_ms":1600000000000}
{"type":"packet","send_time_ms":10000,"arrival_time_ms":1600000000200,"payload_type":125,"sequence_number":0,"ssrc":0,"padding_length":0,"header_length":0,"payload_size":0}
{"type":"estimate"}
`, b.read(filepath.Join(b.setup.Dir, "estimator-seen")))
}

func TestACommandThatBreaksTheProtocolFails(t *testing.T) {
	for script, want := range map[string]string{
		"echo no licence >&2; exit 3":                                      "its program ended (exit status 3): no licence",
		"sleep 3 & exit 0":                                                 "its program ended (exit status 0)",
		"read start; echo @bwelab estimate 1":                              `it answered "estimate" where "ready" was due`,
		answering("echo @bwelab estimate 1,5"):                             `its estimate is "1,5", not a number of bit/s`,
		answering("echo @bwelab estimate nan"):                             `its estimate is "nan", not a number of bit/s`,
		answering("echo @bwelab error out of ideas"):                       "out of ideas",
		answering("echo @bwelab estimate 1; echo @bwelab estimate 2"):      "it gave more answers than it was asked for",
		answering("echo @bwelab estimate 1") + "; echo at last >&2; false": "its program ended (exit status 1): at last",
	} {
		b := newBench(t, "a", "")
		_, err := b.shell(script, 2)
		assert.ErrorContains(t, err, want, script)
		left, _ := os.ReadDir(b.setup.Dir)
		assert.Empty(t, left)
	}
	silent := &commandParams{[]string{"sh", "-c", answering("echo 300000; echo stuck >&2")}}
	assert.ErrorContains(t, newBench(t, "a", "").hang(commandDefinition, silent, "stuck"), `starts with @bwelab, and the last that it printed is "300000"`)
}

func TestFullPipesInBothDirectionsDoNotDeadlock(t *testing.T) {
	b := newBench(t, "a", "")
	built, err := commandDefinition.New(b.setup, &commandParams{[]string{"sh", "-c", "echo @bwelab ready; exec cat"}})
	require.NoError(t, err)
	e := built.(*estimator)
	for range 10_000 {
		require.NoError(t, e.OnPacket(estimators.Arrival{}))
	}
	require.NoError(t, e.Close())
	assert.Equal(t, 10_001, strings.Count(b.log.String(), "\n"))
}

func TestASlowEstimatorFailsInRealTimeAlone(t *testing.T) {
	b := newBench(t, "a", "")
	slow := answering("sleep 0.06; echo @bwelab estimate 1")
	_, err := b.shell(slow, 3)
	require.NoError(t, err)
	b.setup.RealTime = true
	_, err = b.shell(slow, 3)
	assert.ErrorContains(t, err, "too slow for real time")
}

func TestRealTimePacketsDoNotWaitForTheEstimate(t *testing.T) {
	b := newBench(t, "a", "")
	b.setup.RealTime = true
	built, err := commandDefinition.New(b.setup, &commandParams{[]string{"sh", "-c", answering(":")}})
	require.NoError(t, err)
	e := built.(*estimator)
	require.NoError(t, e.OnPacket(estimators.Arrival{Arrived: time.Hour}))
	assert.Empty(t, e.pending)
	require.NoError(t, e.Close())
}

func TestACommandIsCheckedBeforeAnyCall(t *testing.T) {
	b := newBench(t, "program", "no first line")
	check := func(command ...string) error { return commandDefinition.Check(b.setup.File, &commandParams{command}) }
	assert.NoError(t, check("./program"))
	assert.EqualError(t, check(), "the command is empty")
	assert.ErrorContains(t, check("program"), "write ./program")
	assert.ErrorContains(t, check("./program --fast"), "write it as a list: [./program, --fast]")
	_, err := b.run(commandDefinition, &commandParams{[]string{"./program"}}, 1)
	assert.ErrorContains(t, err, "needs a first line")
}

func sortOutput(pieces ...[]byte) (answers []answer, log string) {
	var buffer bytes.Buffer
	o := output{log: &buffer, stack: &pythonStack{folder: "/a"}}
	lines := lineWriter{onLine: o.onStdout}
	for _, piece := range pieces {
		lines.write(piece)
	}
	lines.flush()
	return o.answers, buffer.String()
}

func TestAnAnswerIsFoundAfterAnyPrint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		printed := strings.Repeat(rapid.StringMatching(`[a-z@ \n]{0,9}`).Draw(t, "text"), rapid.SampledFrom([]int{1, 20_000}).Draw(t, "times"))
		data := []byte(printed + "@bwelab estimate 12\n")
		cut := len(data) - rapid.IntRange(0, 20).Draw(t, "cut")
		answers, log := sortOutput(data[:cut], data[cut:])
		require.Equal(t, []answer{{estimateAnswer, "12"}}, answers)
		require.Equal(t, printed, log)
	})
}

func FuzzOutput(f *testing.F) {
	f.Add([]byte("x@bwelab estimate 1\n  File \"/a/\\xe9.py\", line 3 in f\n@bwelab error"), uint16(9))
	f.Fuzz(func(t *testing.T, data []byte, cut uint16) {
		at := min(int(cut), len(data))
		answers, log := sortOutput(data)
		cutAnswers, cutLog := sortOutput(data[:at], data[at:])
		require.Equal(t, answers, cutAnswers)
		require.Equal(t, log, cutLog)
	})
}
