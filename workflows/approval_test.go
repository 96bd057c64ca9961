package workflows_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/gatehouse/gatehouse/activities"
	"github.com/gatehouse/gatehouse/model"
	"github.com/gatehouse/gatehouse/workflows"
)

func TestAnApprovedEffectIsAppliedOnceAtTheDecision(t *testing.T) {
	w := newWorld(t, model.ApprovalPending)
	w.changeAt(time.Hour, model.ApprovalApproved)

	require.Equal(t, model.ApprovalApplied, w.runApproval())
	require.Equal(t, []step{{"apply", time.Hour}}, w.steps)
}

func TestADenialOrWithdrawalEndsItWithNoStep(t *testing.T) {
	for _, state := range []model.ApprovalState{model.ApprovalDenied, model.ApprovalWithdrawn} {
		t.Run(string(state), func(t *testing.T) {
			w := newWorld(t, model.ApprovalPending)
			w.changeAt(time.Hour, state)

			require.Equal(t, state, w.runApproval())
			require.Equal(t, time.Hour, w.elapsed())
			require.Empty(t, w.steps)
		})
	}
}

func TestItGoesOnFromTheStateThatItFinds(t *testing.T) {
	for found, want := range map[model.ApprovalState]struct {
		end   model.ApprovalState
		steps []step
	}{
		model.ApprovalApproved:  {model.ApprovalApplied, []step{{"apply", 0}}},
		model.ApprovalApplied:   {end: model.ApprovalApplied},
		model.ApprovalFailed:    {end: model.ApprovalFailed},
		model.ApprovalDenied:    {end: model.ApprovalDenied},
		model.ApprovalExpired:   {end: model.ApprovalExpired},
		model.ApprovalWithdrawn: {end: model.ApprovalWithdrawn},
	} {
		t.Run(string(found), func(t *testing.T) {
			w := newWorld(t, found)
			require.Equal(t, want.end, w.runApproval())
			require.Equal(t, want.steps, w.steps)
			require.Empty(t, w.timers)
		})
	}
}

func TestItExpiresAtTheRecordsOwnTime(t *testing.T) {
	w := newWorld(t, model.ApprovalPending)
	w.record.ExpiresAt = start.Add(7 * time.Hour)

	require.Equal(t, model.ApprovalExpired, w.runApproval())
	require.Equal(t, []time.Duration{7 * time.Hour}, w.timers)
	require.Equal(t, []step{{"expire", 7 * time.Hour}}, w.steps)
}

func TestAWakeUpThatChangesNothingNeitherDecidesNorDelays(t *testing.T) {
	w := newWorld(t, model.ApprovalPending)
	w.at(time.Hour, func() { w.env.SignalWorkflow(workflows.WakeSignal, model.ApprovalApproved) })
	w.at(2*time.Hour, func() { w.env.SignalWorkflow("approve", true) })

	require.Equal(t, model.ApprovalExpired, w.runApproval())
	require.Equal(t, []time.Duration{ttl, ttl - time.Hour}, w.timers)
	require.Equal(t, []step{{"expire", ttl}}, w.steps)
}

func TestADecisionWhoseWakeUpComesDuringTheLoadIsNotMissed(t *testing.T) {
	w := newWorld(t, model.ApprovalPending)
	w.afterLoad = func() {
		w.afterLoad = nil
		w.record.State = model.ApprovalApproved
		w.env.SignalWorkflow(workflows.WakeSignal, nil)
	}

	require.Equal(t, model.ApprovalApplied, w.runApproval())
	require.Equal(t, []step{{"apply", 0}}, w.steps)
}

func TestADatabaseWhoseClockIsBehindIsAskedOnceASecond(t *testing.T) {
	w := newWorld(t, model.ApprovalPending)
	w.clockLag = 2 * time.Second

	require.Equal(t, model.ApprovalExpired, w.runApproval())
	require.Equal(t, []step{{"expire", ttl}, {"expire", ttl + time.Second}, {"expire", ttl + 2*time.Second}}, w.steps)
}

