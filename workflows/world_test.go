package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/gatehouse/gatehouse/activities"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/model"
	"github.com/gatehouse/gatehouse/workflows"
)

const (
	approvalID = "apr_test"
	ttl        = 24 * time.Hour
)

var (
	start = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
)

// step is an activity that may change something, and its time since the start.
type step struct {
	name string
	at   time.Duration
}

// world runs one workflow with time skipping, on a database of one approval.
type world struct {
	t   *testing.T
	env *testsuite.TestWorkflowEnvironment

	// taking keeps apart the steps that run at once, as notifications do.
	taking sync.Mutex
	record activities.ApprovalStatus
	// effect is what applying does to the record.
	effect    func()
	afterLoad func()
	// clockLag is how far the database's clock is behind Temporal's.
	clockLag time.Duration
	// failures is how many more times each step fails.
	failures map[string]int
	// backlog is how many rounds it takes to prune the audit trail.
	backlog int

	steps  []step
	timers []time.Duration
}

func newWorld(t *testing.T, state model.ApprovalState) *world {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	w := &world{t: t, env: suite.NewTestWorkflowEnvironment()}
	w.record = activities.ApprovalStatus{Workspace: "default", Verb: "shop.refund", State: state, CreatedAt: start, ExpiresAt: start.Add(ttl)}
	w.effect = func() { w.record.State = model.ApprovalApplied }
	w.env.SetStartTime(start)
	w.env.SetTestTimeout(testkit.Patience)
	w.env.RegisterActivity(&fakeActivities{w})
	w.env.SetOnTimerScheduledListener(func(_ string, length time.Duration) { w.timers = append(w.timers, length) })
	return w
}

func (w *world) elapsed() time.Duration { return w.env.Now().Sub(start) }

func (w *world) at(when time.Duration, do func()) { w.env.RegisterDelayedCallback(do, when) }

// changeAt commits a state and a wake-up, as an owner does.
func (w *world) changeAt(when time.Duration, state model.ApprovalState) {
	w.at(when, func() {
		w.record.State = state
		w.env.SignalWorkflow(workflows.WakeSignal, nil)
	})
}

// runApproval returns the state in which the workflow ended.
func (w *world) runApproval() (state model.ApprovalState) {
	w.t.Helper()
	w.env.ExecuteWorkflow(workflows.Approval, approvalID)
	require.NoError(w.t, w.env.GetWorkflowResult(&state))
	return state
}

func (w *world) fail(name string) error {
	if w.failures[name] == 0 {
		return nil
	}
	w.failures[name]--
	return errors.New("the database is away")
}

func (w *world) take(name string, change func()) error {
	w.taking.Lock()
	defer w.taking.Unlock()
	if err := w.fail(name); err != nil {
		return err
	}
	w.steps = append(w.steps, step{name, w.elapsed()})
	change()
	return nil
}

func (w *world) passed(deadline time.Time) bool {
	return !w.env.Now().Add(-w.clockLag).Before(deadline)
}

// fakeActivities has the methods of activities.Activities.
type fakeActivities struct{ w *world }

func (f *fakeActivities) LoadApproval(_ context.Context, id string) (activities.ApprovalStatus, error) {
	if id != approvalID {
		return activities.ApprovalStatus{}, temporal.NewNonRetryableApplicationError("no such record", activities.NotFound, nil)
	}
	if f.w.afterLoad != nil {
		defer f.w.afterLoad()
	}
	return f.w.record, f.w.fail("load")
}

func (f *fakeActivities) ApplyApproval(context.Context, string) error {
	return f.w.take("apply", f.w.effect)
}

func (f *fakeActivities) ExpireApproval(context.Context, string) error {
	return f.w.take("expire", func() {
		if f.w.passed(f.w.record.ExpiresAt) {
			f.w.record.State = model.ApprovalExpired
		}
	})
}

func (f *fakeActivities) GiveUpApproval(context.Context, string) error {
	return f.w.take("give up", func() { f.w.record.State = model.ApprovalFailed })
}

func (f *fakeActivities) SettleLapsedClaims(context.Context) error {
	return f.w.take("settle", func() {
		if deadline := f.w.record.ClaimDeadline; deadline != nil && f.w.passed(*deadline) {
			f.w.record.State = model.ApprovalUnknown
		}
	})
}

func (f *fakeActivities) Erase(context.Context) (more bool, err error) {
	err = f.w.take("erase", func() { f.w.backlog-- })
	return f.w.backlog > 0, err
}
