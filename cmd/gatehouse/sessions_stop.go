package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/model"
)

func (o *options) cancelCommand() *cobra.Command {
	var request api.Cancellation
	command := action("cancel WORK", "Stop a work, and wait until its processes are gone", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		id, err := o.runningWork(ctx, args[0])
		if err != nil {
			return err
		}
		path, err := recordPath("works", id, "cancel")
		if err != nil {
			return err
		}
		work, err := post[api.Work](ctx, o, path, request)
		if err == nil && work.Status != api.WorkReady {
			work, err = o.awaitWork(ctx, id)
		}
		return report(o, work, err, func(work api.Work) { fmt.Printf("%s has ended as %s.\n", work.Work, work.Outcome) })
	})
	command.Long = command.Short + ".\n\nA session's id stands for the work that it is on. The session stays open, and goes on to its next work.\n" +
		"A work that has already ended keeps its outcome."
	command.Flags().StringVar(&request.Reason, "reason", "", "the `text` that is shown with its outcome")
	return command
}

// runningWork takes a work's id as it is.
func (o *options) runningWork(ctx context.Context, id string) (string, error) {
	if !namesSession(id) {
		return id, nil
	}
	session, err := o.session(ctx, id)
	if err == nil && session.Running == "" {
		err = fmt.Errorf("%s is on no work; `%s` lists its works", id, o.hint("sessions", "show", id))
	}
	return session.Running, err
}

func (o *options) closeCommand() *cobra.Command {
	var request api.Closing
	command := action("close SESSION", "Close a session, so that it takes no more work", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		if err := checkOneOf("--mode", request.Mode, []string{"drain", "cancel"}); err != nil {
			return err
		}
		path, err := recordPath("sessions", args[0], "close")
		if err != nil {
			return err
		}
		session, err := post[api.Session](ctx, o, path, request)
		return report(o, session, err, func(session api.Session) {
			fmt.Printf("%s is %s.\n", session.Session, session.State)
			if session.State == model.SessionClosing {
				say("It closes once nothing of it is left running.")
			}
		})
	})
	command.Flags().StringVar(&request.Mode, "mode", "drain", "the `mode`: drain lets its works run first, and cancel stops them")
	return command
}
