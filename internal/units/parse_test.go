package units

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "bwelab/internal/seeded"
)

func check[T any](t *testing.T, parse func(string) (T, error), accepted map[string]T, refused map[string]string) {
	t.Helper()
	for text, want := range accepted {
		got, err := parse(text)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got, text)
		}
	}
	for text, reason := range refused {
		_, err := parse(text)
		assert.ErrorContains(t, err, reason, text)
		assert.ErrorContains(t, err, "such as", text)
	}
}

func TestParseRate(t *testing.T) {
	check(t, ParseRate, map[string]Rate{
		"2Mbps": 2e6, "2 Mbit/s": 2e6, "2mbps": 2e6, "2 Mb/s": 2e6, "2mbit": 2e6, "2 MBit/s": 2e6, "2\u00a0Mbps": 2e6,
		"1.1Mbps": 1_100_000, ".5Gbps": 5e8, "500 Kbps ": 5e5, "1e6bps": 1e6, "0": 0, "0.0": 0, "0kbps": 0,
	}, map[string]string{
		"2000": "no unit", "2MB/s": "bytes or bits", "2MBps": "bytes or bits", "2MBPS": "bytes or bits",
		"2 kbytes/s": "bytes or bits", "1,500kbps": "comma", "1 500kbps": "not a number", "-1Mbps": "negative",
		"2M": "unknown unit", "2s": "unknown unit", "": "not a number", "NaNbps": "not a number", "1e999bps": "too large",
	})
}

func TestParseDuration(t *testing.T) {
	check(t, ParseDuration, map[string]time.Duration{
		"20ms": 20 * time.Millisecond, "1.5 s": 1500 * time.Millisecond, "60 sec": time.Minute, "1min": time.Minute,
		"1m30s": 90 * time.Second, "1 min 30 s": 90 * time.Second, "250µs": 250 * time.Microsecond, "0": 0,
		"0.3s": 300 * time.Millisecond, "2 Hours": 2 * time.Hour,
	}, map[string]string{
		"60": "no unit", "1m30": "no unit", "1 500ms": "unknown unit", "1,5s": "comma", "-1s": "negative",
		"10ms 50ms": "more than one", "1:30": "no unit", "5 days": "unknown unit", "1e30h": "too long",
	})
}

func TestParseBytes(t *testing.T) {
	check(t, ParseBytes, map[string]Bytes{
		"1500B": 1500, "1500 bytes": 1500, "150kB": 150_000, "150 KB": 150_000, "64KiB": 65536, "1.5MB": 1_500_000, "0": 0,
	}, map[string]string{"1500": "no unit", "150kb": "bits or bytes", "3 packets": "unknown unit", "1e30B": "too large"})
}

func TestParseRatio(t *testing.T) {
	check(t, ParseRatio, map[string]float64{"2%": 0.02, "0.7 %": 0.007, "100%": 1, "0": 0, "5 percent": 0.05},
		map[string]string{"0.02": "no unit", "2": "no unit", "101%": "over 100%", "0,5%": "comma"})
}

func TestRatesAreWrittenAsPeopleWriteThem(t *testing.T) {
	for rate, want := range map[Rate]string{0: "0bps", 0.5: "0.5bps", 300e3: "300kbps", 2.5e6: "2.5Mbps", 32e9: "32Gbps"} {
		assert.Equal(t, want, rate.String())
	}
	for _, rate := range []float64{-1, math.NaN(), math.Inf(1)} {
		_, err := Rate(rate).MarshalText()
		assert.Error(t, err)
	}
}

func TestWhatIsWrittenIsReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := Rate(rapid.Float64Range(0, 1e13).Draw(t, "rate"))
		text, err := json.Marshal(rate)
		require.NoError(t, err)
		var rateBack Rate
		require.NoError(t, json.Unmarshal(text, &rateBack))
		require.Equal(t, rate, rateBack)

		ratio := rapid.Float64Range(0, 1).Draw(t, "ratio")
		ratioBack, err := ParseRatio(FormatRatio(ratio))
		require.NoError(t, err)
		require.Equal(t, ratio, ratioBack)

		duration := time.Duration(rapid.Int64Range(0, int64(1000*time.Hour)).Draw(t, "duration"))
		durationBack, err := ParseDuration(duration.String())
		require.NoError(t, err)
		require.Equal(t, duration, durationBack)
	})
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2.5 Mbit/s", "1m30s", "64KiB", "0.5%", "1e3kbps", "0"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if rate, err := ParseRate(text); err == nil {
			back, err := ParseRate(rate.String())
			require.NoError(t, err)
			require.Equal(t, rate, back)
		}
		duration, _ := ParseDuration(text)
		require.True(t, duration >= 0 && duration <= Forever)
		size, _ := ParseBytes(text)
		require.GreaterOrEqual(t, size, Bytes(0))
		ratio, _ := ParseRatio(text)
		require.True(t, ratio >= 0 && ratio <= 1)
	})
}
