package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/child"
	"github.com/gatehouse/gatehouse/internal/sessions/host"
	"github.com/gatehouse/gatehouse/internal/tmux"
	"github.com/gatehouse/gatehouse/model"
)

func (o *options) attachCommand() *cobra.Command {
	command := action("attach SESSION", "Show a window session's terminal, and type into it", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		terminal, err := o.awaitWindow(ctx, args[0])
		if err != nil {
			return err
		}
		viewer, err := terminal.Attach()
		if err == nil {
			err = os.Chdir(viewer.Dir)
		}
		if err != nil {
			return err
		}
		// Becoming the viewer leaves no process between it and the terminal's signals.
		return syscall.Exec(viewer.Path, viewer.Args, viewer.Env)
	})
	command.Long = command.Short + ".\n\nRun it on the session's host, with that host's data directory. It waits for a window that is still opening.\n" +
		"Ctrl-b d, or closing your terminal, leaves the session running."
	return command
}

// awaitWindow returns a session's terminal once there is something in it to show.
func (o *options) awaitWindow(ctx context.Context, id string) (terminal tmux.Server, err error) {
	path, err := recordPath("sessions", id)
	if err != nil {
		return terminal, err
	}
	dir, err := o.dir()
	if err != nil {
		return terminal, err
	}
	tell := sync.OnceFunc(func() { say("Waiting for its window to open. Ctrl-C stops waiting.") })
	err = follow(ctx, o, path, nil, func(session api.Session) (bool, error) {
		if err := o.checkAttachable(session); err != nil {
			return false, err
		}
		if files := host.FilesOf(dir, session.Session); session.Window.Open {
			// A host makes these files before it opens the window.
			if _, err := os.Stat(string(files)); errors.Is(err, fs.ErrNotExist) {
				return false, onItsHost(session, "the window is not in the data directory "+string(dir))
			} else if err != nil {
				return false, err
			}
			terminal = files.Terminal()
			if _, exited, err := terminal.Screen(ctx); err == nil && !exited || errors.Is(err, child.ErrNotOnPath) {
				return true, err
			}
		}
		tell()
		return false, nil
	})
	return terminal, err
}

func (o *options) checkAttachable(session api.Session) error {
	id := session.Session
	switch {
	case session.Window == nil:
		return o.noTerminal(id)
	case session.State == model.SessionClosed:
		return fmt.Errorf("%s is closed, and its window with it", id)
	case !session.Window.Open && session.Window.Problem != "" && session.Queued == 0:
		return fmt.Errorf("the window of %s has closed, and its next work opens it again: %s", id, session.Window.Problem)
	case o.serverURL() != "":
		return onItsHost(session, "a terminal can't be reached by --url or "+urlVariable)
	case !term.IsTerminal(stdin) || !term.IsTerminal(stdout):
		return fmt.Errorf("attaching needs a terminal; without one, `%s` prints what the window shows", o.hint("sessions", "show", id, "--screen"))
	}
	return nil
}

func (o *options) noTerminal(id string) error {
	return fmt.Errorf("%s is headless, so it has no terminal; `%s` shows what was said", id, o.hint("sessions", "show", id, "--transcript"))
}

func onItsHost(session api.Session, why string) error {
	where := "the session's host"
	if session.Host != "" {
		where += ", " + session.Host
	}
	return fmt.Errorf("%s: run `%s` on %s, with the --data of the worker there", why, session.Window.Attach, where)
}
