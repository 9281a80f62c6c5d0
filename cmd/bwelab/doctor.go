package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bwelab/estimators/onnx"
	"bwelab/estimators/train/blas"
	"bwelab/harness"
	"bwelab/internal/assets"
	"bwelab/internal/vpx"
	"bwelab/scenarios"
	"bwelab/shaper/kernel"
)

func init() { commands = append(commands, doctorCommand) }

// check is one line of bwelab doctor. Only a needed one fails the command: the others each limit one feature.
type check struct {
	name   string
	needed bool
	run    func() (string, error)
}

var checks = []check{
	{"bwelab", true, func() (string, error) { return harness.Version(), nil }},
	{"libvpx", true, func() (string, error) { return vpx.Version(), nil }},
	{"cache", true, checkCache},
	{"backend virtual", true, func() (string, error) { return "two peers connect", harness.TryVirtual() }},
	{"backend tc", false, func() (string, error) { return kernel.Try(scenarios.TC) }},
	{"backend packet", false, func() (string, error) { return kernel.Try(scenarios.Packet) }},
	{"ONNX Runtime", false, func() (string, error) {
		library, err := onnx.Runtime()
		return library.Version + " at " + library.Path, err
	}},
	{"OpenBLAS", false, func() (string, error) { return blas.Start(1) }},
	programCheck("ffmpeg", "use video other than .y4m, .yuv and the built-in clips"),
	programCheck("python3", "run estimators in Python, or give each an interpreter"),
	{"assets", false, checkAssets},
}

func programCheck(name, purpose string) check {
	return check{name, false, func() (string, error) {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", errors.New("install it to " + purpose)
		}
		return path, nil
	}}
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what works on this machine, and why the rest does not",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			var broken error
			for _, c := range checks {
				state := "ok"
				detail, err := c.run()
				if err != nil {
					state, detail = "no", err.Error()
					if c.needed {
						broken = failure{fmt.Errorf("no suite can run until %s works", c.name)}
					}
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", c.name, state, detail)
			}
			return errors.Join(table.Flush(), broken)
		},
	}
}

func checkCache() (string, error) {
	dir, err := assets.CacheDir("")
	if err != nil {
		return "", err
	}
	probe, err := os.MkdirTemp(dir, "doctor")
	if err != nil {
		return "", fmt.Errorf("%w: set BWELAB_CACHE to a folder that you can write to", err)
	}
	return dir, os.Remove(probe)
}

func checkAssets() (string, error) {
	counts := map[string]int{}
	for _, asset := range assets.All() {
		counts[assetState(asset)]++
	}
	if counts[assetDamaged] > 0 {
		return "", fmt.Errorf("%d are damaged: see bwelab list assets, and fetch them again", counts[assetDamaged])
	}
	return fmt.Sprintf("%d of %d fetched", counts[assetFetched], len(assets.All())), nil
}

const (
	assetFetched = "fetched"
	assetAbsent  = "not fetched"
	assetDamaged = "damaged"
)

func assetState(asset assets.Asset) string {
	_, err := asset.Path()
	if _, missing := errors.AsType[*assets.MissingError](err); missing {
		return assetAbsent
	} else if err != nil {
		return assetDamaged
	}
	return assetFetched
}
