package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/client"
	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/relay"
)

const hookTokenVariable = "GATEHOUSE_HOOK_TOKEN"

// blocked is the exit status that harnesses take as a hook's no.
const blocked = exitStatus(2)

func (o *options) hookCommand() *cobra.Command {
	var credentials string
	var timeout time.Duration
	hook := relay.Hook{Find: func() (*client.Client, error) { return o.findForHook(credentials) }}
	command := action("hook", "Pass a harness's hook, from stdin, to the gateway", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return passHook(ctx, hook)
	})
	command.Long = "Prints the gateway's reply to a hook. If a tool or a prompt waits on that and none comes, it denies by itself\n" +
		"and exits with 2, since a harness lets through whatever a hook fails to answer.\n" +
		"Its token is that of --credentials, else " + hookTokenVariable + "."
	credentialsFlag(command, &credentials)
	command.Flags().DurationVar(&timeout, "timeout", 9*time.Minute, "the longest that it takes, a person's decision included; keep it below the harness's own")
	command.Flags().DurationVar(&hook.Patience, "patience", 15*time.Second, "how long the gateway may be away or silent")
	return command
}

func credentialsFlag(command *cobra.Command, into *string) {
	command.Flags().StringVar(into, "credentials", "", "a session's credential `file`, which is read anew for each request")
}

func passHook(ctx context.Context, hook relay.Hook) error {
	payload, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	event, err := harness.ParseHook(payload)
	if err != nil {
		say("gatehouse: %v", err)
		return blocked // it may have been about a tool
	}
	reply, err := hook.Send(ctx, payload)
	if err != nil && event.Gates() {
		denial := "Denied, since Gatehouse gave no permission: " + err.Error()
		fmt.Printf("%s\n", event.Reply(harness.Verdict{Denial: denial}))
		say("%s", denial)
		return blocked
	} else if err != nil {
		return err
	}
	fmt.Printf("%s\n", reply)
	return nil
}

func (o *options) findForHook(credentialsFile string) (gateway *client.Client, err error) {
	credentials := client.Credentials{HookToken: os.Getenv(hookTokenVariable)}
	if credentialsFile == "" {
		gateway, err = o.reach("")
	} else if credentials, err = client.ReadCredentials(credentialsFile); err == nil {
		gateway, err = credentials.Reach()
	}
	if err == nil {
		gateway.Token = credentials.HookToken
	}
	return gateway, err
}
