package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bwelab/internal/assets"
	"bwelab/scenarios"
)

func init() { commands = append(commands, fetchCommand) }

func fetchCommand() *cobra.Command {
	var list bool
	cmd := &cobra.Command{
		Use:   "fetch NAME|SUITE...",
		Short: "Download other people's models, traces and video",
		Long: "Download assets into the cache, by name, by glob, or all that a suite needs, and print where each is.\n" +
			"Each is checked against its pinned checksum. No other command downloads anything.",
		Example:           "  bwelab fetch pioneer 'nyc/*'\n  bwelab fetch leaderboard\n  bwelab fetch --list",
		ValidArgsFunction: completeSuiteOrAsset,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && list {
				return printAssetStates(cmd.OutOrStdout(), assets.All())
			} else if len(args) == 0 {
				return errors.New("name an asset or a suite to fetch; `bwelab fetch --list` shows the assets")
			}
			wanted, err := wantedAssets(args)
			switch {
			case err != nil:
				return err
			case len(wanted) == 0:
				fmt.Fprintln(cmd.ErrOrStderr(), "nothing to fetch: no assets are needed")
				return nil
			case list:
				return printAssetStates(cmd.OutOrStdout(), wanted)
			}
			return fetchAssets(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), wanted)
		},
	}
	cmd.Flags().BoolVar(&list, "list", false, "download nothing; show whether each asset is at hand, and its licence")
	return cmd
}

// wantedAssets resolves every name before anything is downloaded.
func wantedAssets(names []string) ([]assets.Asset, error) {
	var wanted []assets.Asset
	for _, name := range names {
		matches, err := assets.Match(strings.TrimPrefix(name, "asset:"))
		if err != nil && looksLikeSuite(name) {
			matches, err = scenarios.Assets(name)
		}
		if err != nil {
			return nil, err
		}
		for _, asset := range matches {
			if !slices.Contains(wanted, asset) {
				wanted = append(wanted, asset)
			}
		}
	}
	return wanted, nil
}

func looksLikeSuite(name string) bool {
	for _, suite := range scenarios.Shipped() {
		if strings.EqualFold(suite.Name, name) {
			return true
		}
	}
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() || slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// fetchAssets goes on after a failure, so that one dead address does not hold back the rest.
func fetchAssets(ctx context.Context, out, messages io.Writer, wanted []assets.Asset) error {
	var failures []error
	var credits []string
	for _, asset := range wanted {
		lastReport := time.Now()
		err := assets.Fetch(ctx, asset, func(done, total int64) {
			if time.Since(lastReport) < 2*time.Second {
				return
			}
			lastReport = time.Now()
			if total > 0 {
				fmt.Fprintf(messages, "%s: %d%% of %.1f MB\n", asset.Name, 100*done/total, float64(total)/1e6)
			} else {
				fmt.Fprintf(messages, "%s: %.1f MB\n", asset.Name, float64(done)/1e6)
			}
		})
		if ctx.Err() != nil {
			return failure{errors.New("interrupted: run the same command again to fetch the rest")}
		}
		var path string
		if err == nil {
			path, err = asset.Path()
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		fmt.Fprintf(out, "%s\t%s\n", asset.Name, path)
		if credit := fmt.Sprintf("Cite: %s (licence: %s)", asset.Citation, asset.Licence); !slices.Contains(credits, credit) {
			credits = append(credits, credit)
		}
	}
	for _, credit := range credits {
		fmt.Fprintln(messages, credit)
	}
	if failures != nil {
		return failure{errors.Join(failures...)}
	}
	return nil
}

func printAssetStates(w io.Writer, list []assets.Asset) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "asset\tkind\tstate\tlicence")
	for _, asset := range list {
		state := "at hand"
		if _, err := asset.Path(); err != nil {
			state = "missing"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", asset.Name, asset.Kind, state, asset.Licence)
	}
	return table.Flush()
}
