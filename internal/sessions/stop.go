package sessions

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// Cancel stops a work, and waits for as long as a wait may take until its
// processes are gone. A work that has ended stays as it is.
func (s *Sessions) Cancel(ctx context.Context, call Call, id, reason string) (api.Work, error) {
	known, _, err := s.findWork(ctx, call.Authority, id)
	if _, refused := errors.AsType[*verb.Error](err); err != nil && !refused {
		return api.Work{}, verb.Errorf(verb.Unavailable, "the work could not be read").WithCause(err)
	} else if err != nil {
		return api.Work{}, err
	}
	if err := s.Stop(ctx, known, id, model.WorkCancelled, cmp.Or(reason, "cancelled by "+call.Person)); err != nil {
		return api.Work{}, err
	}
	works, err := s.await(ctx, call, []string{id}, call.Limits.DefaultWait.Std(), func(works []api.Work) bool { return works[0].Status == api.WorkReady })
	if err != nil {
		return api.Work{}, err
	}
	return works[0], nil
}

// Stop gives a work its outcome. A running one ends when its host has seen its processes go.
func (s *Sessions) Stop(ctx context.Context, known *model.Session, id string, outcome model.WorkOutcome, reason string) error {
	return s.change(ctx, known, func(ctx context.Context, session *model.Session) error {
		work, err := s.Store.WorkByID(ctx, id)
		if err != nil {
			return err
		}
		return s.stop(ctx, session, work, outcome, reason)
	})
}

func (s *Sessions) stop(ctx context.Context, session *model.Session, work *model.Work, outcome model.WorkOutcome, reason string) error {
	if work.Binding != "" && (work.State == model.WorkRunning || outcome == model.WorkCancelled) {
		if err := s.Approvals.Withdraw(ctx, work.Binding, "the work that asked for it was stopped", nil); err != nil {
			return err
		}
	}
	switch work.State {
	case model.WorkQueued:
		return s.end(ctx, session, work, Ending{Outcome: outcome, Reason: reason})
	case model.WorkRunning:
		work.State, work.Outcome, work.Reason = model.WorkStopping, outcome, storable(reason)
		return s.Store.SaveWork(ctx, work)
	}
	return nil
}

// CloseMode says what becomes of a closing session's works.
type CloseMode string

const (
	// Drain lets them run.
	Drain CloseMode = "drain"
	// Cancel cancels them.
	Cancel CloseMode = "cancel"
)

// Close makes a session refuse new work. It is closed once it has none left.
// The sessions that it opened go on.
func (s *Sessions) Close(ctx context.Context, call Call, id string, mode CloseMode) (snapshot api.Session, err error) {
	known, err := s.Find(ctx, call.Authority, id)
	if err != nil {
		return snapshot, err
	}
	err = s.change(ctx, known, func(ctx context.Context, session *model.Session) error {
		if mode == Cancel {
			if err := s.cancelWorks(ctx, session, "its session was closed by "+call.Person, func(model.Work) bool { return true }); err != nil {
				return err
			}
		}
		if err := s.beginClosing(ctx, session); err != nil {
			return err
		}
		snapshot, err = s.Snapshot(ctx, call.Limits, session)
		return err
	})
	return snapshot, err
}

func (s *Sessions) beginClosing(ctx context.Context, session *model.Session) error {
	if session.State != model.SessionOpen {
		return nil
	}
	session.State = model.SessionClosing
	if err := s.closeIfDone(ctx, session); err != nil {
		return err
	}
	return s.Store.Wake(ctx, model.SessionWakeup, session.ID)
}

func (s *Sessions) cancelWorks(ctx context.Context, session *model.Session, reason string, selects func(model.Work) bool) error {
	works, err := s.Store.OpenWorks(ctx, session.ID)
	for i := 0; i < len(works) && err == nil; i++ {
		if selects(works[i]) {
			err = s.stop(ctx, session, &works[i], model.WorkCancelled, reason)
		}
	}
	return err
}

// Revoked ends, in ctx's transaction, all that a revoked binding stood above:
// the sessions that it opened and theirs, the works that it sent, and their approvals.
func (s *Sessions) Revoked(ctx context.Context, workspace, binding string) error {
	const why = "the token that it came from was revoked"
	bound, err := s.Store.SessionsBoundBy(ctx, workspace, binding)
	if err != nil {
		return err
	}
	for i := range bound {
		err := s.change(ctx, &bound[i], func(ctx context.Context, session *model.Session) error {
			if err := s.cancelWorks(ctx, session, why, func(work model.Work) bool { return slices.Contains(work.Ancestors, binding) }); err != nil {
				return err
			}
			own, err := s.Store.Binding(ctx, workspace, session.Binding)
			if err != nil || !slices.Contains(own.Ancestors, binding) {
				return err
			}
			return s.beginClosing(ctx, session)
		})
		if err != nil {
			return err
		}
	}
	askers, err := s.Store.DescendantsWithOpenApprovals(ctx, binding)
	for i := 0; i < len(askers) && err == nil; i++ {
		err = s.Approvals.Withdraw(ctx, askers[i], why, nil)
	}
	return err
}
