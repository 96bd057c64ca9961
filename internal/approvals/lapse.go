package approvals

import (
	"context"
	"log/slog"

	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// Expire ends an approval if its time is up and its effect hasn't started.
func (a *Approvals) Expire(ctx context.Context, id string) error {
	approval, err := a.Store.ApprovalByID(ctx, id)
	if err != nil || !overdue(approval) {
		return err
	}
	_, err = a.transition(ctx, approval, func(_ context.Context, s *step) error {
		if overdue(s.Approval) {
			s.expire()
		}
		return nil
	})
	return err
}

// GiveUp fails an approved approval whose backend has stayed out of reach.
func (a *Approvals) GiveUp(ctx context.Context, id string) error {
	approval, err := a.Store.ApprovalByID(ctx, id)
	if err != nil {
		return err
	}
	return a.fail(ctx, approval, verb.Unavailable, "it was approved, but its backend could not be reached; nothing was sent")
}

// fail ends an approved approval without running it.
func (a *Approvals) fail(ctx context.Context, approval *model.Approval, code verb.Code, reason string) error {
	_, err := a.transition(ctx, approval, func(_ context.Context, s *step) error {
		if s.State == model.ApprovalApproved && !s.Claimed() {
			s.settle(model.ApprovalFailed, code, reason)
		}
		return nil
	})
	return err
}

// Abandon marks as unknown each approval whose effect has no outcome, although
// its process has ended or its claim's deadline has passed.
func (a *Approvals) Abandon(ctx context.Context) error {
	lapsed, err := a.Store.LapsedApprovals(ctx)
	if err != nil {
		return err
	}
	for _, approval := range lapsed {
		_, err := a.transition(ctx, &approval, func(_ context.Context, s *step) error {
			if s.wake = underWay(s.Approval) && s.ClaimDeadline.Equal(*approval.ClaimDeadline); s.wake {
				s.settle(model.ApprovalUnknown, verb.OutcomeUnknown, "Gatehouse stopped, or lost touch, while the call was running")
				slog.Warn("an approved call may or may not have run; a person must resolve it", "approval", s.ID, "verb", s.Verb)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
