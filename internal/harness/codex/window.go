package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gatehouse/gatehouse/internal/harness"
)

const (
	// threadFile names the thread that was last on screen, for a process that adopts the window.
	threadFile = "thread"
	// openedFile is written once for each window, and so has the time of its opening.
	openedFile = "opened"
	// windowPatience lets a window's hooks outlast a restart of the gateway.
	windowPatience = time.Minute
)

// Stop and Interrupt end a work before the next prompt can begin. What they miss, the attendant reports.
var windowEvents = slices.Concat(toolEvents, []string{"UserPromptSubmit", "Stop", "Interrupt"})

// OpenWindow implements harness.WindowDriver. The server is hidden, and the terminal interface is one of its clients.
func (Driver) OpenWindow(ctx context.Context, window *harness.Window) error {
	launch, hooks := &window.Launch, hooksOf(window.Gateway, windowPatience, windowEvents)
	if err := errors.Join(prepareHome(launch, hooks), os.RemoveAll(socketOf(launch))); err != nil {
		return err
	}
	if err := window.Terminal.Hide(ctx, logged(launch, "app-server", "--listen", "unix://"+socketOf(launch))); err != nil {
		return err
	}
	codex, socket, err := dial(ctx, launch, listener{notified: func(context.Context, string, notification) {}})
	if err != nil {
		return err
	}
	defer codex.Close()
	if err := codex.setUp(ctx, launch, hooks); err != nil {
		return err
	}
	thread, resumed, err := codex.openThread(ctx, launch)
	if err != nil {
		return err
	}
	if !resumed {
		// This stores the thread, so that it can be resumed before its first turn.
		if err := codex.call(ctx, "thread/name/set", map[string]string{"threadId": thread, "name": "Gatehouse"}, nil); err != nil {
			return fmt.Errorf("naming its conversation: %w", err)
		}
	}
	for _, name := range []string{threadFile, openedFile} {
		if _, err := launch.WriteFile(name, []byte(thread)); err != nil {
			return err
		}
	}
	return window.Terminal.Show(ctx, launch.Command("resume", thread, "--remote", "unix://"+socket))
}

// AttendWindow implements harness.WindowDriver.
func (Driver) AttendWindow(ctx context.Context, window *harness.Window) error {
	thread, err := os.ReadFile(filepath.Join(window.StateDir, threadFile))
	if err != nil {
		return err
	}
	opened, err := os.Stat(filepath.Join(window.StateDir, openedFile))
	if err != nil {
		return err
	}
	a := &attendant{Window: window, thread: string(thread), openedAtMs: opened.ModTime().UnixMilli(), stirred: make(chan struct{}, 1)}
	if a.codex, _, err = dial(ctx, &window.Launch, listener{notified: a.notified, shared: true}); err == nil {
		defer a.codex.Close()
		err = a.attend(ctx)
	}
	return err
}
