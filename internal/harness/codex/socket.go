package codex

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/gatehouse/gatehouse/internal/harness"
)

const (
	startPatience   = time.Minute
	maxMessageBytes = 256 << 20
)

// socketOf is where a window's server listens. Codex makes it a link to a path that is short enough for a socket.
func socketOf(launch *harness.Launch) string { return filepath.Join(launch.StateDir, "server.sock") }

func logOf(launch *harness.Launch) string { return filepath.Join(launch.StateDir, "server.log") }

// logged prepares a hidden Codex. Its log gets the suffix ".ended" when it exits.
func logged(launch *harness.Launch, args ...string) *exec.Cmd {
	_ = os.Remove(logOf(launch) + ".ended") // there may be none
	command := launch.Command(args...)
	command.Args = slices.Concat([]string{"/bin/sh", "-c", `NO_COLOR=1 "$@" 2>"$0"; mv "$0" "$0.ended"`, logOf(launch)}, command.Args)
	command.Path = command.Args[0]
	return command
}

// exited says why a window's server has ended, or is nil if that isn't known to be so.
func exited(launch *harness.Launch) error {
	log, err := os.ReadFile(logOf(launch) + ".ended")
	if err != nil {
		return nil //nolint:nilerr // no such file is the usual case
	}
	var complaints harness.Complaints
	_, _ = complaints.Write(log)
	return complaints.Explain(errServerGone)
}

var errServerGone = errors.New("the app-server of its Codex has exited")

// dial connects to a window's server, which may still be starting, and returns its socket's real path.
func dial(ctx context.Context, launch *harness.Launch, l listener) (codex server, socket string, err error) {
	client := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}}
	conn, err := backoff.Retry(ctx, func() (conn *websocket.Conn, err error) {
		if err := exited(launch); err != nil {
			return nil, backoff.Permanent(err)
		}
		if socket, err = filepath.EvalSymlinks(socketOf(launch)); err == nil {
			conn, _, err = websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // the connection has it
		}
		return conn, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(startPatience))
	if err != nil {
		return codex, "", fmt.Errorf("reaching Codex: %w", err)
	}
	conn.SetReadLimit(maxMessageBytes)
	return connect(ctx, frames{ctx, conn}, l), socket, nil
}

// frames is a jsonrpc2.ObjectStream of one message to a frame.
type frames struct {
	ctx  context.Context
	conn *websocket.Conn
}

func (f frames) WriteObject(message any) error { return wsjson.Write(f.ctx, f.conn, message) }
func (f frames) ReadObject(message any) error  { return wsjson.Read(f.ctx, f.conn, message) }
func (f frames) Close() error                  { return f.conn.CloseNow() }
