package sessions

import (
	"context"
	"fmt"
	"time"

	"github.com/gatehouse/gatehouse/internal/executor"
	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// Spend counts a call that an attempt makes of the gateway's tools. It refuses
// the one that passes the budget, and any of a work that is being stopped.
func (s *Sessions) Spend(ctx context.Context, view *executor.View) error {
	known, err := s.Store.SessionOfThread(ctx, view.Workspace, view.Thread)
	if err != nil {
		return err
	}
	var refusal *verb.Error
	err = s.locked(ctx, known, func(ctx context.Context, session *model.Session) error {
		work, err := s.Current(ctx, session.ID)
		if err != nil || view.Binding == session.AttemptBinding {
			return err
		}
		lost, err := s.attemptLost(ctx, session)
		if work == nil || work.Binding != view.Binding || lost && session.Presentation == model.Headless {
			refusal = verb.Errorf(verb.AuthorityLost, "the work that this call belongs to has ended")
			return err
		}
		refusal, err = s.spend(ctx, session, work)
		return err
	})
	if err == nil && refusal != nil {
		return refusal
	}
	return err
}

// spend counts one tool call of a started work, or says why it may make none.
func (s *Sessions) spend(ctx context.Context, session *model.Session, work *model.Work) (*verb.Error, error) {
	if work.State == model.WorkStopping {
		return verb.Errorf(verb.AuthorityLost, "this work is being stopped: %s", work.Reason), nil
	}
	if budget := session.Budgets.ToolCalls; budget > 0 && work.ToolCalls >= budget {
		reason := fmt.Sprintf("it has used its budget of %d tool calls", budget)
		return verb.Errorf(verb.LimitExceeded, "this work is being stopped: %s", reason), s.exceed(ctx, session, work, reason)
	}
	work.ToolCalls, work.ActiveAt = work.ToolCalls+1, new(model.Now())
	return nil, s.Store.SaveWork(ctx, work)
}

func (s *Sessions) exceed(ctx context.Context, session *model.Session, work *model.Work, reason string) error {
	if err := s.stop(ctx, session, work, model.WorkBudgetExceeded, reason); err != nil {
		return err
	}
	return s.Store.SaveSession(ctx, session) // which tells its host
}

// Progress notes that the work which an attempt is on is alive, and what it has used so far.
func (s *Sessions) Progress(ctx context.Context, attempt *model.Session, used harness.Usage) error {
	return s.locked(ctx, attempt, func(ctx context.Context, session *model.Session) error {
		work, err := s.Current(ctx, session.ID)
		if err != nil || work == nil || session.Attempt != attempt.Attempt {
			return err
		}
		work.ActiveAt, work.Tokens, work.CostUSD = new(model.Now()), max(work.Tokens, used.Tokens), max(work.CostUSD, used.CostUSD)
		if err := s.Store.SaveWork(ctx, work); err != nil {
			return err
		}
		switch budgets := session.Budgets; {
		case budgets.Tokens > 0 && work.Tokens > budgets.Tokens:
			return s.exceed(ctx, session, work, fmt.Sprintf("it used %d tokens, and its budget is %d", work.Tokens, budgets.Tokens))
		case budgets.CostUSD > 0 && work.CostUSD > budgets.CostUSD:
			return s.exceed(ctx, session, work, fmt.Sprintf("it cost $%.4f, and its budget is $%g", work.CostUSD, budgets.CostUSD))
		}
		return nil
	})
}

// EnforceWallTime stops a session's work if its time is up. It returns how long
// it is, at least, until that can next be so.
func (s *Sessions) EnforceWallTime(ctx context.Context, id string) (left time.Duration, err error) {
	known, err := s.Store.SessionByID(ctx, id)
	if err != nil {
		return 0, err
	}
	budget := time.Duration(known.Budgets.WallMS) * time.Millisecond
	left = budget
	err = s.locked(ctx, known, func(ctx context.Context, session *model.Session) error {
		work, err := s.Current(ctx, id)
		if err != nil || work == nil || budget == 0 {
			return err
		}
		if remaining := budget - model.Now().Sub(*work.StartedAt); remaining > 0 {
			left = remaining
			return nil
		}
		return s.exceed(ctx, session, work, "it ran for its whole budget of "+budget.String())
	})
	return left, err
}
