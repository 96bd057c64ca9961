package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func approvalErasure(t *testing.T, size approvalSize) {
	shop := upstream.New(t,
		upstream.Destructive("refund", upstream.Echo),
		upstream.Destructive("lose", upstream.Drop),
		upstream.Write("note", upstream.Echo))
	r := size(t).start(shop, approvalShop(shop))
	agent := r.agent()
	secret := agent.with(`"card":"CANARY"`)
	agent.CallWithKey("shop_note", secret, "direct").OK()
	ended := agent.CallWithKey("shop_refund", secret, "held").Fails(verb.ApprovalPending).ApprovalID
	pending, unknown := agent.hold("shop_refund", agent.with(`"other":"CANARY"`)), agent.hold("shop_lose", secret)
	r.approve(ended)
	r.approve(unknown)
	agent.ends(ended, "applied")
	agent.ends(unknown, "unknown")
	show := func(id string) string { return r.MustRun("approvals", "show", id, "--json").Stdout }
	require.Contains(t, show(ended), "CANARY")
	digest := r.Approval(ended).Digest

	// Housekeeping does a round at each start.
	r.reload("erase_after: 1ms\n" + approvalShop(shop))
	require.Zero(t, r.Terminate())
	r.serve()
	agent = agent.at(r)
	testkit.Await(t, "the receipt to be erased", func() bool { return agent.CallWithKey("shop_note", secret, "direct").Result().IsError })
	testkit.Await(t, "the approval to be erased", func() bool { return !strings.Contains(show(ended), "CANARY") })

	agent.CallWithKey("shop_note", secret, "direct").Fails(verb.ResultExpired)
	agent.CallWithKey("shop_refund", secret, "held").Fails(verb.ResultExpired)
	agent.CallWithKey("shop_refund", agent.order, "held").Fails(verb.Conflict)
	require.Contains(t, agent.ends(ended, "applied").Result.Texts()[0], verb.ResultExpired)
	require.Equal(t, digest, r.Approval(ended).Digest)
	require.Len(t, agent.sent(), 3)

	require.Contains(t, show(unknown), "CANARY", "an open approval has not ended")
	r.approve(pending)
	agent.ends(pending, "applied")
	require.Contains(t, agent.sent()[3].Arguments, "CANARY")
}

func approvalSecrecy(t *testing.T, size approvalSize) {
	shop := upstream.New(t,
		upstream.Destructive("refund", upstream.Always(upstream.Text("CANARY in a result"))),
		upstream.Destructive("void", upstream.Always(upstream.ErrorText("CANARY in a tool's error"))),
		upstream.Destructive("break", upstream.Always(upstream.RPCError(-32602, "CANARY in a protocol error"))),
		upstream.Destructive("lose", upstream.Drop),
		upstream.Destructive("close", upstream.Echo))
	r := size(t).start(shop, approvalShop(shop))
	agent := r.agent()
	const arguments = `{"text":"a CANARY here","CANARY":1,"nested":[[{"deep":"CANARY"}]]}`

	var ids []string
	for tool, state := range map[string]string{"refund": "applied", "void": "failed", "break": "failed", "lose": "unknown", "close": "denied"} {
		id := agent.CallWithKey("shop_"+tool, arguments, "CANARY-"+tool).Fails(verb.ApprovalPending).ApprovalID
		if state == "denied" {
			r.MustRun("approvals", "deny", id, "--reason", "CANARY in a reason")
		} else {
			r.approve(id)
		}
		agent.ends(id, state)
		require.Subset(t, r.awaitWorkflow(id, state), []string{"default", "approval", "shop." + tool})
		ids = append(ids, id)
	}

	histories := string(r.temporal.stored(t))
	for _, id := range ids {
		require.True(t, strings.Contains(histories, `"`+id+`"`), "payloads can't be read in the histories")
	}
	for place, text := range map[string]string{
		"Temporal":   histories,
		"the log":    r.Log(),
		"audit":      r.MustRun("audit", "list", "--json").Stdout,
		"the thread": strings.Replace(agent.Call("thread_read", `{}`).Text(), "CANARY in a reason", "", 1),
	} {
		require.False(t, strings.Contains(text, "CANARY"), "%s has a canary", place)
		require.False(t, strings.Contains(text, agent.token.Token), "%s has the token", place)
	}
}
