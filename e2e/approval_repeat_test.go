package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

const approvalReplayMark = "gatehouse/replay"

func approvalRepeats(t *testing.T, size approvalSize) {
	shop := upstream.New(t,
		upstream.Destructive("refund", upstream.Echo),
		upstream.Destructive("lose", upstream.Drop),
		upstream.Write("lose_note", upstream.Drop))
	r := size(t).start(shop, approvalShop(shop))

	r.run("the same call joins the open approval and then replays it", approvalJoinsAndReplays)
	r.run("the same call gets the same denial", approvalReplaysADenial)
	r.run("another caller's call joins nothing", approvalOtherCaller)
	r.run("a new operation key is a deliberate repeat", approvalNewKey)
	r.run("a key under which nothing was sent is released", approvalReleasedKey)
	r.run("call_tool is held like a direct call", approvalThroughCallTool)
	r.run("numbers keep their digits", approvalDigits)
	r.run("an approved write whose reply is lost is not sent again", approvalLostReply)
	r.run("nor is one that needed no approval", approvalLostDirectReply)
	r.run("only a backend that deduplicates gets it again, under the gateway's own id", approvalDeduplicated)

	r.reload("approvals: {wait: 55s}\nupstreams: {shop: {mcp: " + shop.OverHTTP() + "}}\n")
	r.run("a dropped call that is sent again has one approval and one effect", approvalDroppedCall)
	r.run("it runs although the agent has gone", approvalAgentGone)
}

func approvalJoinsAndReplays(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.hold("shop_refund", agent.with(`"amount":5`))

	reordered := fmt.Sprintf(`{ "amount": 5, "order": %q }`, agent.token.ID)
	joined := agent.Call("shop_refund", reordered).Fails(verb.ApprovalPending)
	require.Equal(t, id, joined.ApprovalID)
	require.True(t, joined.Replay)

	r.approve(id)
	first := agent.ends(id, "applied").Result
	replayed := agent.Call("shop_refund", agent.with(`"amount":5`)).OK()
	require.Equal(t, first.Texts(), replayed.Texts())
	require.Equal(t, "true", string(replayed.Meta[approvalReplayMark]))
	require.Len(t, agent.sent(), 1)
	require.Equal(t, []string{"pending", "applied"}, agent.posts(id))

	var replays []bool
	for _, entry := range r.audit(agent, "shop.refund") {
		require.Equal(t, []string{"ok", id}, []string{entry.Outcome, entry.ApprovalID})
		replays = append(replays, entry.Replay)
	}
	require.Equal(t, []bool{true, true, false}, replays)
	require.NotEqual(t, id, agent.hold("shop_refund", agent.with(`"amount":6`)))
}

func approvalReplaysADenial(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.hold("shop_refund", agent.order)
	r.MustRun("approvals", "deny", id, "--reason", "not this one")

	denial := agent.Call("shop_refund", agent.order).Fails(verb.ApprovalDenied)
	require.Equal(t, id, denial.ApprovalID)
	require.Contains(t, denial.Message, "not this one")
	require.True(t, denial.Replay)
}

func approvalOtherCaller(t *testing.T, r *approvalRig) {
	agent, other := r.agent(), r.agent()
	id := agent.CallWithKey("shop_refund", agent.order, "key").Fails(verb.ApprovalPending).ApprovalID

	held := other.CallWithKey("shop_refund", agent.order, "key").Fails(verb.ApprovalPending)
	require.NotEqual(t, id, held.ApprovalID)
	require.False(t, held.Replay)
	require.NotEqual(t, id, other.hold("shop_refund", agent.order))
}

func approvalNewKey(t *testing.T, r *approvalRig) {
	agent := r.agent()
	holdUnder := func(key string) *verb.Error {
		return agent.CallWithKey("shop_refund", agent.order, key).Fails(verb.ApprovalPending)
	}
	first := holdUnder("first").ApprovalID
	require.Equal(t, first, holdUnder("first").ApprovalID)
	agent.CallWithKey("shop_refund", agent.with(`"amount":6`), "first").Fails(verb.Conflict)
	whileOpen := holdUnder("second")
	require.NotEqual(t, r.Approval(first).Digest, r.Approval(whileOpen.ApprovalID).Digest, "digests are salted")
	r.approve(first)
	agent.ends(first, "applied")
	afterwards := holdUnder("third")
	require.Len(t, agent.sent(), 1)

	for _, repeat := range []*verb.Error{whileOpen, afterwards} {
		require.False(t, repeat.Replay)
		r.approve(repeat.ApprovalID)
		agent.ends(repeat.ApprovalID, "applied")
	}
	require.Contains(t, agent.CallWithKey("shop_refund", agent.order, "first").OK().Meta, approvalReplayMark)
	require.Len(t, agent.sent(), 3)
}

