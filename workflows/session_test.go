package workflows_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/gatehouse/gatehouse/model"
	"github.com/gatehouse/gatehouse/workflows"
)

const (
	second = time.Second
	minute = time.Minute
	hour   = time.Hour
)

func TestWorksRunInOrderAndOneAtATime(t *testing.T) {
	w := newSessionWorld(t, model.SessionOpen, work{"slow", hour}, work{"quick", second})
	w.sendAt(minute, work{"meanwhile", minute})
	w.sendAt(48*hour, work{"later", minute})
	w.closeAt(72 * hour)
	w.run()
	require.Equal(t, []step{
		{"run slow", 0}, {"slow succeeded", hour},
		{"run quick", hour}, {"quick succeeded", hour + second},
		{"run meanwhile", hour + second}, {"meanwhile succeeded", hour + second + minute},
		{"run later", 48 * hour}, {"later succeeded", 48*hour + minute},
		{"release", 72 * hour},
	}, w.steps)
}

func TestAWakeUpWithNoChangeRunsNothing(t *testing.T) {
	w := newSessionWorld(t, model.SessionOpen)
	w.changeAt(minute, func() {})
	w.closeAt(hour)
	w.run()
	require.Equal(t, []step{{"release", hour}}, w.steps)
}

func TestWorkThatIsSentDuringALoadIsNotMissed(t *testing.T) {
	w := newSessionWorld(t, model.SessionOpen)
	w.afterLoad = func() {
		w.queue, w.afterLoad = []work{{"racing", second}}, nil
		w.env.SignalWorkflow(workflows.WakeSignal, nil)
	}
	w.closeAt(hour)
	w.run()
	require.Equal(t, step{"run racing", 0}, w.steps[0])
}

func TestTheNextWorkWaitsUntilACancelledOnesProcessesAreGone(t *testing.T) {
	w := newSessionWorld(t, model.SessionOpen, work{"running", hour}, work{"queued", hour}, work{"last", minute})
	w.changeAt(minute, func() {
		w.end("queued", model.WorkCancelled, 0)
		w.end("running", model.WorkCancelled, 2*second)
	})
	w.closeAt(2 * hour)
	w.run()
	require.Equal(t, []step{
		{"run running", 0}, {"queued cancelled", minute}, {"running cancelled", minute + 2*second},
		{"run last", minute + 2*second}, {"last succeeded", 2*minute + 2*second}, {"release", 2 * hour},
	}, w.steps)
}

func TestEachWorkHasItsOwnWallTime(t *testing.T) {
	w := newSessionWorld(t, model.SessionClosing, work{"within", 9 * minute}, work{"over", hour}, work{"after", 9 * minute})
	w.record.WallMS = (10 * minute).Milliseconds()
	w.run()
	require.Equal(t, []step{
		{"run within", 0}, {"within succeeded", 9 * minute},
		{"run over", 9 * minute}, {"over budget_exceeded", 19*minute + second},
		{"run after", 19*minute + second}, {"after succeeded", 28*minute + second}, {"release", 28*minute + second},
	}, w.steps)
}

func TestAClosingSessionDrainsBeforeItIsReleased(t *testing.T) {
	w := newSessionWorld(t, model.SessionOpen, work{"first", hour}, work{"second", hour})
	w.closeAt(minute)
	w.run()
	require.Equal(t, []step{{"run first", 0}, {"first succeeded", hour}, {"run second", hour}, {"second succeeded", 2 * hour}, {"release", 2 * hour}}, w.steps)
}

func TestASessionThatWasReleasedDoesNothing(t *testing.T) {
	w := newSessionWorld(t, model.SessionClosed)
	w.record.Released = true
	w.run()
	require.Empty(t, w.steps)
}

func TestAnIdleWindowIsTendedOnItsHost(t *testing.T) {
	w := newSessionWorld(t, model.SessionOpen)
	w.record.WantsWindow = true
	w.run()
	require.Equal(t, []step{{"window", 0}, {"release", 0}}, w.steps)
}

func TestALongSessionContinuesAsNewAndLosesNoWork(t *testing.T) {
	var queue []work
	var want []step
	for i := range 50 {
		id, begins := fmt.Sprint("work", i), time.Duration(i)*minute
		queue, want = append(queue, work{id, minute}), append(want, step{"run " + id, begins}, step{id + " succeeded", begins + minute})
	}
	w := newSessionWorld(t, model.SessionClosing, queue...)
	require.Equal(t, 3, w.run())
	require.Equal(t, append(want, step{"release", 50 * minute}), w.steps)
}

func TestASessionContinuesAsNewWhenTemporalSuggestsItButNotDuringAWork(t *testing.T) {
	w := newSessionWorld(t, model.SessionClosing, work{"first", hour}, work{"second", hour})
	w.changeAt(minute, func() { w.env.SetContinueAsNewSuggested(true) })
	require.Equal(t, 2, w.run())
	require.Equal(t, []step{{"run first", 0}, {"first succeeded", hour}, {"run second", hour}, {"second succeeded", 2 * hour}, {"release", 2 * hour}}, w.steps)
}

func TestASessionMovesOnlyWhenItsHostTakesNoStep(t *testing.T) {
	for name, scenario := range map[string]struct {
		err   error
		first step
		host  string
	}{
		"a step fails":        {errors.New("the host has left the step"), step{"run only", second}, "hst_first"},
		"its heartbeat stops": {temporal.NewTimeoutError(enums.TIMEOUT_TYPE_HEARTBEAT, nil), step{"run only", 0}, "hst_first"},
		"no step is taken":    {temporal.NewTimeoutError(enums.TIMEOUT_TYPE_SCHEDULE_TO_START, nil), step{"place", 0}, "hst_spare"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSessionWorld(t, model.SessionClosing, work{"only", minute})
			w.hostErrors, w.spareHost = []error{scenario.err}, "hst_spare"
			w.run()
			require.Equal(t, scenario.first, w.steps[0])
			queue := workflows.HostQueue("default-test-taskqueue", scenario.host)
			require.Equal(t, []string{queue, queue}, w.hostQueues)
		})
	}
}

func TestASessionWithNoHostLooksForOneLessAndLessOften(t *testing.T) {
	w := newSessionWorld(t, model.SessionClosing, work{"only", minute})
	w.record.Host = ""
	w.env.RegisterDelayedCallback(func() { w.spareHost = "hst_new" }, 5*second)
	w.run()
	require.Equal(t, []step{{"place", 0}, {"place", second}, {"place", 3 * second}, {"place", 6 * second}, {"run only", 6 * second}}, w.steps[:5])
}
