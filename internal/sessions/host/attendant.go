package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/sessions"
	"github.com/gatehouse/gatehouse/internal/tmux"
	"github.com/gatehouse/gatehouse/model"
)

const (
	screenInterval = time.Second
	lastWordsBytes = 600
)

// attendant stands between an open window's records and its driver.
type attendant struct {
	*Host
	attempt  *sessions.Attempt
	terminal tmux.Server
	current  atomic.Pointer[harness.Situation]
	changed  chan struct{}
}

func (h *Host) newAttendant(attempt *sessions.Attempt, files Files) *attendant {
	a := &attendant{Host: h, attempt: attempt, terminal: files.Terminal(), changed: make(chan struct{}, 1)}
	a.current.Store(&harness.Situation{})
	return a
}

func (a *attendant) situation() harness.Situation { return *a.current.Load() }

// errWanted is the cause of a window's end that its records ask for.
var errWanted = errors.New("the window is to be closed")

// attend returns nil when the window is to be closed, or why it has closed by itself.
func (a *attendant) attend(ctx context.Context, drive func(context.Context) error) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var running sync.WaitGroup
	running.Go(func() { end(a.watchScreen(ctx)) })
	running.Go(func() {
		a.store.Follow(ctx, func() bool {
			closing, err := a.refresh(ctx)
			if err != nil && ctx.Err() == nil {
				slog.Warn("could not read what a session's window is to do", "session", a.attempt.Session.ID, "error", err)
			}
			return closing
		}, model.TopicOf(a.attempt.Session.Thread), model.TopicVersions)
		end(errWanted)
	})
	end(cmp.Or(drive(ctx), errors.New("its driver gave it up")))
	running.Wait()
	if cause := context.Cause(ctx); !errors.Is(cause, errWanted) {
		return cause
	}
	return nil
}

// refresh brings the situation up to date, and reports whether the window is to be closed.
func (a *attendant) refresh(ctx context.Context) (closing bool, err error) {
	session, next, err := a.Sessions.Standing(ctx, a.attempt.Session.ID)
	if err == nil && (next == nil || !next.Started()) {
		closing, err = a.outdated(ctx, a.attempt)
	}
	var situation harness.Situation
	switch {
	case err != nil:
	case closing || session.Attempt != a.attempt.Session.Attempt:
		return true, nil
	case next == nil:
		closing = session.State != model.SessionOpen
	case next.State == model.WorkStopping:
		return true, nil
	case next.State == model.WorkFinishing:
		err = a.Sessions.End(ctx, session, next.ID, sessions.Ending{Changes: a.changes(session)})
	case next.State == model.WorkRunning:
		situation.Turn = next.Turn
	default:
		situation.Offer, err = a.offer(ctx, session, next)
	}
	if err == nil {
		a.current.Store(&situation)
		select {
		case a.changed <- struct{}{}:
		default:
		}
	}
	return closing, err
}

func (a *attendant) offer(ctx context.Context, session *model.Session, work *model.Work) (*harness.Offer, error) {
	offer := &harness.Offer{Work: work.ID}
	offer.Refuse = func(ctx context.Context, reason string) error {
		return a.Sessions.Refuse(ctx, session, work.ID, reason)
	}
	before, err := a.store.LatestWorks(ctx, session.ID, 1, true)
	if err != nil {
		return nil, err
	} else if len(before) > 0 {
		offer.After = before[0].ID
	}
	if known := a.situation().Offer; known != nil && known.Work == offer.Work && known.After == offer.After {
		return known, nil
	}
	text, err := a.Sessions.Offer(ctx, session, work)
	offer.Prompt = func(remembers bool) string {
		// A turn on this host has given the harness a conversation of its own.
		remembers = remembers || session.Conversation != a.attempt.Session.Conversation
		return sessions.WindowPrompt(a.attempt.Plan, a.recap(ctx, a.attempt, remembers), text)
	}
	return offer, err
}

// watchScreen keeps the stored screen current, and returns why the window has closed.
func (a *attendant) watchScreen(ctx context.Context) error {
	ticker := time.NewTicker(screenInterval)
	defer ticker.Stop()
	for stored := ""; ; {
		screen, exited, err := a.terminal.Screen(ctx)
		if err == nil && screen != stored && a.store.SaveScreen(ctx, a.attempt.Session, []byte(screen)) == nil {
			stored = screen
		}
		if exited {
			words := a.terminal.LastWords(ctx)
			return fmt.Errorf("the harness exited: %s", words[max(0, len(words)-lastWordsBytes):])
		}
		if errors.Is(err, tmux.ErrClosed) {
			return err
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
