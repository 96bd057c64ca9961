package wake

import (
	"context"

	"github.com/gatehouse/gatehouse/internal/notify"
	"github.com/gatehouse/gatehouse/model"
)

const (
	housekeepingSummary = "Waits for its next round of settling lapsed claims and clearing out old records"
	sessionSummary      = "Waits for work, and runs each in turn on the session's host, until the session is closed"
)

// summaries says, by record, what the workflows of a batch wait for. It takes one
// query by primary key. Temporal keeps a summary only from the wake-up that
// starts a workflow; from then on, the workflow's current details tell more.
func (r *Relay) summaries(ctx context.Context, wakeups []model.Wakeup) (map[string]string, error) {
	approvals, err := r.Store.WokenApprovals(ctx, wakeups)
	summaries := make(map[string]string, len(approvals))
	for _, approval := range approvals {
		summaries[approval.ID] = approvalSummary(approval.Verb)
	}
	return summaries, err
}

// approvalSummary is Markdown, within Temporal's 200 bytes. It can't be changed,
// so it names every wait.
func approvalSummary(verb string) string {
	return "Waits for a person to decide on " + notify.Code(verb) + ", then for its outcome, or for a person to resolve an unknown one"
}