func TestABackendThatComesBackGetsTheEffect(t *testing.T) {
	w := newWorld(t, model.ApprovalApproved)
	w.effect = func() {
		if w.elapsed() >= time.Minute {
			w.record.State = model.ApprovalApplied
		}
	}

	require.Equal(t, model.ApprovalApplied, w.runApproval())
	require.LessOrEqual(t, w.elapsed(), time.Minute+10*time.Second)
}

func TestABackendThatStaysOutOfReachIsGivenUpAfterFiveMinutes(t *testing.T) {
	w := newWorld(t, model.ApprovalApproved)
	w.effect = func() {}

	require.Equal(t, model.ApprovalFailed, w.runApproval())
	last := w.steps[len(w.steps)-1]
	require.Equal(t, "give up", last.name)
	require.InDelta(t, 305, last.at.Seconds(), 5)
	require.Len(t, w.timers, len(w.steps)-2, "a pause between any two tries")
	require.Equal(t, time.Second, slices.Min(w.timers))
	require.Equal(t, 10*time.Second, slices.Max(w.timers))
}

func TestALostClaimIsUnknownAtItsDeadlineAndIsNotAppliedAgain(t *testing.T) {
	w := newWorld(t, model.ApprovalApproved)
	w.effect = func() { w.record.ClaimDeadline = new(start.Add(time.Minute)) }
	w.changeAt(time.Hour, model.ApprovalFailed)

	require.Equal(t, model.ApprovalFailed, w.runApproval())
	require.Equal(t, []step{{"apply", 0}, {"settle", time.Minute}}, w.steps)
}

func TestAnOutcomeBeforeTheClaimsDeadlineEndsTheWait(t *testing.T) {
	w := newWorld(t, model.ApprovalApproved)
	w.record.ClaimDeadline = new(start.Add(time.Minute))
	w.changeAt(time.Second, model.ApprovalApplied)

	require.Equal(t, model.ApprovalApplied, w.runApproval())
	require.Equal(t, time.Second, w.elapsed())
	require.Empty(t, w.steps)
}

func TestAnUnknownOneStaysOpenPastItsExpiryUntilItIsResolved(t *testing.T) {
	w := newWorld(t, model.ApprovalUnknown)
	w.changeAt(10*ttl, model.ApprovalUnknown)
	w.changeAt(100*ttl, model.ApprovalApplied)

	require.Equal(t, model.ApprovalApplied, w.runApproval())
	require.Equal(t, 100*ttl, w.elapsed())
	require.Empty(t, w.steps)
	require.Empty(t, w.timers)
}

func TestStepsAreTriedUntilTheDatabaseIsBack(t *testing.T) {
	w := newWorld(t, model.ApprovalPending)
	w.failures = map[string]int{"load": 3, "expire": 3}

	require.Equal(t, model.ApprovalExpired, w.runApproval())
	require.Equal(t, map[string]int{"load": 0, "expire": 0}, w.failures)
}

func TestAMissingRecordFailsTheWorkflowAtOnce(t *testing.T) {
	w := newWorld(t, model.ApprovalApproved)
	w.env.ExecuteWorkflow(workflows.Approval, "apr_other")

	var failure *temporal.ApplicationError
	require.ErrorAs(t, w.env.GetWorkflowError(), &failure)
	require.Equal(t, activities.NotFound, failure.Type())
	require.Zero(t, w.elapsed())
	require.Empty(t, w.steps)
}

func TestALongHistoryContinuesAsNewWithOnlyTheID(t *testing.T) {
	w := newWorld(t, model.ApprovalPending)
	w.at(time.Hour, func() { w.env.SetContinueAsNewSuggested(true) })
	w.changeAt(2*time.Hour, model.ApprovalApproved)
	w.env.ExecuteWorkflow(workflows.Approval, approvalID)

	var next *workflow.ContinueAsNewError
	require.ErrorAs(t, w.env.GetWorkflowError(), &next)
	require.Equal(t, "Approval", next.WorkflowType.Name)
	require.Equal(t, []string{`"` + approvalID + `"`}, converter.GetDefaultDataConverter().ToStrings(next.Input))
	require.Empty(t, w.steps, "the next run applies it")
}
