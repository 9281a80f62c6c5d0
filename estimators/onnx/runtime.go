package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"testing"

	ort "github.com/yalue/onnxruntime_go"
)

const (
	libraryVariable = "BWELAB_ONNXRUNTIME"
	libraryName     = "libonnxruntime.so"
	howToInstall    = "link to bwelab rather than copy it, run `scripts/setup build` in its checkout, or set " +
		libraryVariable + " to the " + libraryName + " of ONNX Runtime 1.24 or later"
)

// Library is the ONNX Runtime in use.
type Library struct {
	Version string `json:"version"`
	Path    string `json:"path"`
}

// Runtime loads ONNX Runtime, once per process. Its error says how to get the library.
func Runtime() (Library, error) { return loadOnce() }

var loadOnce = sync.OnceValues(func() (Library, error) {
	// Official builds report to Microsoft from the moment they start. The API's switch comes too late for the
	// first event; this variable keeps the uploader and the device identifier from being made at all.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return Library{}, err
	}
	var failures error
	for _, path := range candidates() {
		ort.SetSharedLibraryPath(path)
		// Errors are returned to us; the log would only repeat them over the progress bar.
		err := ort.InitializeEnvironment(ort.WithLogLevelFatal())
		if err == nil {
			return Library{Version: ort.GetVersion(), Path: resolved(path)}, ort.DisableTelemetry()
		}
		failures = cmp.Or(failures, fmt.Errorf("%s: %w", path, cmp.Or(errors.Unwrap(err), err)))
	}
	return Library{}, fmt.Errorf("cannot load ONNX Runtime: %s (%w)", howToInstall, failures)
})

// candidates are the names to try. A library that was named or found is never passed over for another: the
// results would silently come from a different runtime.
func candidates() []string {
	if path := os.Getenv(libraryVariable); path != "" {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, libraryName)
		}
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		return []string{path}
	}
	var folders []string
	if executable, err := os.Executable(); err == nil {
		folders = append(folders, filepath.Join(executable, "../../lib/bwelab"), filepath.Join(executable, "../../.tools/lib"))
	}
	// A test binary lies outside the checkout. No other may trust the path it was compiled at.
	if _, source, _, ok := runtime.Caller(0); ok && testing.Testing() {
		folders = append(folders, filepath.Join(source, "../../../.tools/lib"))
	}
	for _, folder := range folders {
		path := filepath.Join(folder, libraryName)
		if _, err := os.Stat(path); err == nil {
			return []string{path}
		}
	}
	return []string{libraryName + ".1", libraryName}
}

// resolved is the file that the system's loader chose for a bare name.
func resolved(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	maps, _ := os.ReadFile("/proc/self/maps") // Without it, the name is all that is known.
	return cmp.Or(regexp.MustCompile(`/.*/libonnxruntime\.so.*`).FindString(string(maps)), path)
}
