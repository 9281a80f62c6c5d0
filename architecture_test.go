package bwelab_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mayImport is what each top folder may import beside itself and internal/. docs/architecture.md gives the reasons.
// A name that ends in a slash stands for all that is under it too.
var mayImport = map[string][]string{
	"internal":   {},
	"traces":     {},
	"estimators": {},
	"results":    {},
	"shaper":     {"traces"},
	"record":     {"estimators"},
	"scoring":    {"record", "results", "estimators", "estimators/mmsys", "estimators/external"},
	"report":     {"results"},
	"scenarios":  {"traces", "shaper", "estimators/", "record", "results", "harness/traffic", "scoring/vmaf"},
	"harness":    {"scenarios", "traces", "shaper/", "estimators/", "record", "results", "scoring/"},
}

// source is what the files of one folder declare.
type source struct {
	imports, testImports []string
	hasCode, hasPurpose  bool
}

func sources(t *testing.T) map[string]*source {
	folders := map[string]*source{}
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name()[0] == '.' || slices.Contains([]string{"bin", "dist", "runs"}, name)) {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			return err
		}
		if folders[path.Dir(name)] == nil {
			folders[path.Dir(name)] = &source{}
		}
		s := folders[path.Dir(name)]
		imports := &s.testImports
		if !strings.HasSuffix(name, "_test.go") {
			imports, s.hasCode, s.hasPurpose = &s.imports, true, s.hasPurpose || file.Doc != nil
		}
		for _, spec := range file.Imports {
			*imports = append(*imports, strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	}))
	require.Contains(t, folders, "harness/call")
	return folders
}

func TestImportsFollowTheArrows(t *testing.T) {
	for folder, s := range sources(t) {
		top, _, _ := strings.Cut(folder, "/")
		if top == "." || top == "cmd" || top == "examples" || folder == "internal/bench" || folder == "internal/tidetrain" {
			continue // programs put everything together
		}
		require.Contains(t, mayImport, top)
		allowed := append([]string{top + "/", "internal/"}, mayImport[top]...)
		for _, imported := range s.imports {
			if own, ours := strings.CutPrefix(imported, "bwelab/"); ours {
				assert.True(t, slices.ContainsFunc(allowed, func(name string) bool {
					return own == name || strings.HasSuffix(name, "/") && strings.HasPrefix(own+"/", name)
				}), "%s imports %s", folder, own)
			}
			if strings.HasPrefix(imported, "github.com/pion/") {
				assert.Equal(t, "harness", top, "only the harness knows of WebRTC, and %s imports %s", folder, imported)
			}
		}
	}
}

func TestEveryPackageOpensWithItsPurpose(t *testing.T) {
	for folder, s := range sources(t) {
		assert.True(t, s.hasPurpose || !s.hasCode, folder)
	}
}

func TestPropertyTestsAreSeeded(t *testing.T) {
	for folder, s := range sources(t) {
		if slices.Contains(s.testImports, "pgregory.net/rapid") {
			assert.True(t, slices.Contains(s.testImports, "bwelab/internal/seeded"), `a test in %s must import _ "bwelab/internal/seeded"`, folder)
		}
	}
}
