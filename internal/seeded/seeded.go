// Package seeded makes property tests draw the same cases in every run. A test package that uses rapid imports it for
// that effect. To try other cases, set RAPID_SEED or pass -rapid.seed; 0 is a new seed each time.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // a number is always valid
	}
}
