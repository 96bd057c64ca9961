package workflows_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/gatehouse/gatehouse/activities"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/model"
	"github.com/gatehouse/gatehouse/workflows"
)

const sessionID = "ses_test"

// work is a queued one, and how long its process would run.
type work struct {
	id    string
	takes time.Duration
}

// sessionWorld runs a session's workflow with time skipping, on a database of that session.
type sessionWorld struct {
	t   *testing.T
	env *testsuite.TestWorkflowEnvironment

	record activities.SessionStatus
	queue  []work
	// attempting keeps an attempt's start apart from the look at its wall time.
	attempting sync.Mutex
	// attempt is the token of the step that runs the first of queue, which began at startedAt.
	attempt   []byte
	startedAt time.Duration
	// spareHost is where a session is placed, and hostErrors are what its next steps on a host end with.
	spareHost  string
	hostErrors []error
	afterLoad  func()

	steps []step
	// hostQueues are the task queues of the steps that ran on a host.
	hostQueues []string
}

func newSessionWorld(t *testing.T, state model.SessionState, queue ...work) *sessionWorld {
	w := &sessionWorld{t: t, queue: queue, record: activities.SessionStatus{Workspace: "default", Engine: "coder", State: state, Host: "hst_first"}}
	w.newRun(start)
	return w
}

func (w *sessionWorld) newRun(at time.Time) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	w.env = suite.NewTestWorkflowEnvironment()
	w.env.SetStartTime(at)
	w.env.SetTestTimeout(testkit.Patience)
	w.env.RegisterActivity(&fakeSessionActivities{w})
}

// run follows the workflow from run to run until it ends, and returns how many there were.
func (w *sessionWorld) run() (runs int) {
	w.t.Helper()
	for runs = 1; ; runs++ {
		w.env.ExecuteWorkflow(workflows.Session, sessionID)
		if err := w.env.GetWorkflowError(); !workflow.IsContinueAsNewError(err) {
			require.NoError(w.t, err)
			require.True(w.t, w.record.Released, "the workflow ended before its session had")
			return runs
		}
		w.newRun(w.env.Now())
	}
}

func (w *sessionWorld) elapsed() time.Duration { return w.env.Now().Sub(start) }

func (w *sessionWorld) note(name string) { w.steps = append(w.steps, step{name, w.elapsed()}) }

// changeAt commits a change and a wake-up, as the owner does.
func (w *sessionWorld) changeAt(when time.Duration, change func()) {
	w.env.RegisterDelayedCallback(func() {
		change()
		w.env.SignalWorkflow(workflows.WakeSignal, nil)
	}, when)
}

func (w *sessionWorld) sendAt(when time.Duration, sent work) {
	w.changeAt(when, func() { w.queue = append(w.queue, sent) })
}

func (w *sessionWorld) closeAt(when time.Duration) {
	w.changeAt(when, func() { w.record.State = model.SessionClosing })
}

// end ends a work. One that is running does so once its processes have gone, after linger.
func (w *sessionWorld) end(id string, outcome model.WorkOutcome, linger time.Duration) {
	at := slices.IndexFunc(w.queue, func(queued work) bool { return queued.id == id })
	switch {
	case at < 0:
		return
	case at == 0 && w.attempt != nil && linger > 0:
		w.env.RegisterDelayedCallback(func() { w.end(id, outcome, 0) }, linger)
		return
	case at == 0 && w.attempt != nil:
		require.NoError(w.t, w.env.CompleteActivity(w.attempt, nil, nil))
		w.attempt = nil
	}
	w.queue = slices.Delete(w.queue, at, at+1)
	w.note(id + " " + string(outcome))
}

func (w *sessionWorld) onHost(ctx context.Context, name string) (err error) {
	if len(w.hostErrors) > 0 {
		err, w.hostErrors = w.hostErrors[0], w.hostErrors[1:]
		return err
	}
	w.note(name)
	w.hostQueues = append(w.hostQueues, activity.GetInfo(ctx).TaskQueue)
	return nil
}

// fakeSessionActivities has the methods of activities.Activities.
type fakeSessionActivities struct{ w *sessionWorld }

func (f *fakeSessionActivities) LoadSession(context.Context, string) (activities.SessionStatus, error) {
	status := f.w.record
	if len(f.w.queue) > 0 {
		status.Work = f.w.queue[0].id
	}
	if f.w.afterLoad != nil {
		f.w.afterLoad()
	}
	return status, nil
}

func (f *fakeSessionActivities) PlaceSession(context.Context, string) (bool, error) {
	f.w.note("place")
	f.w.record.Host = f.w.spareHost
	return f.w.spareHost != "", nil
}

func (f *fakeSessionActivities) RunWork(ctx context.Context, _, id string) error {
	w := f.w
	w.attempting.Lock()
	defer w.attempting.Unlock()
	if err := w.onHost(ctx, "run "+id); err != nil {
		return err
	}
	w.attempt, w.startedAt = activity.GetInfo(ctx).TaskToken, w.elapsed()
	w.end(id, model.WorkSucceeded, w.queue[0].takes)
	return activity.ErrResultPending
}

func (f *fakeSessionActivities) EnforceWallTime(context.Context, string) (time.Duration, error) {
	w := f.w
	w.attempting.Lock()
	defer w.attempting.Unlock()
	budget := time.Duration(w.record.WallMS) * time.Millisecond
	if w.attempt == nil {
		return budget, nil
	}
	if left := w.startedAt + budget - w.elapsed(); left > 0 {
		return left, nil
	}
	w.end(w.queue[0].id, model.WorkBudgetExceeded, time.Second)
	return budget, nil
}

func (f *fakeSessionActivities) TendWindow(ctx context.Context, _ string) error {
	f.w.record.State = model.SessionClosing // as when the person quits the harness
	return f.w.onHost(ctx, "window")
}

func (f *fakeSessionActivities) ReleaseSession(ctx context.Context, _ string) error {
	err := f.w.onHost(ctx, "release")
	if err == nil {
		f.w.record.State, f.w.record.Released = model.SessionClosed, true
	}
	return err
}
