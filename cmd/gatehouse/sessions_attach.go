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
	command.Long = command.Short + ".\n\nRun it on the session's host, with the data directory of the server or worker there; a worker's also needs --url.\n" +
		"It waits for a window that is still opening. Ctrl-b d, or closing your terminal, leaves the session running.\n" +
		"Inside a tmux of your own with that prefix, press Ctrl-b twice."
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
		files := host.FilesOf(dir, session.Session)
		if err := o.checkAttachable(session, files); err != nil {
			return false, err
		}
		if terminal = files.Terminal(); session.Window.Open {
			if _, exited, err := terminal.Screen(ctx); err == nil && !exited || errors.Is(err, child.ErrNotOnPath) {
				return true, err
			}
		}
		tell()
		return false, nil
	})
	return terminal, err
}

func (o *options) checkAttachable(session api.Session, files host.Files) error {
	id := session.Session
	// A host makes these files before it opens the window.
	_, err := os.Stat(string(files))
	absent := errors.Is(err, fs.ErrNotExist)
	switch {
	case session.Window == nil:
		return o.noTerminal(id)
	case session.State == model.SessionClosed:
		return fmt.Errorf("%s is closed, and its window with it", id)
	case !session.Window.Open && session.Window.Problem != "" && session.Queued == 0:
		return fmt.Errorf("the window of %s has closed, and its next work opens it again: %s", id, session.Window.Problem)
	case absent && session.Window.Open:
		return fmt.Errorf("the window of %s is on the host %s, and not in %s: attach there, with the --data of the process that runs it", id, session.Host, files)
	case err != nil && !absent:
		return err
	case !term.IsTerminal(stdin) || !term.IsTerminal(stdout):
		return fmt.Errorf("attaching needs a terminal; without one, `%s` prints what the window shows", o.hint("sessions", "show", id, "--screen"))
	}
	return nil
}

func (o *options) noTerminal(id string) error {
	return fmt.Errorf("%s is headless, so it has no terminal; `%s` shows what was said", id, o.hint("sessions", "show", id, "--transcript"))
}
