package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/demo"
)

func (o *options) demoCommand() *cobra.Command {
	var assumeYes bool
	command := action("demo", "See the point in a minute, offline, in a temporary directory", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		ctx, forgetSignals := untilSignalled(ctx)
		defer forgetSignals()
		executable, err := os.Executable()
		if err != nil {
			return err
		}
		return demo.Run(ctx, demo.Options{Executable: executable, In: os.Stdin, Out: os.Stdout, AssumeYes: assumeYes})
	})
	command.Flags().BoolVarP(&assumeYes, "yes", "y", false, "approve the refund without asking")
	return command
}
