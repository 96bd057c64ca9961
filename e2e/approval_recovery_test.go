package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func approvalKilledWhilePending(t *testing.T, size approvalSize) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo))
	r := size(t).start(shop, approvalShop(shop))
	agent := r.agent()
	settled := agent.hold("shop_refund", agent.with(`"n":1`))
	r.awaitWorkflow(settled, "pending")
	justFiled := agent.hold("shop_refund", agent.with(`"n":2`))

	r.crash()
	r.boot()
	agent = agent.at(r)
	require.Equal(t, settled, agent.hold("shop_refund", agent.with(`"n":1`)))
	require.Empty(t, agent.sent())
	r.approve(settled)
	r.approve(justFiled)
	agent.ends(settled, "applied")
	agent.ends(justFiled, "applied")

	r.crash()
	r.boot()
	agent = agent.at(r)
	r.requireNoLongerPending(settled)
	require.Contains(t, agent.Call("shop_refund", agent.with(`"n":1`)).OK().Meta, approvalReplayMark)
	r.awaitWorkflow(settled, "applied")
	r.awaitWorkflow(justFiled, "applied")
	require.Len(t, agent.sent(), 2)
}

func approvalKilledDuringDispatch(t *testing.T, size approvalSize) {
	gate := upstream.NewGate()
	shop := upstream.New(t, upstream.Destructive("refund", gate.Hold(upstream.Echo)))
	r := size(t).start(shop, approvalShop(shop))
	calls := []*struct {
		resolution, outcome string
		agent               *approvalAgent
		id                  string
	}{{resolution: "applied", outcome: "ok"}, {resolution: "failed", outcome: "error"}}
	for _, call := range calls {
		call.agent = r.agent()
		call.id = call.agent.hold("shop_refund", call.agent.order)
		require.Equal(t, 1, r.Run("approvals", "resolve", call.id, "--applied").ExitCode, "only an unknown one can be resolved")
		r.approve(call.id)
	}
	shop.AwaitCalls("refund", len(calls))

	r.crash()
	gate.Release()
	r.boot()
	for _, call := range calls {
		agent, id := call.agent.at(r), call.id
		require.Equal(t, verb.OutcomeUnknown, agent.ends(id, "unknown").Code)
		require.Equal(t, "unknown", r.audit(agent, "shop.refund")[0].Outcome)
		require.Equal(t, id, agent.Call("shop_refund", agent.order).Fails(verb.OutcomeUnknown).ApprovalID)
		r.requireNoLongerPending(id)
		// By now Temporal has retried the lost activity.
		r.awaitWorkflow(id, "unknown")

		r.MustRun("approvals", "resolve", id, "--"+call.resolution)
		agent.ends(id, call.resolution)
		require.Equal(t, []string{"pending", "unknown", call.resolution}, agent.posts(id))
		for _, entry := range r.audit(agent, "shop.refund") {
			require.Equal(t, call.outcome, entry.Outcome)
		}
		require.Equal(t, 1, r.Run("approvals", "resolve", id, "--failed").ExitCode)
		r.awaitWorkflow(id, call.resolution)
		require.Len(t, agent.sent(), 1)
	}
}

func approvalBackendDown(t *testing.T, size approvalSize) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo))
	r := size(t).start(shop, approvalShop(shop))
	agent, revoked := r.agent(), r.agent()
	id, unclaimed := agent.hold("shop_refund", agent.order), revoked.hold("shop_refund", revoked.order)

	shop.Stop()
	r.approve(id)
	r.approve(unclaimed)
	r.awaitWorkflow(id, "approved")
	agent.staysApproved(id)
	r.MustRun("token", "revoke", revoked.token.ID)

	shop.Start()
	require.Equal(t, []string{agent.order}, agent.ends(id, "applied").Result.Texts())
	require.Len(t, agent.sent(), 1)
	r.AwaitApproval(unclaimed, "withdrawn")
	require.Empty(t, revoked.sent())
}

// approvalsOutliveTemporal leaves an approval in each open state, whose wake-ups
// the old Temporal has all taken, and has replace bring an empty one.
func approvalsOutliveTemporal(t *testing.T, r *approvalRig, replace func()) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo), upstream.Destructive("lose", upstream.Drop))
	r.start(shop, approvalShop(shop))
	agent := r.agent()
	pending, approved := agent.hold("shop_refund", agent.with(`"n":1`)), agent.hold("shop_refund", agent.with(`"n":2`))
	unknown := agent.hold("shop_lose", agent.order)
	r.approve(unknown)
	r.awaitWorkflow(unknown, "unknown")
	shop.Stop()
	r.approve(approved)
	r.awaitWorkflow(pending, "pending")
	r.awaitWorkflow(approved, "approved")
	agent.staysApproved(approved)

	replace()
	shop.Start()
	agent = agent.at(r)
	agent.ends(approved, "applied")
	r.awaitWorkflow(pending, "pending")
	r.awaitWorkflow(unknown, "unknown")
	r.approve(pending)
	agent.ends(pending, "applied")
	require.Len(t, agent.sent(), 3)
}
