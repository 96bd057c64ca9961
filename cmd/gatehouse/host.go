package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/api"
)

func (o *options) statusCommand() *cobra.Command {
	return action("status", "Exit 0 only when this data directory's own server is ready", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		status, err := get[api.Status](ctx, o, "/status", nil)
		if err != nil {
			status.Problem = err.Error()
		} else if !status.Ready {
			err = fmt.Errorf("the server at %s is not ready: %s", status.URL, status.Problem)
		}
		if printErr := report(o, status, nil, func(status api.Status) {
			if status.Ready {
				fmt.Printf("ready at %s (version %s, epoch %d, settings revision %d)\n", status.URL, status.Version, status.Epoch, status.SettingsRevision)
			}
		}); printErr != nil {
			return printErr
		}
		return err
	})
}

func (o *options) reloadCommand() *cobra.Command {
	return action("reload", "Reread the settings; if they are wrong, the old ones stay", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		reloaded, err := post[api.Reloaded](ctx, o, "/reload", nil)
		if err != nil {
			return err
		}
		warn(reloaded.Warnings)
		o.pointOutGrown(reloaded.GrownTokens)
		return report(o, reloaded, nil, func(reloaded api.Reloaded) { fmt.Printf("Settings revision %d is in force.\n", reloaded.Revision) })
	})
}

func (o *options) drainCommand() *cobra.Command {
	var wait bool
	command := action("drain", "Stop taking work, and let running calls finish", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		status, err := post[api.Status](ctx, o, "/drain?wait="+strconv.FormatBool(wait), nil)
		return report(o, status, err, func(status api.Status) {
			fmt.Printf("Draining, with %d calls still running. The server takes work again after a restart.\n", status.RunningCalls)
		})
	})
	command.Flags().BoolVar(&wait, "wait", false, "return only when the running calls have finished")
	return command
}
