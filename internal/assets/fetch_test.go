package assets

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// The sums are what sha256sum and git hash-object print.
const (
	content       = "hello\n"
	contentSHA256 = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
	contentBlob   = "ce013625030ba8dba906f756967f9e9ca394464a"
)

// served is an asset on a local server, with an empty cache.
func served(t *testing.T, handler http.HandlerFunc) Asset {
	t.Setenv("BWELAB_CACHE", t.TempDir())
	t.Setenv("BWELAB_ASSETS", "")
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Asset{Name: "greeting", File: "models/greeting", URL: server.URL, SHA256: contentSHA256}
}

func sending(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func hanging(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, content[:3])
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func requireFetched(t *testing.T, a Asset, want string) {
	t.Helper()
	path, err := a.Path()
	require.NoError(t, err)
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}

func requireNothingLeft(t *testing.T, a Asset) {
	t.Helper()
	_, err := a.Path()
	require.Equal(t, &MissingError{a.Name}, err)
	files, err := filepath.Glob(filepath.Join(os.Getenv("BWELAB_CACHE"), "*", "*", "*"))
	require.NoError(t, err)
	require.Empty(t, files)
}

func TestFetchDownloadsOnce(t *testing.T) {
	var requests atomic.Int32
	a := served(t, func(w http.ResponseWriter, r *http.Request) { requests.Add(1); sending(content)(w, r) })
	_, err := a.Path()
	require.ErrorContains(t, err, "bwelab fetch greeting")

	var progress [2]int64
	for range 2 {
		require.NoError(t, Fetch(t.Context(), a, func(done, total int64) { progress = [2]int64{done, total} }))
	}
	requireFetched(t, a, content)
	require.Equal(t, [2]int64{6, 6}, progress)
	require.EqualValues(t, 1, requests.Load())
}

func TestFetchesMayRace(t *testing.T) {
	a := served(t, sending(content))
	var group errgroup.Group
	for range 8 {
		group.Go(func() error { return Fetch(t.Context(), a, nil) })
	}
	require.NoError(t, group.Wait())
	requireFetched(t, a, content)
}

func TestSchaferctIsCheckedByItsGitBlobID(t *testing.T) {
	matches, err := Match("schaferct")
	require.NoError(t, err)
	a := matches[0]
	a.URL = served(t, sending(content)).URL
	require.ErrorContains(t, Fetch(t.Context(), a, nil), "its git blob id is "+contentBlob+", not 2661359d")
	requireNothingLeft(t, a)

	a.GitBlob = contentBlob
	require.NoError(t, Fetch(t.Context(), a, nil))
	requireFetched(t, a, content)
}

func TestAClipWithoutAChecksumIsCheckedByItsShape(t *testing.T) {
	clip := "YUV4MPEG2 W4 H2 F60:1 Ip C420jpeg\n" + strings.Repeat("FRAME\n123456789012", 3)
	for text, want := range map[string]string{
		clip:                                   "",
		clip[:len(clip)-9]:                     "2.50 frames, not 3",
		strings.Replace(clip, "F60", "F30", 1): "lacks F60:1",
		"<html>Not found</html>":               "lacks YUV4MPEG2",
	} {
		a := served(t, sending(text))
		a.SHA256, a.Y4M = "", Y4M{Width: 4, Height: 2, FPS: 60, Frames: 3}
		if err := Fetch(t.Context(), a, nil); want == "" {
			require.NoError(t, err)
			requireFetched(t, a, clip)
		} else {
			require.ErrorContains(t, err, want)
			requireNothingLeft(t, a)
		}
	}
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"not the pinned file": sending("goodbye\n"),
		"404":                 http.NotFound,
		"unexpected EOF": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "6")
			sending(content[:3])(w, r)
		},
	} {
		a := served(t, handler)
		require.ErrorContains(t, Fetch(t.Context(), a, nil), want)
		requireNothingLeft(t, a)
	}
}

func TestAnInterruptedDownloadLeavesNothing(t *testing.T) {
	a := served(t, hanging)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Fetch(ctx, a, func(int64, int64) {
		_, err := a.Path()
		require.Equal(t, &MissingError{a.Name}, err, "half a file is not visible")
		cancel()
	})
	require.ErrorIs(t, err, context.Canceled)
	requireNothingLeft(t, a)
}

func TestAKilledDownloadIsNeverReadAndIsReclaimed(t *testing.T) {
	const urlVariable = "BWELAB_TEST_FETCH"
	if url := os.Getenv(urlVariable); url != "" {
		a := Asset{File: "models/greeting", URL: url, SHA256: contentSHA256}
		_ = Fetch(t.Context(), a, func(int64, int64) { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
		return
	}
	a := served(t, sending(content))
	child := exec.Command(os.Args[0], "-test.run="+t.Name())
	child.Env = append(os.Environ(), urlVariable+"="+a.URL)
	require.ErrorContains(t, child.Run(), "killed")
	_, err := a.Path()
	require.ErrorContains(t, err, "bwelab fetch greeting")

	require.NoError(t, Fetch(t.Context(), a, nil))
	requireFetched(t, a, content)
	files, err := filepath.Glob(filepath.Join(os.Getenv("BWELAB_CACHE"), "*", "*", "*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
}

func TestAStalledServerIsGivenUp(t *testing.T) {
	defer func(limit time.Duration) { stallLimit = limit }(stallLimit)
	stallLimit = 50 * time.Millisecond
	a := served(t, hanging)
	require.ErrorIs(t, Fetch(t.Context(), a, nil), errStalled)
	requireNothingLeft(t, a)
}

func TestTheAssetsFolderComesFirstUnlessItsCopyIsDamaged(t *testing.T) {
	a := served(t, sending(content))
	folder := t.TempDir()
	t.Setenv("BWELAB_ASSETS", folder)
	local := filepath.Join(folder, a.File)
	require.NoError(t, os.MkdirAll(filepath.Dir(local), 0o755))
	require.NoError(t, os.WriteFile(local, []byte("damaged"), 0o644))

	_, err := a.Path()
	require.ErrorContains(t, err, local+": its SHA-256 is")
	require.ErrorAs(t, err, new(*MissingError))
	require.NoError(t, Fetch(t.Context(), a, nil))
	requireFetched(t, a, content)
	untouched, err := os.ReadFile(local)
	require.NoError(t, err)
	require.Equal(t, "damaged", string(untouched))

	require.NoError(t, os.WriteFile(local, []byte(content), 0o644))
	path, err := a.Path()
	require.NoError(t, err)
	require.Equal(t, local, path)
}

func TestFetchRepairsTheCache(t *testing.T) {
	a := served(t, sending(content))
	require.NoError(t, Fetch(t.Context(), a, nil))
	path, err := a.Path()
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, 2))
	_, err = a.Path()
	require.ErrorContains(t, err, "bwelab fetch greeting")
	require.NoError(t, Fetch(t.Context(), a, nil))
	requireFetched(t, a, content)
}
