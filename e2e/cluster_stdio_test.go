//go:build tools

package e2e

import (
	"context"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func clusterStdio(t *testing.T, c *clusterRig) {
	progressSeen := upstream.NewGate()
	c.shop = upstream.New(t,
		upstream.Read("count", upstream.Count),
		upstream.Destructive("refund", upstream.Count),
		upstream.Write("hang", upstream.NewGate().Hold(upstream.Echo)),
		upstream.Read("report", func(call *upstream.Request) upstream.Reply {
			call.Progress(1, 2)
			return progressSeen.Hold(upstream.Echo)(call)
		}))
	// The first server is alone until it has answered, so it is the owner.
	c.WriteSettings(c.host + "approvals: {wait: 0s}\nupstreams: {shop: {mcp: " + c.shop.OverStdio() + "}}\n")
	c.serve()
	c.AwaitVerbs("shop.count")
	require.Equal(t, "1", c.agent().Call("shop_count", `{}`).Text())
	c.worker = c.Worker()
	second := c.replica()

	second.run("calls from another replica and from the worker reach its state", func(t *testing.T, r *approvalRig) {
		agent := r.agent()
		require.Equal(t, "2", agent.Call("shop_count", `{}`).Text())
		require.Equal(t, []string{"3"}, clusterRefund(r, agent))
		require.Equal(t, "4", agent.at(c.approvalRig).Call("shop_count", `{}`).Text())
		testkit.Await(t, "one upstream process", func() bool { return len(r.shop.Sessions()) == 1 })
	})
	second.run("progress comes back", func(t *testing.T, r *approvalRig) { clusterProgress(t, r, progressSeen) })
	second.run("a cancellation goes there", clusterCancellation)
	second.run("its lease passes on when the owner is killed", func(t *testing.T, r *approvalRig) {
		agent := r.agent()
		interrupted := agent.StartCall("shop_hang", agent.order)
		testkit.Await(t, "the write to arrive", func() bool { return len(agent.sent()) > 0 })
		c.Kill()
		interrupted.Wait().Fails(verb.OutcomeUnknown)

		var reply *mcpclient.Reply
		testkit.Await(t, "a new owner", func() bool {
			reply = agent.Call("shop_count", `{}`)
			return !reply.Result().IsError || reply.Failure().Code != verb.Unavailable
		})
		require.Equal(t, "1", reply.Text())
		require.Equal(t, []string{"2"}, clusterRefund(r, agent))
		require.Len(t, agent.sent(), 1)
		testkit.Await(t, "one upstream process", func() bool { return len(r.shop.Sessions()) == 1 })
	})
}

// clusterRefund has the worker call the shop, and returns what it answered.
func clusterRefund(r *approvalRig, agent *approvalAgent) []string {
	r.t.Helper()
	id := agent.hold("shop_refund", `{}`)
	r.approve(id)
	return agent.ends(id, "applied").Result.Texts()
}

func clusterProgress(t *testing.T, r *approvalRig, seen *upstream.Gate) {
	reports := make(chan *mcp.ProgressNotificationParams, 1)
	session := mcpclient.SDK(t, r.MCPURL(), r.Token().Token, mcpclient.SDKOptions{Client: &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, report *mcp.ProgressNotificationClientRequest) {
			reports <- report.Params
			seen.Release()
		},
	}})
	call := &mcp.CallToolParams{Name: "shop_report"}
	call.SetProgressToken("mine")
	result, err := session.CallTool(testkit.Context(t), call)
	require.NoError(t, err)
	require.False(t, result.IsError)
	require.Equal(t, &mcp.ProgressNotificationParams{ProgressToken: "mine", Progress: 1, Total: 2}, testkit.Receive(t, "progress", reports))
}

func clusterCancellation(t *testing.T, r *approvalRig) {
	agent := r.agent()
	call := agent.StartCall("shop_hang", agent.order)
	arrived := r.shop.AwaitCalls("hang", 1)[0]
	require.Equal(t, http.StatusAccepted, agent.Notify("notifications/cancelled", `{"requestId":`+call.ID+`}`).Status)

	cancellation := r.shop.AwaitRequests("notifications/cancelled", 1)[0]
	require.Equal(t, arrived.Get("id").Raw, cancellation.Get("params.requestId").Raw)
	require.Same(t, arrived.Session, cancellation.Session)
}
