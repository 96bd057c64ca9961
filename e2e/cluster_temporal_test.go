//go:build tools

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/sdk/v1"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

func TestCallsAreHeldAndDecidedWhileTemporalIsDown(t *testing.T) {
	t.Parallel()
	temporal := startClusterTemporal(t)
	c := newClusterRig(t, temporal)
	c.startShop(upstream.Read("look", upstream.Echo))
	temporal.server.Stop()
	c.Restart()

	agent := c.agent()
	agent.Call("shop_look", `{}`).OK()
	approved, denied := agent.hold("shop_refund", agent.with(`"n":1`)), agent.hold("shop_refund", agent.with(`"n":2`))
	c.approve(approved)
	c.MustRun("approvals", "deny", denied)
	agent.ends(denied, "denied")
	agent.staysApproved(approved)
	require.Empty(t, agent.sent())

	temporal.server.Start()
	agent.ends(approved, "applied")
	require.Len(t, agent.sent(), 1)
}

func TestReplacingTheOutsideTemporalWakesOpenApprovals(t *testing.T) {
	t.Parallel()
	temporal, empty := startClusterTemporal(t), testkit.Temporal(t)
	empty.Stop()
	c := newClusterRig(t, temporal)
	approvalsOutliveTemporal(t, c.approvalRig, func() {
		temporal.server.Stop()
		// With nothing to relay, the gateway would notice only at its next periodic look.
		agent := c.agent()
		agent.hold("shop_refund", agent.order)
		empty.Address = temporal.server.Address
		empty.Start()
	})
}

func TestMovingToAnOutsideTemporalWakesOpenApprovals(t *testing.T) {
	t.Parallel()
	temporal := startClusterTemporal(t)
	r := approvalOneMachine(t)
	approvalsOutliveTemporal(t, r, func() {
		r.crash()
		r.temporal = temporal
		r.WriteSettings(temporal.setting() + approvalShop(r.shop))
		r.boot()
	})
}

func clusterSearch(t *testing.T, c *clusterRig) {
	agent := c.agent()
	id := agent.hold("shop_refund", agent.order)
	awaitFound := func(state, status string) {
		const form = `WorkflowId = "approval/%s" AND ExecutionStatus = %q AND GatehouseState = %q AND ` +
			`GatehouseWorkspace = "default" AND GatehouseKind = "approval" AND GatehouseVerb = "shop.refund"`
		c.awaitWorkflow(id, state)
		testkit.Await(t, "the search to find it", func() bool { return len(c.outside.list(t, fmt.Sprintf(form, id, status, state))) == 1 })
	}
	awaitFound("pending", "Running")
	answer, err := c.outside.QueryWorkflow(testkit.Context(t), "approval/"+id, "", "__temporal_workflow_metadata")
	require.NoError(t, err)
	var metadata sdk.WorkflowMetadata
	require.NoError(t, answer.Get(&metadata))
	require.Contains(t, metadata.CurrentDetails, "Waiting for a person")

	c.approve(id)
	awaitFound("applied", "Completed")
}

func clusterForgedSignal(t *testing.T, c *clusterRig) {
	agent := c.agent()
	id := agent.hold("shop_refund", agent.order)
	c.awaitWorkflow(id, "pending")
	claim := map[string]string{"id": id, "state": "approved", "decided_by": "owner"}
	for _, signal := range []string{"approve", "decision", "wake"} {
		require.NoError(t, c.outside.SignalWorkflow(testkit.Context(t), "approval/"+id, "", signal, claim))
	}

	testkit.Await(t, "the workflow to take the signals and wait again", func() bool {
		events := c.outside.history(t, "approval/"+id, "")
		slices.Reverse(events)
		latest := func(kind enums.EventType) int {
			return slices.IndexFunc(events, func(event *history.HistoryEvent) bool { return event.EventType == kind })
		}
		return latest(enums.EVENT_TYPE_TIMER_STARTED) < latest(enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED)
	})
	require.Equal(t, "pending", agent.status(id, 0).State)
	require.Empty(t, agent.sent())
}

func clusterTerminatedWorkflow(t *testing.T, c *clusterRig) {
	agent := c.agent()
	id := agent.hold("shop_refund", agent.order)
	c.awaitWorkflow(id, "pending")
	require.NoError(t, c.outside.TerminateWorkflow(testkit.Context(t), "approval/"+id, "", "by mistake"))

	c.approve(id)
	agent.ends(id, "applied")
	require.Len(t, agent.sent(), 1)
}
