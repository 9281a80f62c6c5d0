package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"bwelab/results"
)

// mismatch says why the calls of two manifests are not the same.
func mismatch(a, b *results.Manifest) string {
	var causes []string
	if a.Name != b.Name {
		return fmt.Sprintf("the suites differ (%q and %q)", a.Name, b.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(a.Suite)) {
		one, _ := json.Marshal(a.Suite[key]) // both have been, or will be, written as JSON
		other, _ := json.Marshal(b.Suite[key])
		if !sameJSON(one, other) {
			causes = append(causes, fmt.Sprintf("the suite's %s differs (%.100s and %.100s)", key, one, other))
		}
	}
	for _, name := range differingKeys(a.Inputs, b.Inputs) {
		causes = append(causes, fmt.Sprintf("the contents of %s differ", name))
	}
	for _, name := range differingKeys(a.Versions, b.Versions) {
		if name == "bwelab_sha256" {
			causes = append(causes, "the builds of bwelab differ (use copies of one binary)")
		} else {
			causes = append(causes, fmt.Sprintf("the versions of %s differ (%s and %s)", name, a.Versions[name], b.Versions[name]))
		}
	}
	if causes == nil {
		return fmt.Sprintf("the calls differ (%d and %d) in their inputs or their order: compare the two %s", a.Calls, b.Calls, results.ManifestFile)
	}
	const most = 5
	return strings.Join(causes[:min(len(causes), most)], "; ")
}

// sameJSON disregards the order of keys.
func sameJSON(a, b []byte) bool {
	var one, other any
	return json.Unmarshal(a, &one) == nil && json.Unmarshal(b, &other) == nil && reflect.DeepEqual(one, other)
}

// differingKeys gives the keys that both have, with other values.
func differingKeys(a, b map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(key string) bool { return b[key] == "" || b[key] == a[key] })
}
