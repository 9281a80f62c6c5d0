package main

import (
	"encoding/json"
	"io"
	"time"

	"github.com/spf13/cobra"

	"bwelab/internal/units"
)

// durationFlag reads a duration as a suite does, so 5min and "1.5 s" too.
type durationFlag time.Duration

func (d *durationFlag) Set(text string) (err error) {
	*(*time.Duration)(d), err = units.ParseDuration(text)
	return err
}

// String is "0" for no time, which keeps that default out of the help.
func (d *durationFlag) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }

func addDuration(cmd *cobra.Command, into *time.Duration, name string, value time.Duration, usage string) {
	*into = value
	cmd.Flags().Var((*durationFlag)(into), name, usage)
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
