// Package tmux runs a window session's terminal: a tmux server of its own, in
// the session's directory, that reads nobody's settings and outlives the gateway.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/gatehouse/gatehouse/internal/child"
	"github.com/gatehouse/gatehouse/internal/proctree"
)

const (
	// Program is looked for on the gateway's PATH. It must be version 3.2 or later.
	Program = "tmux"
	// socket is relative to the directory, whose path may be too long for a socket's.
	socket = "tmux.sock"
	// shown is the tmux session that people attach to.
	shown = "agent"

	commandTimeout = 10 * time.Second
)

// settings leave a person no key that would add a pane beside the shown one, or take its place.
const settings = `unbind -a
bind d detach-client
bind [ copy-mode
bind C-b send-prefix
set -s escape-time 10
set -s focus-events on
set -g remain-on-exit on
set -g default-size 120x40
set -g history-limit 10000
set -g update-environment ""
set -g status-left ""
set -g window-status-current-format " Gatehouse"
set -g status-right "Ctrl-b d leaves it running "
`

// Server is the one in Dir, whether or not it runs. Leash is its process tree's.
type Server struct{ Dir, Leash string }

// Show implements harness.Terminal.
func (s Server) Show(ctx context.Context, command *exec.Cmd) error {
	return s.add(ctx, command, "-s", shown)
}

// Hide implements harness.Terminal.
func (s Server) Hide(ctx context.Context, command *exec.Cmd) error { return s.add(ctx, command) }

// launcher hides the server from the agent, whose own use of tmux would reach it.
const launcher = `unset TMUX TMUX_PANE; cd "$0" && exec "$@"`

func (s Server) add(ctx context.Context, command *exec.Cmd, flags ...string) error {
	if !proctree.Alive(s.Leash) {
		if err := s.start(ctx, command.Env); err != nil {
			return err
		}
	}
	argv := slices.Concat([]string{"/bin/sh", "-c", launcher, command.Dir, command.Path}, command.Args[1:])
	for i, argument := range argv {
		if start, separates := strings.CutSuffix(argument, ";"); separates {
			argv[i] = start + `\;`
		}
	}
	// A new session gets its client's PATH, and not the server's.
	_, err := s.runIn(ctx, command.Env, slices.Concat([]string{"new-session", "-d"}, flags, []string{"--"}, argv)...)
	return err
}

// start gives the server the environment, which keeps secrets off every command line.
func (s Server) start(ctx context.Context, environ []string) error {
	if err := errors.Join(os.WriteFile(filepath.Join(s.Dir, "tmux.conf"), []byte(settings), 0o600), os.RemoveAll(filepath.Join(s.Dir, socket))); err != nil {
		return err
	}
	server, err := s.command("-D", "-f", "tmux.conf")
	if err != nil {
		return err
	}
	server.Env = environ
	tree, err := proctree.Detach(server, s.Leash)
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (string, error) {
		select {
		case <-tree.Gone():
			return "", backoff.Permanent(errors.New("tmux did not start; a window needs version 3.2 or later"))
		default:
			return s.run(ctx, "list-sessions")
		}
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(commandTimeout))
	return err
}

// Title implements harness.Terminal.
func (s Server) Title(ctx context.Context) (string, error) {
	title, err := s.run(ctx, "display-message", "-p", "-t", shown+":", "#{pane_title}")
	return strings.TrimSpace(title), err
}

// ErrClosed is Screen's error when the server or the shown pane is gone. Any other may pass, as on a busy machine.
var ErrClosed = errors.New("its terminal was closed")

// Screen returns the text that the shown program has drawn, and whether that has exited.
func (s Server) Screen(ctx context.Context) (text string, exited bool, err error) {
	output, err := s.run(ctx, "display-message", "-p", "-t", shown+":", "#{pane_dead}", ";", "capture-pane", "-p", "-t", shown+":")
	if exit, refused := errors.AsType[*exec.ExitError](err); refused && exit.Exited() || err != nil && !proctree.Alive(s.Leash) {
		return "", false, ErrClosed
	}
	dead, text, _ := strings.Cut(output, "\n")
	return strings.TrimRight(text, "\n"), dead == "1", err
}

// LastWords returns what a program that has exited left in the terminal, with its scrollback.
func (s Server) LastWords(ctx context.Context) string {
	output, _ := s.run(ctx, "capture-pane", "-p", "-J", "-S", "-40", "-t", shown+":") // with none, the reason says less
	return strings.Join(strings.Fields(output), " ")
}

// Attach is the command that shows the terminal. Its end leaves all running.
func (s Server) Attach() (*exec.Cmd, error) {
	command, err := s.command("-N", "attach-session", "-t", shown)
	if err != nil {
		return nil, err
	}
	// It runs in a person's own terminal, which may be inside their own tmux.
	command.Env, command.SysProcAttr = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TMUX=") }), nil
	return command, nil
}

func (s Server) command(args ...string) (*exec.Cmd, error) {
	return child.Command(append([]string{Program, "-u", "-S", socket}, args...), nil, s.Dir)
}

func (s Server) run(ctx context.Context, args ...string) (string, error) {
	return s.runIn(ctx, nil, args...)
}

// runIn runs a client, with environ unless that is nil.
func (s Server) runIn(ctx context.Context, environ []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	command, err := s.command(append([]string{"-N"}, args...)...)
	if err != nil {
		return "", err
	}
	if environ != nil {
		command.Env = environ
	}
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr, command.WaitDelay = &stdout, &stderr, time.Second
	if err := child.Run(ctx, command); err != nil {
		return "", fmt.Errorf("tmux %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}
