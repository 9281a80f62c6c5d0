package main

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"bwelab/internal/video"
	"bwelab/scoring/vmaf"
)

func init() { commands = append(commands, vmafCommand) }

func vmafCommand() *cobra.Command {
	var (
		jobs, width, height int
		asJSON              bool
		modelPath           string
	)
	command := &cobra.Command{
		Use:   "vmaf REFERENCE DISTORTED",
		Short: "Measure the VMAF and PSNR of a video against its original",
		Long: "Measure VMAF v0.6.1 and luma PSNR, frame by frame. The videos are .y4m, raw .yuv or anything ffmpeg reads,\n" +
			"and must have the same size and number of frames.",
		Example: "  bwelab vmaf original.y4m encoded.mp4 --json",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if jobs < 1 {
				return fmt.Errorf("--jobs must be at least 1, not %d", jobs)
			}
			model, err := vmaf.LoadModel(modelPath)
			if err != nil {
				return err
			}
			var clips [2]*video.Clip
			for i, path := range args {
				if clips[i], err = video.Read(video.Source{Path: path, Width: width, Height: height}); err != nil {
					return err
				}
				defer clips[i].Close()
			}
			comparison, err := vmaf.Compare(command.Context(), model, clips[0], clips[1], jobs)
			if err != nil {
				return fmt.Errorf("%s and %s: %w", args[0], args[1], err)
			}
			if asJSON {
				return printVMAFJSON(command.OutOrStdout(), model, comparison)
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "VMAF    %.3f\nPSNR    %.3f dB\nframes  %d\nmodel   %s\n",
				comparison.Mean.VMAF, comparison.Mean.PSNR, len(comparison.Frames), model.Name())
			return err
		},
	}
	flags := command.Flags()
	flags.IntVarP(&jobs, "jobs", "j", runtime.GOMAXPROCS(0), "frames scored at a time")
	flags.BoolVar(&asJSON, "json", false, "print JSON, with every frame's scores")
	flags.StringVar(&modelPath, "model", "", "a published v0.6.1-family `FILE` (NEG, 4K) in place of the built-in model")
	flags.IntVar(&width, "width", 0, "width of raw .yuv files whose names do not give it")
	flags.IntVar(&height, "height", 0, "height of raw .yuv files whose names do not give it")
	return command
}

func printVMAFJSON(w io.Writer, model *vmaf.Model, comparison vmaf.Comparison) error {
	output := struct {
		Model      string    `json:"model"`
		Mean       float64   `json:"mean"`
		Frames     []float64 `json:"frames"`
		PSNRMean   float64   `json:"psnr_mean"`
		PSNRFrames []float64 `json:"psnr_frames"`
	}{Model: model.Name(), Mean: comparison.Mean.VMAF, PSNRMean: comparison.Mean.PSNR}
	for _, score := range comparison.Frames {
		output.Frames = append(output.Frames, score.VMAF)
		output.PSNRFrames = append(output.PSNRFrames, score.PSNR)
	}
	return json.NewEncoder(w).Encode(output)
}