func approvalReleasedKey(t *testing.T, r *approvalRig) {
	agent := r.agent()
	denied := agent.CallWithKey("shop_refund", agent.with(`"amount":500`), "key").Fails(verb.ApprovalPending).ApprovalID
	r.MustRun("approvals", "deny", denied)

	require.NotEqual(t, denied, agent.CallWithKey("shop_refund", agent.with(`"amount":5`), "key").Fails(verb.ApprovalPending).ApprovalID)
}

func approvalThroughCallTool(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.hold("call_tool", `{"name":"shop.refund","arguments":`+agent.order+`}`)
	require.Equal(t, id, agent.hold("shop_refund", agent.order))
	require.Empty(t, agent.sent())

	r.approve(id)
	require.Equal(t, []string{agent.order}, agent.ends(id, "applied").Result.Texts())
}

func approvalDigits(t *testing.T, r *approvalRig) {
	const exact, rounded = "9007199254740993", "9007199254740992" // one float64
	agent := r.agent()
	id := agent.hold("shop_refund", agent.with(`"id":`+exact))
	require.NotEqual(t, id, agent.hold("shop_refund", agent.with(`"id":`+rounded)))
	require.Equal(t, exact, gjson.GetBytes(r.Approval(id).Proposal, "arguments.id").Raw)

	r.approve(id)
	require.Equal(t, exact, gjson.GetBytes(agent.ends(id, "applied").Result.StructuredContent, "id").Raw)
	require.Len(t, agent.sent(), 1)
	require.Equal(t, exact, agent.sent()[0].Get("params.arguments.id").Raw)
}

func approvalLostReply(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.CallWithKey("shop_lose", agent.order, "key").Fails(verb.ApprovalPending).ApprovalID
	r.approve(id)
	require.Equal(t, verb.OutcomeUnknown, agent.ends(id, "unknown").Code)

	retry := agent.CallWithKey("shop_lose", agent.order, "key").Fails(verb.OutcomeUnknown)
	require.False(t, retry.Retryable)
	require.Equal(t, id, retry.ApprovalID)
	r.awaitWorkflow(id, "unknown")
	require.Len(t, agent.sent(), 1)
}

func approvalLostDirectReply(t *testing.T, r *approvalRig) {
	agent := r.agent()
	require.False(t, agent.CallWithKey("shop_lose_note", agent.order, "key").Fails(verb.OutcomeUnknown).Replay)
	require.True(t, agent.CallWithKey("shop_lose_note", agent.order, "key").Fails(verb.OutcomeUnknown).Replay)
	require.Len(t, agent.sent(), 1)
}

func approvalDeduplicated(t *testing.T, r *approvalRig) {
	ids := make(chan string, 16)
	billing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if ids <- request.Header.Get("Idempotency-Key"); len(ids) == 1 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	defer billing.Close()
	r.reload(fmt.Sprintf(`
approvals: {wait: 0s}
upstreams:
  shop: {mcp: %s}
  billing:
    http: {base_url: %q, idempotency_header: Idempotency-Key}
    verbs: {pay: {request: POST /payments, summary: Pay., input: {type: object}}}
`, r.shop.OverHTTP(), billing.URL))
	agent := r.agent()
	id := agent.CallWithKey("billing_pay", `{}`, "the agent's key").Fails(verb.ApprovalPending).ApprovalID
	r.approve(id)
	agent.ends(id, "applied")

	require.Len(t, ids, 2)
	first := <-ids
	require.NotEmpty(t, first)
	require.NotContains(t, first, "the agent's key")
	require.Equal(t, first, <-ids)
}

// dropHeldCall closes a waiting call's connection, and returns its approval's id.
func (a *approvalAgent) dropHeldCall() string {
	a.t.Helper()
	call := a.StartCall("shop_refund", a.order)
	id := a.awaitFiling()
	call.Drop()
	_, err := call.Outcome()
	require.Error(a.t, err)
	return id
}

func approvalDroppedCall(t *testing.T, r *approvalRig) {
	agent := r.agent()
	filed := len(r.Approvals())
	id := agent.dropHeldCall()
	again := agent.StartCall("shop_refund", agent.order)
	r.approve(id)

	result := again.Wait().OK()
	require.Equal(t, []string{agent.order}, result.Texts())
	require.Contains(t, result.Meta, approvalReplayMark)
	require.Equal(t, []string{agent.order}, agent.ends(id, "applied").Result.Texts())
	require.Len(t, r.Approvals(), filed+1)
	require.Len(t, agent.sent(), 1)
}

func approvalAgentGone(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.dropHeldCall()
	r.approve(id)

	r.awaitWorkflow(id, "applied")
	require.Len(t, agent.sent(), 1)
	require.Equal(t, "ok", r.audit(agent, "shop.refund")[0].Outcome)
}
