//go:build tools

package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// clusterConnections finds the gateway's connections to its database.
const clusterConnections = "FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"

func clusterDroppedConnections(t *testing.T, c *clusterRig) {
	gate := upstream.NewGate()
	c.startShop(upstream.Destructive("slow", gate.Hold(upstream.Echo)))
	agent, epoch := c.agent(), c.Status().Epoch
	pending, running := agent.hold("shop_refund", agent.order), agent.hold("shop_slow", agent.order)
	c.approve(running)
	c.shop.AwaitCalls("slow", 1)

	require.Positive(t, c.sql("SELECT pg_terminate_backend(pid, 60000) "+clusterConnections))
	gate.Release()

	// Any request may be the one that finds a dead connection, and is told to try again.
	testkit.Await(t, "the approval to be taken", func() bool { return c.Run("approvals", "approve", pending).ExitCode == 0 })
	for _, id := range []string{running, pending} {
		testkit.Await(t, id+" to be applied", func() bool {
			reply := agent.Call("approval_status", approvalStatusArguments(id, 20_000))
			require.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, reply.Status, "%s", reply)
			return reply.Get("result.structuredContent.state").String() == "applied"
		})
	}
	require.Len(t, agent.sent(), 2)
	require.Equal(t, epoch, c.replica().Status().Epoch, "the processes are still known to be alive")
}

func clusterNewerSchema(t *testing.T, c *clusterRig) {
	c.WriteSettings(c.host)
	c.serve()
	require.Zero(t, c.Terminate())
	c.sql("INSERT INTO schema_migrations (version_id, is_applied) VALUES (9999, true)")

	for _, command := range []string{"serve", "worker"} {
		output := c.Run(command)
		require.Equal(t, 1, output.ExitCode, "%s", output)
		require.Contains(t, output.Stderr, "newer than this binary")
	}
}

func clusterClaims(t *testing.T, c *clusterRig) {
	gate := upstream.NewGate()
	c.startShop(upstream.Destructive("slow", gate.Hold(upstream.Echo)), upstream.Destructive("hang", upstream.NewGate().Hold(upstream.Echo)))
	agent := c.agent()
	slow, hung := agent.hold("shop_slow", agent.order), agent.hold("shop_hang", agent.order)
	c.approve(slow)
	c.shop.AwaitCalls("slow", 1)

	// A process that starts looks for dead ones.
	require.NoError(t, c.worker.Signal(syscall.SIGSTOP))
	c.Restart()
	agent = agent.at(c.approvalRig)
	agent.staysApproved(slow)
	require.Equal(t, "running", c.audit(agent, "shop.slow")[0].Outcome)
	require.NoError(t, c.worker.Signal(syscall.SIGCONT))
	gate.Release()
	agent.ends(slow, "applied")

	c.approve(hung)
	c.shop.AwaitCalls("hang", 1)
	c.worker.Kill()
	require.Equal(t, verb.OutcomeUnknown, agent.ends(hung, "unknown").Code, "the server notices, with no worker left")
	require.Len(t, agent.sent(), 2)
}

func clusterLateOutcome(t *testing.T, c *clusterRig) {
	gate := upstream.NewGate()
	c.startShop(upstream.Destructive("slow", gate.Hold(upstream.Echo)))
	agent := c.agent()
	id := agent.hold("shop_slow", agent.order)
	c.approve(id)
	c.shop.AwaitCalls("slow", 1)

	c.sql("UPDATE approvals SET claim_deadline = now() - interval '1 second' WHERE id = $1", id)
	c.Restart() // a start settles lapsed claims
	agent = agent.at(c.approvalRig)
	agent.ends(id, "unknown")

	gate.Release()
	c.awaitWorkflow(id, "applied")
	require.Equal(t, []string{agent.order}, agent.ends(id, "applied").Result.Texts())
	require.Equal(t, []string{"pending", "unknown", "applied"}, agent.posts(id))
	require.Len(t, agent.sent(), 1)
}

func clusterDatabaseDecides(_ *testing.T, c *clusterRig) {
	c.startShop()
	run := func(name string, test func(t *testing.T, c *clusterRig)) {
		c.run(name, func(t *testing.T, r *approvalRig) { test(t, &clusterRig{r, c.outside, c.database}) })
	}
	run("an operator finds a workflow by its search attributes", clusterSearch)
	run("a forged signal achieves nothing", clusterForgedSignal)
	run("a terminated workflow loses nothing", clusterTerminatedWorkflow)
	run("arguments that differ by a digit from those approved don't run", clusterAlteredProposal)
	run("a call replays for two minutes after the end", clusterJoinWindow)
	run("an overdue one is neither decided nor claimed, though its timer hasn't fired", clusterOverdue)
}

func clusterAlteredProposal(t *testing.T, c *clusterRig) {
	agent := c.agent()
	id := agent.hold("shop_refund", agent.with(`"id":9007199254740993`))
	const alter = `UPDATE approvals SET proposal =
		convert_to(replace(convert_from(proposal, 'UTF8'), '9007199254740993', '9007199254740992'), 'UTF8') WHERE id = $1`
	require.EqualValues(t, 1, c.sql(alter, id))
	c.approve(id)
	c.requireAuthorityLost(agent, id)
}

func clusterJoinWindow(t *testing.T, c *clusterRig) {
	agent := c.agent()
	id := agent.hold("shop_refund", agent.order)
	c.approve(id)
	agent.ends(id, "applied")

	const age = "UPDATE approvals SET ended_at = now() - make_interval(secs => $2) WHERE id = $1"
	c.sql(age, id, 90)
	require.Contains(t, agent.Call("shop_refund", agent.order).OK().Meta, approvalReplayMark)
	c.sql(age, id, 121)
	require.NotEqual(t, id, agent.hold("shop_refund", agent.order))
}

func clusterOverdue(t *testing.T, c *clusterRig) {
	agent := c.agent()
	undecided, unclaimed := agent.hold("shop_refund", agent.with(`"n":1`)), agent.hold("shop_refund", agent.with(`"n":2`))
	c.shop.Stop()
	c.approve(unclaimed)
	c.awaitWorkflow(undecided, "pending")
	c.sql("UPDATE approvals SET expires_at = now() - interval '1 second' WHERE id IN ($1, $2)", undecided, unclaimed)
	c.shop.Start()

	c.requireNoLongerPending(undecided)
	agent.ends(undecided, "expired")
	agent.ends(unclaimed, "expired")
	require.Empty(t, agent.sent())
}
