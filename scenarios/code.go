package scenarios

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bwelab/estimators/external"
)

// Limits on an estimator's folder, which refuse a home folder named by mistake.
const (
	maxCodeFiles = 20_000
	maxCodeBytes = 8 << 30
)

// A file in an estimator's folder counts unless it is known not to matter, since weights go by any name. To count one
// too many reruns a call; to miss one would keep a stale result.
var (
	logFile     = regexp.MustCompile(`(?i)\.(log(\.\d+)?|out|err|tmp)$|tfevents|(^|[-_.])logs?\.(txt|csv|jsonl?)$`)
	inertFile   = regexp.MustCompile(`(?i)^\.|~$|\.(pyc|md|rst|ipynb|html|pdf|png|jpg|svg)$`)
	inertFolder = regexp.MustCompile(`(?i)^(\..*|__pycache__|node_modules)$`)
	// Training programs save their weights among their logs, so in such a folder it is text that does not count.
	logFolder = regexp.MustCompile(`(?i)(^|/)logs?/`)
	textFile  = regexp.MustCompile(`(?i)^[^.]*$|\.(txt|csv|tsv|jsonl)$`)
)

// isLog goes by name, but for a program called a.out.
func isLog(info os.FileInfo) bool { return logFile.MatchString(info.Name()) && info.Name() != "a.out" }

// codeWalk lists the files that can change what an estimator does.
type codeWalk struct {
	root    string
	skip    map[string]bool
	visited map[string]bool // links may form a loop
	files   []string        // relative to root, in a fixed order
	bytes   int64
}

func (w *codeWalk) folder(relative string) error {
	folder := filepath.Join(w.root, relative)
	target, err := filepath.EvalSymlinks(folder)
	if err != nil || w.visited[target] {
		return err
	}
	w.visited[target] = true
	entries, err := os.ReadDir(folder)
	if err != nil || relative != "." && external.IsForeign(entries) {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(relative, entry.Name())
		info, err := os.Stat(filepath.Join(w.root, name))
		switch {
		case err != nil: // a dangling link, which the estimator cannot read either
		case info.IsDir() && !inertFolder.MatchString(entry.Name()):
			if err := w.folder(name); err != nil {
				return err
			}
		case !info.Mode().IsRegular() || isLog(info) || inertFile.MatchString(entry.Name()) || w.skip[filepath.Join(w.root, name)]:
		case !logFolder.MatchString(name) || !textFile.MatchString(entry.Name()):
			w.files, w.bytes = append(w.files, name), w.bytes+info.Size()
		}
		if len(w.files)+len(w.visited) > maxCodeFiles || w.bytes > maxCodeBytes {
			return fmt.Errorf("%s holds over %d files or %d GiB: give the estimator a folder of its own",
				w.root, maxCodeFiles, maxCodeBytes>>30)
		}
	}
	return nil
}

// folderDigest is the SHA-256 of the code and weights in a folder, which it enters in the suite's list.
func (l *loader) folderDigest(r ref) string {
	root := r.path()
	sum, err := l.digests.get(root+"/", func() (string, error) {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return "", fmt.Errorf("there is no folder %.300s", root)
		}
		walk := codeWalk{root: root, skip: l.notCode, visited: map[string]bool{}}
		if err := walk.folder("."); err != nil {
			return "", err
		}
		var listing []byte
		for _, name := range walk.files {
			sum, err := hashFile(filepath.Join(root, name))
			if err != nil {
				return "", err
			}
			listing = fmt.Appendf(listing, "%s %q\n", sum, name)
		}
		return hashBytes(listing), nil
	})
	if err != nil {
		l.add(r.at, "%v", err)
	}
	l.inputs[r.text] = sum
	return sum
}

var scriptExtensions = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".lua", ".jl", ".r", ".pl"}

// withImportable is a file and, if it is a script, the others of its language beside it.
func withImportable(named file) []file {
	files, extension := []file{named}, filepath.Ext(named.path)
	if !slices.Contains(scriptExtensions, strings.ToLower(extension)) {
		return files
	}
	beside, _ := ref{"*" + extension, place{input: input{folder: filepath.Dir(named.path)}}}.glob() // none, if it cannot be listed
	for _, each := range beside {
		if each.label != filepath.Base(named.path) {
			files = append(files, file{filepath.Join(filepath.Dir(named.label), each.label), each.path})
		}
	}
	return files
}

// commandDigest covers a command's program, and the files and folders that its arguments name.
func (l *loader) commandDigest(command *node) string {
	var sums []string
	for i, word := range command.list() {
		r := ref{word.text, command.at}
		if option, value, found := strings.Cut(r.text, "="); found && strings.HasPrefix(option, "-") {
			r.text = value
		}
		path := r.path()
		if i == 0 && !strings.ContainsRune(r.text, filepath.Separator) {
			if found, err := exec.LookPath(r.text); err == nil {
				path = found
			}
		}
		info, err := os.Stat(path)
		switch {
		case err != nil || r.text == "":
		case info.Mode().IsRegular() && (i == 0 || !isLog(info)):
			for _, each := range withImportable(file{r.text, path}) {
				sums = append(sums, l.digest(each, word.at))
			}
		case info.IsDir() && !filepath.IsAbs(r.text) && !logFolder.MatchString(r.text+"/"):
			sums = append(sums, l.folderDigest(r))
		}
	}
	return strings.Join(sums, " ")
}
