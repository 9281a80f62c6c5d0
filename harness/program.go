package harness

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"bwelab/estimators"
	"bwelab/estimators/onnx"
	"bwelab/internal/vpx"
	"bwelab/scenarios"
)

// selfExecutable is the running program, even if a build has since replaced its file.
const selfExecutable = "/proc/self/exe"

// Version is bwelab's own version, which Go takes from git: a tag, or else the time and hash of the commit.
func Version() string {
	// In a user's own program the main module is theirs. Without git, the version is "(devel)".
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Path == "bwelab" && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version
	}
	return "unreleased"
}

// program is the code that makes results. A call that other code ran is not reused, as an estimator or a formula
// may have changed in between.
type program struct {
	versions map[string]string
}

func identifyProgram(suite *scenarios.Suite) (*program, error) {
	executable, err := os.Open(selfExecutable)
	if err != nil {
		return nil, err
	}
	defer executable.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, executable); err != nil {
		return nil, err
	}
	versions := map[string]string{
		"bwelab": Version(), "bwelab_sha256": fmt.Sprintf("%x", hash.Sum(nil)),
		"go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH, "libvpx": vpx.Version(),
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "github.com/pion/webrtc/v4" {
				versions["pion"] = module.Version
			}
		}
	}
	if slices.ContainsFunc(suite.Calls, func(call scenarios.Call) bool { return usesONNX(&call) }) {
		library, err := onnx.Runtime()
		if err != nil {
			return nil, err
		}
		versions["onnxruntime"] = library.Version
	}
	return &program{versions}, nil
}

func usesONNX(call *scenarios.Call) bool {
	return slices.ContainsFunc(call.Estimators(), func(e scenarios.Estimator) bool {
		return slices.ContainsFunc(onnx.Definitions, func(d estimators.Definition) bool { return d.Name == e.Definition })
	})
}

// identity is a hash of the code that a call runs.
func (p *program) identity(call *scenarios.Call) string {
	code := p.versions["bwelab_sha256"] + p.versions["libvpx"]
	if usesONNX(call) {
		code += p.versions["onnxruntime"]
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(code)))
}
