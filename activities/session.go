package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/gatehouse/gatehouse/internal/sessions"
	"github.com/gatehouse/gatehouse/internal/sessions/host"
	"github.com/gatehouse/gatehouse/model"
)

// SessionStatus is as much of a session as its workflow needs.
type SessionStatus struct {
	Workspace string             `json:"workspace"`
	Engine    string             `json:"engine"`
	State     model.SessionState `json:"state"`
	// Host is empty until a worker has been there to take the session.
	Host string `json:"host,omitempty"`
	// Work is the one that the session is on, or takes next.
	Work        string `json:"work,omitempty"`
	WallMS      int64  `json:"wall_ms,omitempty"`
	WantsWindow bool   `json:"wants_window,omitempty"`
	Released    bool   `json:"released,omitempty"`
}

// LoadSession reads where a session stands.
func (a *Activities) LoadSession(ctx context.Context, id string) (SessionStatus, error) {
	if !model.ValidID(id) {
		return SessionStatus{}, discreet(ctx, model.ErrNotFound)
	}
	session, next, err := a.Gateway.Sessions.Standing(ctx, id)
	if err != nil {
		return SessionStatus{}, discreet(ctx, err)
	}
	status := SessionStatus{
		Workspace: session.Workspace, Engine: session.Engine, State: session.State, Host: session.Host,
		WallMS: session.Budgets.WallMS, WantsWindow: session.WantsWindow, Released: session.Released,
	}
	if next != nil {
		status.Work = next.ID
	}
	return status, nil
}

// PlaceSession finds a session a host if it has none that is alive, and reports whether it has one now.
func (a *Activities) PlaceSession(ctx context.Context, id string) (bool, error) {
	placed, err := a.Gateway.Sessions.Place(ctx, id)
	return placed, discreet(ctx, err)
}

// EnforceWallTime stops a session's work if its time is up, and says when to look again.
func (a *Activities) EnforceWallTime(ctx context.Context, id string) (time.Duration, error) {
	left, err := a.Gateway.Sessions.EnforceWallTime(ctx, id)
	return left, discreet(ctx, err)
}

// RunWork is a work's attempt, on its session's host. It never starts a work that may have started before.
func (a *Activities) RunWork(ctx context.Context, session, work string) error {
	defer heartbeat(ctx)()
	return onHost(ctx, a.Gateway.Host.Run(ctx, session, work))
}

// TendWindow keeps an idle session's window open, on its host.
func (a *Activities) TendWindow(ctx context.Context, session string) error {
	defer heartbeat(ctx)()
	return onHost(ctx, a.Gateway.Host.Tend(ctx, session))
}

// ReleaseSession clears up after a closing session, on its host.
func (a *Activities) ReleaseSession(ctx context.Context, session string) error {
	defer heartbeat(ctx)()
	return onHost(ctx, a.Gateway.Host.Release(ctx, session))
}

// onHost is discreet, less the errors that are a normal part of stopping or moving.
func onHost(ctx context.Context, err error) error {
	if errors.Is(err, host.ErrStopping) || errors.Is(err, sessions.ErrElsewhere) || errors.Is(err, context.Canceled) {
		return temporal.NewApplicationErrorWithOptions("the host has left the step", "HostLeft",
			temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
	}
	return discreet(ctx, err)
}
