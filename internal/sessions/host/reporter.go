package host

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/sessions"
)

// pulseInterval bounds how often a stream of output costs a commit.
const pulseInterval = 10 * time.Second

// reporter implements harness.Reporter for one attempt. What it can't store is
// logged: the work's own ending says whether the database is there.
type reporter struct {
	ctx      context.Context
	sessions *sessions.Sessions
	attempt  *sessions.Attempt

	mu                 sync.Mutex
	closed             bool
	lastPulse          time.Time
	used               harness.Usage
	said, conversation string
}

func (h *Host) newReporter(ctx context.Context, attempt *sessions.Attempt) *reporter {
	return &reporter{
		ctx: context.WithoutCancel(ctx), sessions: h.Sessions, attempt: attempt,
		lastPulse: time.Now(), conversation: attempt.Session.Conversation,
	}
}

// do runs report unless the reporter is closed.
func (r *reporter) do(report func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	if err := report(); err != nil {
		slog.Warn("could not record what a session's engine reported", "session", r.attempt.Session.ID, "error", err)
	}
}

// close ignores all that comes later, and returns the last message that is in the transcript.
func (r *reporter) close() (lastSaid string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.said
}

func (r *reporter) Remember(conversation string) {
	r.do(func() error {
		if conversation == r.conversation {
			return nil
		}
		r.conversation = conversation
		return r.sessions.Remember(r.ctx, r.attempt.Session, conversation)
	})
}

func (r *reporter) Alive() {
	r.do(func() error {
		if time.Since(r.lastPulse) < min(pulseInterval, r.attempt.Settings.Limits.StallAfter.Std()/4) {
			return nil
		}
		return r.pulse()
	})
}

func (r *reporter) pulse() error {
	r.lastPulse = time.Now()
	return r.sessions.Progress(r.ctx, r.attempt.Session, r.used)
}

// Used is ignored in a window, which has no one work to count it for.
func (r *reporter) Used(usage harness.Usage) {
	r.do(func() error {
		if usage == r.used || r.attempt.Work == nil {
			return nil
		}
		r.used = usage
		return r.pulse()
	})
}

// Said is ignored in a window, whose screen shows it.
func (r *reporter) Said(text string) {
	r.Alive()
	r.do(func() error {
		if text == "" || r.attempt.Work == nil || int64(len(text)) > r.attempt.Settings.Limits.ResultBytes {
			return nil
		}
		err := r.sessions.Said(r.ctx, r.attempt.Session, r.attempt.Work, text)
		if err == nil {
			r.said = text
		}
		return err
	})
}

func (r *reporter) Hook(ctx context.Context, event harness.Event) harness.Verdict {
	verdict, err := r.sessions.Hook(r.ctx, ctx, r.attempt.Session, event)
	if err == nil {
		return verdict
	}
	if !errors.Is(err, access.ErrInvalidToken) {
		slog.Warn("could not record a session's hook", "session", r.attempt.Session.ID, "error", err)
	}
	return harness.Verdict{Denial: "Gatehouse could not record this, and so doesn't allow it"}
}
