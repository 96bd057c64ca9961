package host

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/gofrs/flock"

	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/harness/drivers"
	"github.com/gatehouse/gatehouse/internal/proctree"
	"github.com/gatehouse/gatehouse/internal/sessions"
	"github.com/gatehouse/gatehouse/internal/tmux"
	"github.com/gatehouse/gatehouse/model"
)

// tend makes sure that a session's window is being kept, until enough says so.
func (h *Host) tend(ctx context.Context, session *model.Session, enough func(session *model.Session, next *model.Work) bool) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.stopping, cancel)()
	var keeping *job
	id, done := session.ID, false
	h.store.Follow(ctx, func() bool {
		var next *model.Work
		if session, next, err = h.Sessions.Standing(ctx, id); err != nil {
			return true
		}
		if done = session.Host != h.ID || enough(session, next); done {
			return true
		}
		if keeping != nil && keeping.failed() {
			err = keeping.err
			return true
		}
		keeping = h.join(id, func() error { return h.keepWindow(h.stopping, id) })
		return false
	}, model.TopicOf(session.Thread))
	if h.stopping.Err() != nil && !done {
		return ErrStopping
	}
	return errors.Join(err, ctx.Err())
}

func (j *job) failed() bool {
	select {
	case <-j.done:
		return j.err != nil
	default:
		return false
	}
}

// keepWindow opens or adopts a session's window, again and again for as long
// as it needs one. Of the processes that share a data directory, one does.
func (h *Host) keepWindow(ctx context.Context, id string) error {
	files := FilesOf(h.Dir, id)
	if err := os.MkdirAll(string(files), 0o700); err != nil {
		return err
	}
	lock := flock.New(files.path("lock"), flock.SetPermissions(0o600))
	if taken, err := lock.TryLock(); !taken {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	for {
		attempt, err := h.nextAttempt(ctx, id, files)
		if attempt == nil || err != nil {
			return err
		}
		if err := h.runWindow(ctx, attempt, files); err != nil {
			return err
		}
	}
}

// nextAttempt returns the attempt of a window that is still open, or a new one, or nil.
func (h *Host) nextAttempt(ctx context.Context, id string, files Files) (*sessions.Attempt, error) {
	if _, _, err := h.gatewayAddress(ctx, h.Settings()); err != nil {
		return nil, err
	}
	session, err := h.store.SessionByID(ctx, id)
	if err != nil || session.Host != h.ID {
		return nil, err
	}
	if session.Attempt != "" {
		_, exited, err := files.Terminal().Screen(ctx)
		if ctx.Err() != nil || err != nil && !errors.Is(err, tmux.ErrClosed) {
			return nil, errors.Join(err, ctx.Err())
		}
		if exited || err != nil {
			if err := proctree.Stop(ctx, files.leash()); err != nil {
				return nil, err
			}
			if err := h.Sessions.WindowGone(ctx, session); err != nil {
				return nil, err
			}
		}
	}
	attempt, err := h.Sessions.OpenWindow(ctx, h.ID, session)
	if err == nil && (attempt == nil || attempt.Token != "") {
		err = proctree.Stop(ctx, files.leash())
	}
	return attempt, err
}

// runWindow returns nil once the window's attempt has ended. After an error it may still be open.
func (h *Host) runWindow(ctx context.Context, attempt *sessions.Attempt, files Files) error {
	report := h.newReporter(ctx, attempt)
	defer report.close()
	driver, a := drivers.ByName[attempt.Engine.Driver].(harness.WindowDriver), h.newAttendant(attempt, files)
	launch, err := h.launch(ctx, attempt)
	window := &harness.Window{Launch: launch, Reporter: report, Terminal: a.terminal, Situation: a.situation, Changed: a.changed}
	if err == nil && attempt.Token != "" {
		err = errors.Join(files.keepFingerprint(attempt.Engine), driver.OpenWindow(ctx, window))
	}
	if err == nil {
		err = a.attend(ctx, func(ctx context.Context) error { return driver.AttendWindow(ctx, window) })
	}
	if ctx.Err() != nil {
		return ErrStopping
	}
	if stopErr := proctree.Stop(ctx, files.leash()); stopErr != nil {
		return stopErr
	}
	return h.record(func(ctx context.Context) error {
		return h.windowEnded(ctx, attempt.Session, launch.WithoutSecrets(err))
	})
}

// windowEnded records the end of a window whose processes are gone: by its own
// doing if there is a cause, and else because its work was stopped, its engine changed or its session closed.
func (h *Host) windowEnded(ctx context.Context, session *model.Session, cause error) error {
	work, err := h.Sessions.Current(ctx, session.ID)
	if err != nil {
		return err
	}
	if work != nil && work.State != model.WorkRunning {
		if err := h.Sessions.End(ctx, session, work.ID, sessions.Ending{Changes: h.changes(session)}); err != nil {
			return err
		}
		cause = nil
	}
	if cause == nil {
		return h.Sessions.WindowGone(ctx, session)
	}
	slog.Info("a session's window has closed", "session", session.ID)
	return h.Sessions.WindowClosed(ctx, session, cause.Error(), h.changes(session))
}
