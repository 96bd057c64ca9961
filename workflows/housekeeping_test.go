package workflows_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/workflow"

	"github.com/gatehouse/gatehouse/model"
	"github.com/gatehouse/gatehouse/workflows"
)

// rounds are the steps of a round at each of these times.
func rounds(times ...time.Duration) (steps []step) {
	for _, at := range times {
		steps = append(steps, step{"settle", at}, step{"erase", at})
	}
	return steps
}

func (w *world) runHousekeepingFor(length time.Duration) {
	w.at(length, w.env.CancelWorkflow)
	w.env.ExecuteWorkflow(workflows.Housekeeping)
}

func TestHousekeepingDoesARoundAtTheStartAndEachMinute(t *testing.T) {
	w := newWorld(t, model.ApprovalApplied)
	w.runHousekeepingFor(150 * time.Second)
	require.Equal(t, rounds(0, time.Minute, 2*time.Minute), w.steps)
}

func TestAWakeUpBringsOneRoundForward(t *testing.T) {
	w := newWorld(t, model.ApprovalApplied)
	w.at(10*time.Second, func() { w.env.SignalWorkflow(workflows.WakeSignal, nil) })
	w.runHousekeepingFor(100 * time.Second)
	require.Equal(t, rounds(0, 10*time.Second, 70*time.Second), w.steps)
}

func TestHousekeepingDoesNotRestWhileThereIsABacklog(t *testing.T) {
	w := newWorld(t, model.ApprovalApplied)
	w.backlog = 3
	w.runHousekeepingFor(90 * time.Second)
	require.Equal(t, rounds(0, 0, 0, time.Minute), w.steps)
}

func TestHousekeepingOutlastsAFailingDatabase(t *testing.T) {
	w := newWorld(t, model.ApprovalApplied)
	w.failures = map[string]int{"settle": 3, "erase": 3}
	w.runHousekeepingFor(time.Minute)
	require.Len(t, w.steps, 2)
	require.Equal(t, map[string]int{"settle": 0, "erase": 0}, w.failures)
}

func TestHousekeepingContinuesAsNewWithinADay(t *testing.T) {
	w := newWorld(t, model.ApprovalApplied)
	w.runHousekeepingFor(24 * time.Hour)

	var next *workflow.ContinueAsNewError
	require.ErrorAs(t, w.env.GetWorkflowError(), &next)
	require.Equal(t, "Housekeeping", next.WorkflowType.Name)
}
