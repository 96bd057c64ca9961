// Package workflows holds Gatehouse's Temporal workflows. They own time and
// order; the database owns every fact. Each starts by loading its record, and
// takes a signal only as a reason to load it again, so a forged one does nothing.
//
// A change to the commands that a workflow issues needs workflow.GetVersion:
// the histories in testdata must always replay.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/gatehouse/gatehouse/activities"
)

// WakeSignal tells a workflow that its record has changed. It carries nothing.
const WakeSignal = "wake"

// The search attributes by which an operator finds a workflow.
var (
	WorkspaceKey = temporal.NewSearchAttributeKeyKeyword("GatehouseWorkspace")
	KindKey      = temporal.NewSearchAttributeKeyKeyword("GatehouseKind")
	StateKey     = temporal.NewSearchAttributeKeyKeyword("GatehouseState")
	VerbKey      = temporal.NewSearchAttributeKeyKeyword("GatehouseVerb")
)

// SearchAttributes names them all. Each is a keyword.
func SearchAttributes() []string {
	return []string{WorkspaceKey.GetName(), KindKey.GetName(), StateKey.GetName(), VerbKey.GetName()}
}

// TaskQueue is a gateway's own, so that several can share a namespace.
func TaskQueue(gatewayID string) string { return "gatehouse-" + gatewayID }

// NotifyQueue is the task queue, beside a gateway's own, for notifications.
// It has its own slots, so notifiers that hang can't keep an effect waiting.
func NotifyQueue(taskQueue string) string { return taskQueue + "-notify" }

// steps only names activities; it is never called.
var steps *activities.Activities

// untilDone retries without end: a step fails only when the database does.
var untilDone = &temporal.RetryPolicy{InitialInterval: 500 * time.Millisecond, MaximumInterval: 10 * time.Second}

// take runs a short step.
func take(ctx workflow.Context, step any, args ...any) error {
	return begin(ctx, step, args...).Get(ctx, nil)
}

// begin starts a short step, for a caller that wants its result.
func begin(ctx workflow.Context, step any, args ...any) workflow.Future {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: 20 * time.Second, RetryPolicy: untilDone})
	return workflow.ExecuteActivity(ctx, step, args...)
}

// awaitWake waits for a wake-up, for at most limit unless that is 0, and
// reports whether one came.
func awaitWake(ctx workflow.Context, limit time.Duration, timerSummary string) (woken bool, err error) {
	wakes := workflow.GetSignalChannel(ctx, WakeSignal)
	arrived := func() bool { return wakes.Len() > 0 }
	if limit == 0 {
		return true, workflow.Await(ctx, arrived)
	}
	timed, cancelTimer := workflow.WithCancel(ctx)
	defer cancelTimer()
	return workflow.AwaitWithOptions(timed, workflow.AwaitOptions{Timeout: limit, TimerOptions: workflow.TimerOptions{Summary: timerSummary}}, arrived)
}

// forgetWakes drops the wake-ups that the next load will make up for.
func forgetWakes(ctx workflow.Context) {
	for wakes := workflow.GetSignalChannel(ctx, WakeSignal); wakes.ReceiveAsync(nil); {
	}
}

// until is the time left before a deadline of the database's. It is never
// under a second, so a clock that differs from Temporal's can't cause a spin.
func until(ctx workflow.Context, deadline time.Time) time.Duration {
	return max(deadline.Sub(workflow.Now(ctx)), time.Second)
}
