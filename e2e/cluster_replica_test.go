//go:build tools

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/process"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// clusterRounds is how often a race is run.
const clusterRounds = 10

func clusterReplicas(_ *testing.T, c *clusterRig) {
	c.startShop(upstream.Write("note", upstream.Echo))
	second := c.replica()
	run := func(name string, test func(t *testing.T, first, second *approvalRig)) {
		c.run(name, func(t *testing.T, first *approvalRig) { test(t, first, second.in(t)) })
	}
	run("two yeses and a no at once make one decision", clusterDecisionRace)
	run("one call sent to both files one approval", clusterFilingRace)
	run("one operation key sent to both makes one write", clusterKeyRace)
	run("a revocation on one holds on the other at once", clusterRevocation)
	run("a reload on one reaches the other and the worker", clusterReload)
}

func clusterDecisionRace(t *testing.T, first, second *approvalRig) {
	person := first.Token("--kind", "person", "--person", "owner")
	agent := first.agent()
	effects := 0
	for round := range clusterRounds {
		id := agent.hold("shop_refund", agent.with(fmt.Sprintf(`"round":%d`, round)))
		decisions := []string{"approve", "approve", "approve"}
		decisions[round%3] = "deny"
		var racing []*mcpclient.Pending
		for i, replica := range []*approvalRig{first, second, first} {
			racing = append(racing, replica.decisions(person, id, decisions[i]).StartPost(`{}`))
		}
		var taken []string
		for i, request := range racing {
			if reply := request.Wait(); reply.Status == http.StatusOK {
				taken = append(taken, decisions[i])
			} else {
				require.Equal(t, http.StatusConflict, reply.Status, "%s", reply)
			}
		}
		require.Len(t, taken, 1)

		state := "denied"
		if taken[0] == "approve" {
			state, effects = "applied", effects+1
		}
		agent.at(second).ends(id, state)
		require.Equal(t, []string{"pending", state}, agent.posts(id))
		require.Len(t, agent.sent(), effects)
	}
}

func clusterFilingRace(t *testing.T, first, second *approvalRig) {
	agent := first.agent()
	for round := range clusterRounds {
		arguments := agent.with(fmt.Sprintf(`"round":%d`, round))
		here, there := agent.StartCall("shop_refund", arguments), agent.at(second).StartCall("shop_refund", arguments)
		one, other := here.Wait().Fails(verb.ApprovalPending), there.Wait().Fails(verb.ApprovalPending)
		require.Equal(t, one.ApprovalID, other.ApprovalID)
		require.NotEqual(t, one.Replay, other.Replay)
	}
}

func clusterKeyRace(t *testing.T, first, second *approvalRig) {
	agent := first.agent()
	for round := range clusterRounds {
		arguments := fmt.Sprintf(`{"name":"shop.note","arguments":%s,"operation_key":"%d"}`, agent.order, round)
		here, there := agent.StartCall("call_tool", arguments), agent.at(second).StartCall("call_tool", arguments)
		require.Equal(t, agent.order, here.Wait().Text())
		require.Equal(t, agent.order, there.Wait().Text())
		require.Len(t, agent.sent(), round+1)
	}
}

func clusterRevocation(t *testing.T, first, second *approvalRig) {
	agent := first.agent().at(second)
	id := agent.hold("shop_refund", agent.order)
	first.MustRun("token", "revoke", agent.token.ID)

	require.Equal(t, http.StatusUnauthorized, agent.Call("shop_note", agent.order).Status)
	require.Equal(t, "withdrawn", second.Approval(id).State)
	require.Empty(t, agent.sent())
}

// clusterShopWithKey is approvalShop with a header.
func clusterShopWithKey(shop *upstream.Server, key string) string {
	return strings.Replace(approvalShop(shop), "{url:", fmt.Sprintf("{headers: {X-Key: %q}, url:", key), 1)
}

func clusterReload(t *testing.T, first, second *approvalRig) {
	agent := first.agent()
	id := agent.hold("shop_refund", agent.order)
	second.reload(clusterShopWithKey(second.shop, "reloaded"))

	agent.Call("shop_note", agent.order).OK()
	first.approve(id)
	agent.ends(id, "applied")
	require.Len(t, agent.sent(), 2)
	for _, call := range agent.sent() {
		require.Equal(t, "reloaded", call.Header.Get("X-Key"), call.Tool)
	}
}

func clusterBehind(t *testing.T, c *clusterRig) {
	c.startShop(upstream.Write("note", upstream.Echo))
	informed := c.replica("SHOP_KEY=secret")
	behind := c.agent()
	agent := behind.at(informed)
	id := agent.hold("shop_refund", agent.order)
	informed.reload(clusterShopWithKey(c.shop, "${SHOP_KEY}"))

	require.Equal(t, http.StatusServiceUnavailable, behind.Call("shop_note", agent.order).Status)
	require.Equal(t, 1, c.Run("status").ExitCode)
	informed.approve(id)
	informed.awaitWorkflow(id, "approved")
	agent.staysApproved(id)
	require.Empty(t, agent.sent())
	for _, p := range []*process.Process{c.Server, c.worker} {
		_, err := p.AwaitLog(testkit.Context(t), "SHOP_KEY")
		require.NoError(t, err)
	}
	agent.Call("shop_note", agent.order).OK()

	informed.reload(clusterShopWithKey(c.shop, "plain"))
	agent.ends(id, "applied")
	behind.Call("shop_note", agent.order).OK()
	require.Len(t, agent.sent(), 3)
}

func clusterEpoch(t *testing.T, c *clusterRig) {
	c.startShop()
	agent, epoch := c.agent(), c.Status().Epoch
	second := c.replica()
	require.Equal(t, epoch, second.Status().Epoch)

	second.Kill()
	c.Restart()
	require.Equal(t, epoch, c.Status().Epoch, "the worker was alive")

	c.crash()
	testkit.Await(t, "PostgreSQL to notice", func() bool { return c.sql("SELECT "+clusterConnections) == 0 })
	c.serve()
	require.Equal(t, epoch+1, c.Status().Epoch)
	agent.at(c.approvalRig).Call("capabilities", `{}`).OK()
}
